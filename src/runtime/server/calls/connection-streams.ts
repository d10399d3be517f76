import { entryOf, List, type Entry } from "../../base/list.js";
import { isWorkerd, startIdleTimer } from "../../base/platform.js";
import { STREAM_WINDOW } from "../../streams/flow.js";
import { Pacer } from "../../streams/pacer.js";
import type { Transport } from "../../transport/transport.js";
import { PREFETCH_SHARE, roomFor, type Budgets } from "./budgets.js";

/** Uploads of one connection that may run ahead of their handlers, by a whole window each. */
const MAX_PREFETCHING = 8;
/** The others get credit only when their handler waits for an item, at first this much. */
export const FIRST_WINDOW = 32 * 1024;
export const ITEMS_IN_A_ROW = 8;
/** Their credit comes this fast, as items that wait for long cost everyone full collections. */
const CREDIT_PER_MS = 2 * STREAM_WINDOW;

/** What the streams of one connection share: their turns, and the credit for uploads. */
export class ConnectionStreams {
  readonly writers: Pacer;
  readonly readers = new Pacer();
  readonly #budgets: Budgets;
  readonly #prefetchBytes: number;
  readonly #askers = new List<Entry<(maxWindow: number) => number>>();
  #prefetching = 0;
  #creditLeft = CREDIT_PER_MS;

  constructor(budgets: Budgets, transport: Transport) {
    this.writers = new Pacer(transport);
    this.#budgets = budgets;
    this.#prefetchBytes = budgets.settings.maxBufferedBytes * PREFETCH_SHARE;
  }

  /** Whether an upload may run ahead of its handler. If so, `endPrefetch` is due at its end. */
  beginPrefetch(): boolean {
    const free = Math.ceil(this.#prefetchBytes / STREAM_WINDOW) - this.#budgets.prefetching;
    if (roomFor(this.#prefetching, free, 1) < 1 || this.#prefetching >= MAX_PREFETCHING)
      return false;
    this.#prefetching++;
    this.#budgets.prefetching++;
    return true;
  }

  endPrefetch(): void {
    this.#prefetching--;
    this.#budgets.prefetching--;
  }

  /**
   * For an upload that does not run ahead, and whose handler has read all that came.
   * @param grant Gives it credit up to that amount, and returns how much.
   */
  askForCredit(keepsTurn: boolean, grant: (maxWindow: number) => number): void {
    this.#askers.insertAfter(entryOf(grant), keepsTurn ? undefined : this.#askers.last);
    this.#grantCredit();
  }

  #grantCredit(): void {
    while (this.#askers.size > 0 && this.#creditLeft > 0) {
      // While handlers wait for their turn at items that have come, more would only wait too.
      const isBehind = this.readers.waiting > MAX_PREFETCHING;
      const isShort = isBehind || this.#budgets.bufferedBytes > this.#prefetchBytes;
      const credit = this.#askers.shift()!.value(isShort ? FIRST_WINDOW : STREAM_WINDOW);
      if (!isWorkerd) this.#creditLeft -= isBehind ? CREDIT_PER_MS : credit;
      if (this.#creditLeft <= 0) startIdleTimer(this.#refill, 1);
    }
  }

  readonly #refill = (): void => {
    this.#creditLeft = CREDIT_PER_MS;
    this.#grantCredit();
  };
}
