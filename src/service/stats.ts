import { performance } from "../runtime/base/platform.js";
import type { CallError } from "../runtime/server/calls/binding.js";
import type { ServerCall } from "../runtime/server/calls/call.js";

/** Totals since the service was made. Two readings give a rate or a mean. */
export class MethodStats {
  /** Calls that were started and have ended. */
  calls = 0;
  /** Those of them that ended in an error, declared or not. */
  errors = 0;
  queueMs = 0;
  maxQueueMs = 0;
  handlingMs = 0;
  maxHandlingMs = 0;

  static record(stats: MethodStats, queueMs: number, handlingMs: number): void {
    stats.calls++;
    stats.queueMs += queueMs;
    stats.handlingMs += handlingMs;
    if (queueMs > stats.maxQueueMs) stats.maxQueueMs = queueMs;
    if (handlingMs > stats.maxHandlingMs) stats.maxHandlingMs = handlingMs;
  }
}

export class Counters {
  /** Calls that ended with outcome `not-executed`: overload, deadline, fencing and so on. */
  refusedCalls = 0;
  /** Turned away by the connection cap, TLS, `authenticate` or the choice of endpoint. */
  refusedConnections = 0;
  /** Of the server's connections, framing included. */
  bytesIn = 0;
  bytesOut = 0;
}

export interface Stats extends Readonly<Counters> {
  readonly queueLength: number;
  /** Calls that have started and not ended, streams included. */
  readonly runningCalls: number;
  /** Open sockets and accepted pipes. HTTP requests do not count. */
  readonly connections: number;
  /** What counts against `maxBufferedBytes`. */
  readonly bufferedBytes: number;
  readonly retryCacheBytes: number;
  /** By `endpoint.method`. */
  readonly methods: Readonly<Record<string, Readonly<MethodStats>>>;
}

/** @internal */
export function recordCall(
  { route, arrivedAt, startedAt, settledAt }: ServerCall,
  error: CallError | undefined,
  methods: readonly MethodStats[],
  counters: Counters,
): void {
  if (error && "outcome" in error && error.outcome === "not-executed") counters.refusedCalls++;
  const stats = startedAt < 0 ? undefined : methods[route.method.index];
  if (stats === undefined) return;
  if (error) stats.errors++;
  const endedAt = settledAt < 0 || route.hasStream ? performance.now() : settledAt;
  MethodStats.record(stats, startedAt - arrivedAt, endedAt - startedAt);
}
