import { Keeper } from "../cores/keeper.js";
import type { IncomingCall, Intercept } from "../interceptors.js";
import { nextMicrotask } from "../platform.js";
import { report } from "../report.js";
import { notExecuted, toError } from "../rpc-error.js";
import { Context } from "../server/context.js";
import { FairScheduler } from "../server/fair-scheduler.js";
import { PlainScheduler, type Crew, type Scheduler } from "../server/lane.js";
import { sendFailure } from "../server/responder.js";
import type { Server } from "../server/server.js";
import { HandlerThread, type ThreadOptions } from "./handler-thread.js";
import { hasStream } from "./job.js";

export interface PoolOptions extends Pick<ThreadOptions, "path" | "protocol" | "graceMs"> {
  readonly callsPerThread: number;
  readonly startTimeoutMs: number;
}

const NO_THREAD = notExecuted("UNAVAILABLE", "the endpoint's threads are being replaced");

/** An endpoint's threads. It has no queue: a call leaves the service's only when a thread has room. */
export class Pool implements Crew {
  readonly scheduler: Scheduler;
  readonly keeper: Keeper<HandlerThread>;
  readonly #server: Server;
  readonly #callsPerThread: number;
  #readyLanes = 0;
  /** Calls that have left the queue, and may still be with an interceptor. Streams do not count. */
  #started = 0;
  #isDue = false;

  constructor(server: Server, { callsPerThread, startTimeoutMs, ...thread }: PoolOptions) {
    const { fairQueue, maxMessageBytes, maxDepth, maxItems, maxDecodedBytes } = server.settings;
    const limits = { maxMessageBytes, maxDepth, maxItems, maxDecodedBytes };
    const isShared = callsPerThread > 1 || thread.protocol.methods.some(hasStream);
    const onRetire: ThreadOptions["onRetire"] = (old, reason) => this.keeper.retire(old, reason);
    this.scheduler = fairQueue ? new FairScheduler() : new PlainScheduler();
    this.keeper = new Keeper({
      label: `a thread of ${thread.path}`,
      entry: "handleOnThread",
      startTimeoutMs,
      create: () =>
        new HandlerThread({ ...thread, limits, isShared, onRetire, onRoom: this.#dispatchSoon }),
      onError: (error) => report(server.settings, error, {}),
    });
    this.#server = server;
    this.#callsPerThread = callsPerThread;
  }

  readonly intercept: Intercept<IncomingCall> = async ({ context }, next) => {
    if (hasStream(Context.callOf(context).route.method)) return next();
    this.#started++;
    try {
      return await next();
    } finally {
      this.#started--;
      this.#dispatchSoon();
    }
  };

  onLane(isReady: boolean): void {
    this.#readyLanes += isReady ? 1 : -1;
    this.#dispatchSoon();
  }

  dispatch(): void {
    while (this.#readyLanes > 0 && this.#hasRoom()) this.#server.handler.startNext(this);
  }

  /** The least busy thread. If all have ended while an interceptor waited, it refuses the call. */
  threadFor(context: IncomingCall["context"]): HandlerThread {
    let best: HandlerThread | undefined;
    for (const thread of this.keeper.members) {
      if (thread.isReady && (best === undefined || isLighter(thread, best))) best = thread;
    }
    if (best !== undefined) return best;
    const call = Context.callOf(context);
    call.hasRun = false;
    sendFailure(call, NO_THREAD);
    throw toError(NO_THREAD);
  }

  #hasRoom(): boolean {
    let places = 0;
    let load = 0;
    let started = this.#started;
    for (const thread of this.keeper.members) {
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

  readonly #dispatchSoon = (): void => {
    if (this.#isDue || this.#readyLanes === 0) return;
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
