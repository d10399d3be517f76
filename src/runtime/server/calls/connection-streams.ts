import { STREAM_WINDOW } from "../../streams/flow.js";
import { Pacer } from "../../streams/pacer.js";
import type { Transport } from "../../transport/transport.js";
import { PREFETCH_SHARE, roomFor, type Budgets } from "./budgets.js";

/** Uploads of one connection that may run ahead of their handlers, by a whole window each. */
const MAX_PREFETCHING = 64;
/** The others get credit only when their handler waits for an item, at first this much. */
const FIRST_WINDOW = 32 * 1024;

/** What the streams of one connection share: their turns, and the credit for uploads. */
export class ConnectionStreams {
  readonly writers: Pacer;
  readonly readers = new Pacer();
  readonly #budgets: Budgets;
  readonly #prefetchBytes: number;
  #prefetching = 0;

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

  /** For an upload that does not run ahead, and whose handler has read all that came. */
  nextWindow(last: number): number {
    const isShort = this.#budgets.bufferedBytes > this.#prefetchBytes;
    return isShort ? FIRST_WINDOW : Math.min(2 * last || FIRST_WINDOW, STREAM_WINDOW);
  }
}
