/** How much credit the uploads of one connection get. */
import { STREAM_WINDOW } from "../streams/flow.js";
import { roomFor } from "./shares.js";

/** Uploads of one connection that may run ahead of their handlers, by a whole window each. */
const MAX_PREFETCHING = 64;
/** The others get credit only when their handler waits for an item, at first this much. */
const FIRST_WINDOW = 32 * 1024;

/** The server's total. */
export interface CreditPool {
  /** How many more uploads may run ahead. */
  freeWindows: number;
  /** So much is buffered that windows must not grow. */
  readonly isShort: boolean;
}

export class UploadCredit {
  readonly #pool: CreditPool;
  #prefetching = 0;

  constructor(pool: CreditPool) {
    this.#pool = pool;
  }

  /** Whether an upload may run ahead of its handler. If so, `release` is due at its end. */
  reserve(): boolean {
    const room = roomFor(this.#prefetching, this.#pool.freeWindows, 1);
    if (room < 1 || this.#prefetching >= MAX_PREFETCHING) return false;
    this.#prefetching++;
    this.#pool.freeWindows--;
    return true;
  }

  release(): void {
    this.#prefetching--;
    this.#pool.freeWindows++;
  }

  /** For an upload that has no reservation, and whose handler has read all that came. */
  nextWindow(last: number): number {
    return this.#pool.isShort ? FIRST_WINDOW : Math.min(2 * last || FIRST_WINDOW, STREAM_WINDOW);
  }
}
