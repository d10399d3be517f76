import { Deadlines } from "../base/deadlines.js";
import { notExecuted, type Failure } from "../base/errors.js";
import type { Binding } from "./calls/binding.js";
import { MIN_CALLS, roomFor, type Budgets } from "./calls/budgets.js";
import type { ServerCall } from "./calls/call.js";
import { EventLoop } from "./calls/event-loop.js";
import { OVER_SHARE, type Lane, type Scheduler } from "./calls/lane.js";
import type { Handler } from "./handler.js";
import type { Responder } from "./responder.js";

/** What a call counts against `maxQueuedBytes`, beyond its request. */
const CALL_OVERHEAD = 256;
/** The heap that a call takes beside its values, with a handler that awaits, and with a stream. */
const CALL_HEAP_BYTES = 1024;
const STREAM_HEAP_BYTES = 4096;

const exhausted = (message: string): Failure => notExecuted("RESOURCE_EXHAUSTED", message);
const TOO_MANY = exhausted("the server's queue is full (maxQueuedCalls)");
const TOO_LARGE = exhausted("the server's queue is full (maxQueuedBytes)");
const NO_MEMORY = exhausted("the server has no memory left for the call (maxDecodedBytes)");

/**
 * Stage 3: admits calls within the limits, and keeps them in lanes until an executor has room. Then
 * it passes them to the `Handler`. It counts what each call holds until that is finished.
 */
export class CallQueue {
  /** The executor of every endpoint that has none of its own. */
  readonly eventLoop: EventLoop;
  readonly budgets: Budgets;
  readonly #handler: Handler;
  readonly #responder: Responder;
  /** All that are queued or running. */
  readonly #calls = new Deadlines<ServerCall>();
  /** Lanes that hold their share of the slots. */
  readonly #overShare = new Set<Lane>();

  constructor(budgets: Budgets, scheduler: Scheduler, handler: Handler, responder: Responder) {
    this.eventLoop = new EventLoop(scheduler, budgets, this.startNext);
    this.budgets = budgets;
    this.#handler = handler;
    this.#responder = responder;
  }

  get runningCalls(): number {
    return this.#calls.size - this.budgets.queuedCalls;
  }

  offer(call: ServerCall): void {
    const { route, session, envelope } = call;
    const heapBytes =
      envelope.metadataBytes + (route.hasStream ? STREAM_HEAP_BYTES : CALL_HEAP_BYTES);
    const share = session.lane.executor.scheduler.onOffer(session.lane);
    const isSafe = this.budgets.isFarFromLimits(call.size, heapBytes);
    const refusal = isSafe ? undefined : this.#findRefusal(call, heapBytes, share);
    if (refusal !== undefined) return this.#responder.sendFailure(call, refusal);
    call.limitWait(this.budgets.settings.maxQueueWaitMs);
    call.holdHeap(heapBytes);
    session.account.holdRequest(call.size + CALL_OVERHEAD);
    if (route.isTell) session.account.tells++;
    session.refCount++;
    session.binding.countCall(1);
    session.lane.add(call);
    this.#calls.add(call);
  }

  /** For executors: starts the first call of a lane that their scheduler has chosen. */
  readonly startNext = (lane: Lane, now: number): void => {
    const call = lane.calls.first!;
    lane.remove(call);
    if (call.endWait(now)) this.#handler.start(call, now);
    // A call that was answered at once, taken by a guard or has a stream needs no slot.
    if (call.isFinished || call.startedAt < 0 || call.route.hasStream) return;
    call.holdsSlot = true;
    this.budgets.slots++;
    if (++lane.slots >= MIN_CALLS) this.#checkShare(lane);
  };

  /** The call is finished. Its request counted until now, as its handler holds what was decoded. */
  release(call: ServerCall): void {
    if (call.timerIndex < 0) return; // refused before it was queued, so it holds nothing
    const { route, session } = call;
    this.#calls.remove(call);
    if (call.list !== undefined) session.lane.remove(call);
    session.account.holdRequest(-call.size - CALL_OVERHEAD);
    call.releaseHeap();
    if (route.isTell) session.account.tells--;
    if (call.holdsSlot) this.#releaseSlot(session.lane);
    session.binding.countCall(-1);
  }

  abortCalls(binding: Binding): void {
    const { code, message } = binding.unavailable;
    for (const call of this.#calls.toArray()) {
      if (call.session.binding === binding) call.abort(code, message);
    }
  }

  #findRefusal(call: ServerCall, heapBytes: number, share: number): Failure | undefined {
    const { lane, account } = call.session;
    if (heapBytes > account.heapRoom) return NO_MEMORY;
    // Tells take no places. Their sender is slowed down instead.
    if (!call.route.skipsQueueLimits && !this.#hasPlace(call, share)) {
      lane.executor.makeRoom(call.arrivedAt);
      if (!this.#hasPlace(call, share)) return TOO_MANY;
    }
    const { requestBytes, settings } = this.budgets;
    const maxBytes = settings.maxQueuedBytes * (call.route.skipsQueueLimits ? 1 : share);
    const fits = requestBytes + call.size <= maxBytes && call.size <= account.requestRoom;
    return fits || requestBytes === 0 ? undefined : TOO_LARGE;
  }

  #hasPlace({ session }: ServerCall, share: number): boolean {
    // Even with a limit of 0, a call needs one place on its way to the handler.
    const free = (this.budgets.settings.maxQueuedCalls * share || 1) - session.lane.placesTaken;
    return roomFor(session.account.queuedAsks, Math.ceil(free), MIN_CALLS) >= 1;
  }

  #releaseSlot(lane: Lane): void {
    this.budgets.slots--;
    lane.slots--;
    if (this.#overShare.size > 0) for (const blocked of this.#overShare) this.#checkShare(blocked);
    this.eventLoop.dispatchSoon();
  }

  #checkShare(lane: Lane): void {
    const free = this.budgets.settings.maxConcurrentCalls - this.budgets.slots;
    const isOver = lane.slots >= MIN_CALLS && roomFor(lane.slots, free, 0) < 1;
    if (isOver) this.#overShare.add(lane);
    else if (!this.#overShare.delete(lane)) return;
    lane.setBlocked(OVER_SHARE, isOver);
  }
}
