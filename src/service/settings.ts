import type { Authenticate } from "../features/authentication/authenticator.js";
import type { Report } from "../runtime/base/report.js";
import { checkSettings } from "./client-settings.js";
import { checkNames, type Optional } from "./options.js";
import { serviceDefaults, type PortableSettings } from "./server-settings.js";

export interface Settings extends PortableSettings {
  readonly authenticate: Authenticate | undefined;
}

export type ServiceSettings = Settings & { readonly report: Report };

/** @param maxDecodedBytes Its default on this host. */
export function serviceSettings(
  options: Optional<Settings>,
  maxDecodedBytes: number,
): ServiceSettings {
  checkNames(options, Object.keys(serviceDefaults), "RpcService");
  return checkSettings<Settings>({ ...serviceDefaults, maxDecodedBytes }, options);
}
