import type { IncomingCall, Intercept } from "../interceptors.js";
import { List, type Linked } from "../list.js";
import type { ServerCall } from "./call.js";

/** Why a lane's calls cannot start: bits of `Lane.blockers`. */
export const SLOW_READER = 1;
export const OVER_SHARE = 2;
export const MAILBOX_HELD = 4;

/** Calls that must start in order: those of one caller, or all those of a serial endpoint. */
export class Lane implements Linked<Lane> {
  readonly calls = new List<ServerCall>();
  /** Whose share of the server its calls count against. */
  readonly caller: string;
  readonly crew: Crew | undefined;
  /** An endpoint's calls to itself, which a later call from outside must not overtake. */
  isSelf = false;
  /** Set through `CallQueue.setBlocked`. */
  blockers = 0;
  queuedAsks = 0;
  /** Its calls that hold one of the `maxConcurrentCalls`. */
  slots = 0;
  /** How many calls are left of its turn. */
  quota = 0;

  list: List<Lane> | undefined = undefined;
  previous: Lane | undefined = undefined;
  next: Lane | undefined = undefined;

  constructor(caller: string, crew?: Crew) {
    this.caller = caller;
    this.crew = crew;
  }

  add(call: ServerCall): void {
    this.calls.push(call);
  }

  remove(call: ServerCall): void {
    this.calls.remove(call);
  }
}

/** Handlers off the event loop, which take their endpoint's calls from the queue as they have room. */
export interface Crew {
  readonly scheduler: Scheduler;
  /** Goes around the service's interceptors. */
  readonly intercept: Intercept<IncomingCall>;
  /** One of its lanes has become ready, or has ceased to be. It must start no call from within. */
  onLane(isReady: boolean): void;
  /** Starts the calls that it has room for, through `Handler.startNext`. */
  dispatch(): void;
}

/** Keeps the lanes that are ready in lists. The queue takes a lane out of its list itself. */
export interface Scheduler {
  /** Hears of each call that is offered, and returns the part of the queue that it may fill. */
  onOffer(lane: Lane): number;
  add(lane: Lane): void;
  /** The lane to take one call from. There is one. */
  next(): Lane;
}

/** Lanes take turns, a call each. An endpoint's own lane runs all that it had when its turn began. */
export class PlainScheduler implements Scheduler {
  readonly #lanes = new List<Lane>();

  onOffer(): number {
    return 1;
  }

  add(lane: Lane): void {
    lane.quota = 0;
    this.#lanes.push(lane);
  }

  next(): Lane {
    const lane = this.#lanes.first!;
    if (lane.quota === 0) lane.quota = lane.isSelf ? lane.calls.size : 1;
    if (--lane.quota === 0 && this.#lanes.size > 1) this.#lanes.push(this.#lanes.shift()!);
    return lane;
  }
}
