/** What every caller is set up with. A service, which also serves, has more. */
import { defaultLimits, type Limits } from "../codec/limits.js";
import type { ErrorSource, Report } from "../runtime/base/report.js";
import type { Timeouts } from "../runtime/transport/watchdog.js";
import { bindInterceptor, type Interceptor } from "./interceptors/interceptor.js";
import { logError, reportingTo } from "./log.js";
import { settingsFrom, type Optional } from "./options.js";

export interface ClientSettings extends Limits {
  /** For an ask. Tells and calls with a stream have no deadline unless `withOptions` sets one. */
  readonly timeoutMs: number;
  /** How long a call keeps trying after its first failure to reach a server. 0 turns retries off. */
  readonly retryForMs: number;
  /** Bytes that may wait for one address before a tell throws. Asks get four times as much. */
  readonly maxPendingBytes: number;
  /** The first is outermost. */
  readonly interceptors: readonly Interceptor[];
  /** Gets undeclared exceptions of handlers, lost tells, and faults of peers. */
  readonly onError: (error: Error, source: ErrorSource) => void;
}

export const clientDefaults: ClientSettings = {
  ...defaultLimits,
  timeoutMs: 30_000,
  retryForMs: 4000,
  maxPendingBytes: 64 * 2 ** 20,
  interceptors: [],
  onError: logError,
};

/** Settings with the user's hooks in the form that the runtime calls. */
export function withHooks<T extends ClientSettings>(settings: T): T & { readonly report: Report } {
  const interceptors = settings.interceptors.map(bindInterceptor);
  return { ...settings, interceptors, report: reportingTo(settings.onError) };
}

export const timeoutDefaults: Timeouts = {
  handshakeTimeoutMs: 10_000,
  idleTimeoutMs: 300_000,
  keepAliveMs: 15_000,
  stallTimeoutMs: 30_000,
};

/** Fills in the defaults and binds the hooks. Throws a `TypeError` for a value that cannot work. */
export function checkSettings<T extends ClientSettings>(
  defaults: T,
  options: Optional<T>,
): T & { readonly report: Report } {
  // Elsewhere 0 often means "off". Here it would close every connection, or run no call.
  const names = [...Object.keys(timeoutDefaults), "maxConcurrentCalls", "maxQueueWaitMs"];
  const zero = names.find((name) => Reflect.get(options, name) === 0);
  if (zero !== undefined) throw new TypeError(`${zero} must be above 0; Infinity sets no limit`);
  return withHooks(settingsFrom(defaults, options));
}
