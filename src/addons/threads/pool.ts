import { notExecuted, toError } from "../../runtime/base/errors.js";
import { nextMicrotask, performance } from "../../runtime/base/platform.js";
import type { ServerCall } from "../../runtime/server/calls/call.js";
import type { Executor, Scheduler } from "../../runtime/server/calls/lane.js";
import type { AddOnHost } from "../../service/add-ons.js";
import type { Handle } from "../../service/endpoints/context.js";
import { Supervisor } from "../supervision/supervisor.js";
import { HandlerThread, type ThreadOptions } from "./handler-thread.js";
import { hasStream } from "./job.js";

interface PoolOptions extends Pick<ThreadOptions, "path" | "protocol" | "graceMs"> {
  readonly callsPerThread: number;
  readonly startTimeoutMs: number;
}

const NO_THREAD = notExecuted("UNAVAILABLE", "the endpoint's threads are being replaced");

/** An endpoint's threads. It has no queue: a call leaves the service's only when a thread has room. */
export class Pool implements Executor {
  readonly scheduler: Scheduler;
  readonly supervisor: Supervisor<HandlerThread>;
  readonly #host: AddOnHost;
  readonly #callsPerThread: number;
  /** Calls that have left the queue, and may still be with an interceptor. Streams do not count. */
  #started = 0;
  #isDue = false;

  constructor(host: AddOnHost, { callsPerThread, startTimeoutMs, ...thread }: PoolOptions) {
    const { maxMessageBytes, maxDepth, maxItems, maxDecodedBytes, report } = host.settings;
    const limits = { maxMessageBytes, maxDepth, maxItems, maxDecodedBytes };
    const isShared = callsPerThread > 1 || thread.protocol.methods.some(hasStream);
    const onRetire: ThreadOptions["onRetire"] = (old, reason) =>
      this.supervisor.retire(old, reason);
    this.scheduler = host.createScheduler();
    this.supervisor = new Supervisor({
      label: `a thread of ${thread.path}`,
      entry: "handleOnThread",
      startTimeoutMs,
      create: () =>
        new HandlerThread({ ...thread, limits, isShared, onRetire, onRoom: this.dispatchSoon }),
      onError: (error) => report(error, {}),
    });
    this.#host = host;
    this.#callsPerThread = callsPerThread;
  }

  /** Counts each call from before its interceptors until they have ended. */
  count(next: Handle): Handle {
    return async (call, args, context) => {
      if (call.route.hasStream) return next(call, args, context);
      this.#started++;
      try {
        return await next(call, args, context);
      } finally {
        this.#started--;
        this.dispatchSoon();
      }
    };
  }

  dispatch(): void {
    while (!this.scheduler.isEmpty && this.#hasRoom()) {
      this.#host.startNext(this.scheduler.next(), performance.now());
    }
  }

  makeRoom(): void {
    this.dispatch();
  }

  /** The least busy thread. If all have ended while an interceptor waited, it refuses the call. */
  threadFor(call: ServerCall): HandlerThread {
    let best: HandlerThread | undefined;
    for (const thread of this.supervisor.members) {
      if (thread.isReady && (best === undefined || isLighter(thread, best))) best = thread;
    }
    if (best !== undefined) return best;
    call.session.replies.sendFailure(call, NO_THREAD);
    throw toError(NO_THREAD);
  }

  #hasRoom(): boolean {
    let places = 0;
    let load = 0;
    let started = this.#started;
    for (const thread of this.supervisor.members) {
      if (thread.isReady) {
        places += this.#callsPerThread;
        load += thread.load;
      } else {
        started -= thread.load; // its replacement has places of its own
      }
    }
    // A handler outlasts its call where an interceptor answers without waiting for it.
    return Math.max(load, started) < places;
  }

  readonly dispatchSoon = (): void => {
    if (this.#isDue || this.scheduler.isEmpty) return;
    this.#isDue = true;
    nextMicrotask(() => {
      this.#isDue = false;
      this.dispatch();
    });
  };
}

function isLighter(thread: HandlerThread, other: HandlerThread): boolean {
  return (thread.load - other.load || thread.jobs.size - other.jobs.size) < 0;
}
