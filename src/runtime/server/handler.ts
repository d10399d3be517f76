/** The stage that takes calls off the queue, decodes them, and invokes the user's handlers. */
import { Reader } from "../../codec/reader.js";
import type { IncomingCall } from "../interceptors.js";
import { currentContext, nextMicrotask, nextTurn, performance } from "../platform.js";
import { codecFailure, type Failure } from "../rpc-error.js";
import { NO_BYTES } from "../wire/bytes.js";
import { isOneFrame } from "../wire/frame-parser.js";
import { NO_METADATA, readMetadata } from "../wire/metadata.js";
import type { CallQueue } from "./call-queue.js";
import type { ServerCall } from "./call.js";
import { Context } from "./context.js";
import { OVER_SHARE, type Crew, type Lane } from "./lane.js";
import { acknowledge, sendError, sendFailure, sendResult } from "./responder.js";
import type { RetryCache } from "./retry-cache.js";
import type { Settings } from "./settings.js";
import { MIN_CALLS, roomFor } from "./shares.js";
import { CallStreams } from "./streams.js";

/** After this long, sockets and timers get their turn. */
const TURN_MS = 2;
/** After this many calls, async handlers may answer, so that the peer works while we go on. */
const BURST_CALLS = 32;

export class Handler {
  readonly #queue: CallQueue;
  readonly #retryCache: RetryCache | undefined;
  readonly #reader = new Reader();
  /** Lanes that hold their share of the slots. */
  readonly #overShare = new Set<Lane>();
  #freeSlots: number;
  /** "due" is waiting for a microtask, and "spent" for the event loop. */
  #state: "idle" | "due" | "running" | "spent" = "idle";
  #turnEnd = 0;

  constructor(queue: CallQueue, settings: Settings, retryCache: RetryCache | undefined) {
    this.#queue = queue;
    this.#retryCache = retryCache;
    this.#reader.limits = settings;
    this.#freeSlots = settings.maxConcurrentCalls;
  }

  get #canRun(): boolean {
    return this.#freeSlots > 0 && this.#queue.isReady;
  }

  /** Input has come, so the event loop has had its turn. */
  beginTurn(now: number): void {
    if (this.#state === "idle") this.#turnEnd = now + TURN_MS;
  }

  /** Starts the calls that can start, now. */
  dispatch(): void {
    if (this.#state === "idle") this.#run();
  }

  /** Starts the calls that can start, but not from within the caller. */
  dispatchSoon(): void {
    if (this.#state !== "idle" || !this.#canRun) return;
    this.#state = "due";
    nextMicrotask(this.#run);
  }

  /** Starts a call early, so that a burst is not refused by a server that has time for it. */
  makeRoom(): void {
    const now = performance.now();
    if (this.#state !== "running" && now <= this.#turnEnd && this.#canRun) {
      this.#start(this.#queue.poll(), now);
    }
  }

  /** One of the crew's lanes must be ready. */
  startNext(crew: Crew): void {
    this.#start(this.#queue.poll(crew.scheduler), performance.now());
  }

  releaseSlot(lane: Lane): void {
    this.#freeSlots++;
    lane.slots--;
    if (this.#overShare.size > 0) for (const blocked of this.#overShare) this.#checkShare(blocked);
    this.dispatchSoon();
  }

  #takeSlot(call: ServerCall): void {
    const { lane } = call.session;
    call.holdsSlot = true;
    this.#freeSlots--;
    if (++lane.slots >= MIN_CALLS) this.#checkShare(lane);
  }

  #checkShare(lane: Lane): void {
    const isOver = lane.slots >= MIN_CALLS && roomFor(lane.slots, this.#freeSlots, 0) < 1;
    if (isOver === ((lane.blockers & OVER_SHARE) !== 0)) return;
    if (isOver) this.#overShare.add(lane);
    else this.#overShare.delete(lane);
    this.#queue.setBlocked(lane, OVER_SHARE, isOver);
  }

  readonly #run = (): void => {
    this.#state = "running";
    for (let count = 0; count < BURST_CALLS && this.#canRun; count++) {
      const now = performance.now();
      if (now > this.#turnEnd) {
        this.#state = "spent";
        nextTurn(this.#runNextTurn);
        return;
      }
      this.#start(this.#queue.poll(), now);
    }
    this.#state = "idle";
    this.dispatchSoon();
  };

  readonly #runNextTurn = (): void => {
    this.#turnEnd = performance.now() + TURN_MS;
    this.#run();
  };

  #start(call: ServerCall, now: number): void {
    if (now >= call.expiry) return call.expire();
    const refusal = findRefusal(call);
    if (refusal !== undefined) return sendFailure(call, refusal);
    call.expiry = call.deadline;
    if (call.envelopeBytes > 0 && !this.#decodeMetadata(call)) return;
    const hasTicket = call.metadata !== NO_METADATA && this.#retryCache !== undefined;
    if (hasTicket && !this.#retryCache.admit(call, now)) return;
    const args = this.#decode(call);
    if (args === undefined) return;

    const { method, isTell, hasStream } = call.route;
    call.startedAt = now;
    if (hasStream) {
      call.streams = new CallStreams(call);
      const position = method.upload?.position;
      if (position !== undefined) args[position] = call.streams.openUpload(args[position] as []);
    } else this.#takeSlot(call);
    if (isTell) acknowledge(call);
    call.isInUserCode = true;
    call.asyncContext.runInAsyncScope(invoke, undefined, call, args);
  }

  #decodeMetadata(call: ServerCall): boolean {
    const reader = this.#reader.open(call.bytes, call.start, call.end);
    try {
      call.metadata = readMetadata(reader);
      return true;
    } catch (cause) {
      sendFailure(call, codecFailure(cause, "INVALID_ARGUMENT", "not-executed"));
      return false;
    } finally {
      reader.close();
    }
  }

  #decode(call: ServerCall): unknown[] | undefined {
    const { bytes, start, end, size } = call;
    const reader = this.#reader.open(
      bytes,
      start + call.envelopeBytes,
      end,
      isOneFrame(bytes, size),
    );
    reader.allow(call.session.account.heapRoom);
    call.bytes = NO_BYTES;
    try {
      // Bytes that are left over are ignored, as by Java and avsc.
      const args = call.route.readRequest(reader);
      call.holdHeap(reader.decodedBytes);
      return args;
    } catch (cause) {
      sendFailure(call, codecFailure(cause, "INVALID_ARGUMENT", "not-executed"));
      return undefined;
    } finally {
      reader.close();
    }
  }
}

function findRefusal({ session }: ServerCall): Failure | undefined {
  const { binding } = session;
  return binding.state === "stopped" || binding.isDeposed?.()
    ? binding.unavailable
    : session.fencedOut;
}

function invoke(call: ServerCall, args: unknown[]): void {
  const context = new Context(call);
  let result: unknown;
  try {
    result = call.route.chain ? intercept(call, args, context) : run(call, args, context);
    if (isThenable(result)) {
      Promise.resolve(result).then(
        (value) => answer(call, value),
        (error: unknown) => fail(call, error),
      );
      return;
    }
  } catch (error) {
    return fail(call, error);
  }
  answer(call, result);
}

function run(call: ServerCall, args: unknown[], context: Context): unknown {
  call.hasRun = true;
  return call.route.method.invoke(call.session.binding.handlers as never, args as never, context);
}

function intercept(call: ServerCall, args: unknown[], context: Context): Promise<unknown> {
  const { method, chain } = call.route;
  const { protocol } = call.session.binding;
  const incoming: IncomingCall = {
    protocol: protocol.name,
    method: method.name,
    kind: method.kind,
    args,
    context,
  };
  return chain!(incoming, () => {
    abortIfDeposed(call);
    // The caller was told that it did not run, while an interceptor waited.
    if (call.isFinished && !call.hasRun) throw context.signal.reason;
    // What an interceptor has added is also for the stream, the signal's listeners and `onError`.
    call.asyncContext = currentContext();
    return run(call, incoming.args, context);
  });
}

function answer(call: ServerCall, result: unknown): void {
  const { method } = call.route;
  abortIfDeposed(call);
  if (method.kind === "stream") return call.streams!.download(result);
  call.leaveUserCode();
  sendResult(call, result, method.writeResponse);
}

function fail(call: ServerCall, error: unknown): void {
  call.leaveUserCode();
  sendError(call, error);
}

/** The process may have been paused since the call began, for longer than it was leader. */
function abortIfDeposed(call: ServerCall): void {
  const { binding } = call.session;
  if (binding.isDeposed?.()) call.abort("UNAVAILABLE", binding.unavailable.message);
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | undefined)?.then === "function";
}
