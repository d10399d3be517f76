import { notExecuted, type Failure } from "../rpc-error.js";
import type { ServerCall } from "./call.js";
import { FairScheduler } from "./fair-scheduler.js";
import { PlainScheduler, type Lane, type Scheduler } from "./lane.js";
import type { Settings } from "./settings.js";
import { MIN_CALLS, roomFor } from "./shares.js";

/** What a call costs in memory, beyond its request. */
const CALL_OVERHEAD = 256;

const TOO_MANY = notExecuted("RESOURCE_EXHAUSTED", "the server's queue is full (maxQueuedCalls)");
const TOO_LARGE = notExecuted("RESOURCE_EXHAUSTED", "the server's queue is full (maxQueuedBytes)");

/** The calls that wait for a handler, undecoded, in lanes. */
export class CallQueue {
  size = 0;
  readonly #settings: Settings;
  readonly #scheduler: Scheduler;
  readonly #makeRoom: (lane: Lane) => void;
  #readyLanes = 0;
  /** The asks of lanes that are not blocked. Tells are slowed down instead, and take no places. */
  #placesTaken = 0;
  #bytes = 0;

  /** @param makeRoom Starts a call early if it can, before one for that lane is refused. */
  constructor(settings: Settings, makeRoom: (lane: Lane) => void) {
    this.#makeRoom = makeRoom;
    this.#settings = settings;
    this.#scheduler = settings.fairQueue ? new FairScheduler() : new PlainScheduler();
  }

  /** Whether `poll` may be called. */
  get isReady(): boolean {
    return this.#readyLanes > 0;
  }

  /** Returns why the call is refused. If it is taken, `release` is due once it has ended. */
  offer(call: ServerCall): Failure | undefined {
    const { lane, account } = call.session;
    const share = (lane.crew?.scheduler ?? this.#scheduler).onOffer(lane);
    if (!this.#hasPlace(call, share)) {
      this.#makeRoom(lane);
      if (!this.#hasPlace(call, share)) return TOO_MANY;
    }
    const maxBytes = this.#settings.maxQueuedBytes * (call.route.mustWait ? 1 : share);
    const fits = this.#bytes + call.size <= maxBytes && call.size <= account.requestRoom;
    if (!fits && this.#bytes > 0) return TOO_LARGE;
    this.#bytes += call.size + CALL_OVERHEAD;
    account.holdRequest(call.size + CALL_OVERHEAD);
    lane.add(call);
    this.#count(call, 1);
    if (lane.calls.size === 1) this.#reschedule(lane);
    return undefined;
  }

  poll(scheduler = this.#scheduler): ServerCall {
    const call = scheduler.next().calls.first!;
    this.#remove(call);
    return call;
  }

  /** A call's bytes count until it ends, as its handler holds what was decoded from them. */
  release(call: ServerCall): void {
    if (call.list !== undefined) this.#remove(call);
    this.#bytes -= call.size + CALL_OVERHEAD;
    call.session.account.holdRequest(-call.size - CALL_OVERHEAD);
  }

  setBlocked(lane: Lane, blocker: number, isBlocked: boolean): void {
    if (lane.blockers === 0) this.#placesTaken -= lane.queuedAsks;
    lane.blockers = isBlocked ? lane.blockers | blocker : lane.blockers & ~blocker;
    if (lane.blockers === 0) this.#placesTaken += lane.queuedAsks;
    this.#reschedule(lane);
  }

  /** Calls that wait for a slow reader, or for a serial endpoint, take no places from other lanes. */
  #hasPlace({ route, session }: ServerCall, share: number): boolean {
    if (route.mustWait) return true;
    const { lane, account } = session;
    const taken = this.#placesTaken + (lane.blockers === 0 ? 0 : lane.queuedAsks);
    const free = (this.#settings.maxQueuedCalls * share || 1) - taken;
    return roomFor(account.queuedAsks, Math.ceil(free), MIN_CALLS) >= 1;
  }

  #count({ route, session }: ServerCall, change: number): void {
    this.size += change;
    if (route.mustWait) return;
    session.lane.queuedAsks += change;
    session.account.queuedAsks += change;
    if (session.lane.blockers === 0) this.#placesTaken += change;
  }

  #remove(call: ServerCall): void {
    const { lane } = call.session;
    lane.remove(call);
    this.#count(call, -1);
    if (lane.calls.size === 0) this.#reschedule(lane);
  }

  #reschedule(lane: Lane): void {
    const isReady = lane.calls.size > 0 && lane.blockers === 0;
    if (isReady === (lane.list !== undefined)) return;
    const { crew } = lane;
    if (isReady) (crew?.scheduler ?? this.#scheduler).add(lane);
    else lane.list!.remove(lane);
    if (crew === undefined) this.#readyLanes += isReady ? 1 : -1;
    else crew.onLane(isReady);
  }
}
