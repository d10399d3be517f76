import type { Timeouts } from "../runtime/transport/watchdog.js";
import { clientDefaults, timeoutDefaults, type ClientSettings } from "./client-settings.js";

/** The settings of a service on any host. */
export interface PortableSettings extends ClientSettings, Timeouts {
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
  /** Makes `httpHandler` and `fetchHandler` take calls in JSON too. */
  readonly json: boolean;
  /** Pages that may call from another origin, such as `https://app.example`, or `*`. */
  readonly allowedOrigins: readonly string[];
}

export const serviceDefaults: PortableSettings & { authenticate: undefined } = {
  ...clientDefaults,
  ...timeoutDefaults,
  maxConcurrentCalls: 10_000,
  maxQueuedCalls: 32_768,
  maxQueuedBytes: 256 * 2 ** 20,
  maxQueueWaitMs: 5000,
  fairQueue: false,
  maxConnections: 10_000,
  maxBufferedBytes: 512 * 2 ** 20,
  retryCacheBytes: 64 * 2 ** 20,
  exposeErrors: false,
  json: false,
  authenticate: undefined,
  allowedOrigins: [],
};
