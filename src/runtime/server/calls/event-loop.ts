import { List } from "../../base/list.js";
import { isWorkerd, nextMicrotask, nextTurn, performance, runClean } from "../../base/platform.js";
import type { Budgets } from "./budgets.js";
import type { Executor, Lane, Scheduler } from "./lane.js";

/** After this long, sockets and timers get their turn. */
const TURN_MS = 2;
/** After this many calls, async handlers may answer, so that the peer works while we go on. */
const BURST_CALLS = 48;

/** Lanes take turns, a call each. */
export class RoundRobin implements Scheduler {
  readonly #lanes = new List<Lane>();

  get isEmpty(): boolean {
    return this.#lanes.size === 0;
  }

  onOffer(): number {
    return 1;
  }

  add(lane: Lane): void {
    lane.quota = 0;
    this.#lanes.push(lane);
  }

  next(): Lane {
    const lane = this.#lanes.first!;
    if (lane.quota === 0) lane.quota = lane.keepsTurn ? lane.calls.size : 1;
    if (--lane.quota === 0 && this.#lanes.size > 1) this.#lanes.push(this.#lanes.shift()!);
    return lane;
  }
}

/** Runs calls on this thread, for a short turn at a time. */
export class EventLoop implements Executor {
  readonly scheduler: Scheduler;
  readonly #budgets: Budgets;
  readonly #startNext: (lane: Lane, now: number) => void;
  /** "due" is waiting for a microtask, and "spent" for the next turn of the event loop. */
  #state: "idle" | "due" | "running" | "spent" = "idle";
  #turnEnd = 0;

  constructor(scheduler: Scheduler, budgets: Budgets, start: (lane: Lane, now: number) => void) {
    this.scheduler = scheduler;
    this.#budgets = budgets;
    this.#startNext = start;
  }

  get #canRun(): boolean {
    const { slots, settings } = this.#budgets;
    return slots < settings.maxConcurrentCalls && !this.scheduler.isEmpty;
  }

  dispatch(arrivedAt: number): void {
    if (this.#state !== "idle") return;
    this.#turnEnd = arrivedAt + TURN_MS;
    this.#run();
  }

  dispatchSoon(): void {
    if (this.#state !== "idle" || !this.#canRun) return;
    this.#state = "due";
    nextMicrotask(this.#run);
  }

  makeRoom(arrivedAt: number): void {
    if (this.#state === "idle") this.#turnEnd = arrivedAt + TURN_MS;
    const now = performance.now();
    if (this.#state === "running" || now > this.#turnEnd || !this.#canRun) return;
    this.#startNext(this.scheduler.next(), now);
  }

  readonly #run = (): void => runClean(this.#runBurst);

  readonly #runBurst = (): void => {
    this.#state = "running";
    for (let count = 0; count < BURST_CALLS && this.#canRun; count++) {
      const now = performance.now();
      if (now > this.#turnEnd && !isWorkerd) {
        this.#state = "spent";
        return nextTurn(this.#runNextTurn);
      }
      this.#startNext(this.scheduler.next(), now);
    }
    this.#state = "idle";
    this.dispatchSoon();
  };

  readonly #runNextTurn = (): void => {
    this.#turnEnd = performance.now() + TURN_MS;
    this.#run();
  };
}
