import { List, type Linked } from "../../base/list.js";
import type { Budgets } from "./budgets.js";
import type { ServerCall } from "./call.js";

/** Why a lane's calls cannot start: bits for `Lane.setBlocked`. Extensions use the higher ones. */
export const SLOW_READER = 1;
export const OVER_SHARE = 2;

/** Runs the calls of its lanes as it has room. The event loop is one; an endpoint may have its own. */
export interface Executor {
  readonly scheduler: Scheduler;
  /** Calls have come, at that time. Starts those that it has room for. */
  dispatch(arrivedAt: number): void;
  /** The same, but not from within its caller. */
  dispatchSoon(): void;
  /** Starts a call early if it can, so that a burst is not refused by a server that has time. */
  makeRoom(arrivedAt: number): void;
}

/** Chooses among the lanes that have a call and are not blocked. */
export interface Scheduler {
  readonly isEmpty: boolean;
  /** Hears of each call that is offered, and returns the part of the queue that it may fill. */
  onOffer(lane: Lane): number;
  /** Puts the lane in a list. The lane takes itself out. */
  add(lane: Lane): void;
  /** The lane to take one call from. */
  next(): Lane;
}

/** Queued calls that must start in order: those of one caller, or all those of one endpoint. */
export class Lane implements Linked<Lane> {
  readonly calls = new List<ServerCall>();
  /** Whose lane it is, for a scheduler that ranks callers. */
  readonly caller: string;
  readonly executor: Executor;
  /** When its turn comes it runs all the calls that it has, so that no later call overtakes them. */
  keepsTurn = false;
  /** How many calls are left of its turn. */
  quota = 0;
  /** Its calls that count against `maxConcurrentCalls`. */
  slots = 0;
  list: List<Lane> | undefined = undefined;
  previous: Lane | undefined = undefined;
  next: Lane | undefined = undefined;
  readonly #budgets: Budgets;
  #blockers = 0;
  #queuedAsks = 0;

  constructor(caller: string, executor: Executor, budgets: Budgets) {
    this.caller = caller;
    this.executor = executor;
    this.#budgets = budgets;
  }

  /** The queue's places that are taken. A blocked lane's calls count only against that lane. */
  get placesTaken(): number {
    return this.#budgets.places + (this.#blockers === 0 ? 0 : this.#queuedAsks);
  }

  add(call: ServerCall): void {
    this.insert(call);
    this.#count(call, 1);
    if (this.calls.size === 1) this.#reschedule();
  }

  remove(call: ServerCall): void {
    this.calls.remove(call);
    this.#count(call, -1);
    if (this.calls.size === 0) this.#reschedule();
  }

  setBlocked(blocker: number, isBlocked: boolean): void {
    if (isBlocked === ((this.#blockers & blocker) !== 0)) return;
    if (this.#blockers === 0) this.#budgets.places -= this.#queuedAsks;
    this.#blockers ^= blocker;
    if (this.#blockers === 0) this.#budgets.places += this.#queuedAsks;
    this.#reschedule();
    this.executor.dispatchSoon();
  }

  protected insert(call: ServerCall): void {
    this.calls.push(call);
  }

  #count({ route, session }: ServerCall, change: number): void {
    this.#budgets.queuedCalls += change;
    if (route.skipsQueueLimits) return;
    this.#queuedAsks += change;
    session.account.queuedAsks += change;
    if (this.#blockers === 0) this.#budgets.places += change;
  }

  #reschedule(): void {
    const isReady = this.calls.size > 0 && this.#blockers === 0;
    if (!isReady) this.list?.remove(this);
    else if (this.list === undefined) this.executor.scheduler.add(this);
  }
}
