import type { Authenticate } from "../features/authentication/authenticator.js";
import type { Report } from "../runtime/base/report.js";
import type { Timeouts } from "../runtime/transport/watchdog.js";
import { clientDefaults, withHooks, type ClientSettings } from "./client-settings.js";
import { heapBudget } from "./heap.js";
import { checkNames, settingsFrom, type Optional } from "./options.js";

export interface Settings extends ClientSettings, Timeouts {
  /** Calls that have started and not ended. Streams and aborted calls do not count. */
  readonly maxConcurrentCalls: number;
  readonly maxQueuedCalls: number;
  /** The requests of calls that are queued or running. */
  readonly maxQueuedBytes: number;
  /** An ask that has not started by then is refused. */
  readonly maxQueueWaitMs: number;
  /** Serves callers who make few calls ahead of those who make many. */
  readonly fairQueue: boolean;
  readonly maxConnections: number;
  /** Unfinished frames, unread items, unsent replies and callers' protocols, over all connections. */
  readonly maxBufferedBytes: number;
  /** For the replies of at-most-once calls. 0 turns the cache off, and their retries with it. */
  readonly retryCacheBytes: number;
  /** Sends callers the message of an undeclared exception. Never its stack. */
  readonly exposeErrors: boolean;
  readonly authenticate: Authenticate | undefined;
  /** Pages that may call `httpHandler` from another origin, such as `https://app.example`, or `*`. */
  readonly allowedOrigins: readonly string[];
}

const defaultSettings: Settings = {
  ...clientDefaults,
  handshakeTimeoutMs: 10_000,
  idleTimeoutMs: 300_000,
  keepAliveMs: 15_000,
  stallTimeoutMs: 30_000,
  maxConcurrentCalls: 10_000,
  maxQueuedCalls: 32_768,
  maxQueuedBytes: 256 * 2 ** 20,
  maxQueueWaitMs: 5000,
  fairQueue: false,
  maxConnections: 10_000,
  maxBufferedBytes: 512 * 2 ** 20,
  retryCacheBytes: 64 * 2 ** 20,
  exposeErrors: false,
  authenticate: undefined,
  allowedOrigins: [],
};

/** Elsewhere 0 often means "off". Here it would close every connection, or run no call. */
const ABOVE_ZERO = [
  "handshakeTimeoutMs",
  "idleTimeoutMs",
  "keepAliveMs",
  "stallTimeoutMs",
  "maxConcurrentCalls",
  "maxQueueWaitMs",
] as const;

export type ServiceSettings = Settings & { readonly report: Report };

export function serviceSettings(options: Optional<Settings>): ServiceSettings {
  checkNames(options, Object.keys(defaultSettings), "RpcService");
  const zero = ABOVE_ZERO.find((name) => options[name] === 0);
  if (zero !== undefined) throw new TypeError(`${zero} must be above 0; Infinity sets no limit`);
  return withHooks(settingsFrom({ ...defaultSettings, maxDecodedBytes: heapBudget() }, options));
}
