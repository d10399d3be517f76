import type { ServerConnection } from "../runtime/server/calls/connection.js";
import type { Routes } from "../runtime/server/calls/routes.js";
import type { Arrival } from "../transports/origin.js";

/** A caller within the same service. Its calls go on during a drain, as handlers may need them. */
export interface LocalArrival extends Arrival {
  /** Given for an endpoint's calls to itself, which it also takes while it starts and stops. */
  readonly selfRoutes: Routes | undefined;
}

export function localArrival(selfRoutes?: Routes): LocalArrival {
  const origin = { address: "local", port: 0, certificate: undefined, headers: undefined };
  return { ...origin, isPersistent: true, selfRoutes };
}

export function isLocal({ info }: ServerConnection): boolean {
  return "selfRoutes" in info;
}

export function isSelf({ info }: ServerConnection): boolean {
  return (info as Partial<LocalArrival>).selfRoutes !== undefined;
}
