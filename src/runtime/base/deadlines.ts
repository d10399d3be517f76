import { isWorkerd, performance, startTimer, stopTimer, type Timer } from "./platform.js";

export interface Timed {
  /** On the clock of `performance.now()`. It may move later at any time, but never earlier. */
  readonly expiry: number;
  /** Kept by `Deadlines`; -1 when not in it. */
  timerIndex: number;
  expire(): void;
}

/** The timer may outlive its calls, and holds this object until it fires. */
const MAX_WAIT_MS = 60_000;

/**
 * One timer for all unfinished calls, as a timer each would cost more than a small call does.
 * It keeps the process alive for as long as there is such a call.
 */
export class Deadlines<T extends Timed> {
  readonly #items: T[] = [];
  #timer: Timer | undefined = undefined;
  #due = Infinity;

  get size(): number {
    return this.#items.length;
  }

  add(item: T): void {
    item.timerIndex = this.#items.push(item) - 1;
    if (item.expiry < this.#due || this.#timer === undefined) this.#arm(item.expiry);
    else if (item.timerIndex === 0) this.#timer.ref?.();
    if (isWorkerd) startTimer(() => this.#standIn(item), 0);
  }

  remove(item: T): void {
    const index = item.timerIndex;
    if (index < 0) return;
    const last = this.#items.pop()!;
    if (last !== item) {
      this.#items[index] = last;
      last.timerIndex = index;
    }
    item.timerIndex = -1;
    // The next call can mostly use the same timer, and a new one would slow it by a tenth.
    if (this.#items.length === 0) this.#timer?.unref?.();
  }

  toArray(): T[] {
    return [...this.#items];
  }

  /** For a timer that was dropped. It also shows the host that a queued call has not hung. */
  #standIn(item: T): void {
    if (this.#items.length > 0 && this.#due < performance.now()) this.#sweep();
    if (item.timerIndex >= 0) startTimer(() => this.#standIn(item), 50);
  }

  #arm(due: number): void {
    stopTimer(this.#timer);
    this.#due = due;
    this.#timer = startTimer(this.#sweep, Math.min(due - performance.now(), MAX_WAIT_MS));
  }

  readonly #sweep = (): void => {
    const now = performance.now();
    for (const item of this.#items.filter(({ expiry }) => expiry <= now)) item.expire();
    if (this.#items.length === 0) return (this.#timer = undefined);
    const earliest = this.#items.reduce((due, { expiry }) => Math.min(due, expiry), Infinity);
    // A sweep visits every call, so the more there are, the rarer sweeps must be.
    this.#arm(Math.max(earliest, now + this.#items.length / 1000));
  };
}
