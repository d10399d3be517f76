/** How callers share the server's limits. */
import type { Settings } from "./settings.js";

/** A caller may hold this many times what is still free. */
const HELD_PER_FREE = 16;
/** From this many times what is free, a caller that can be slowed down is. */
const SLOW_DOWN_AT = 2;
/** Below these amounts a caller may take whatever is free, so a small limit is used in full. */
export const MIN_CALLS = 128;
const MIN_BYTES = 2 ** 20;

/**
 * How much more a caller may take of something that all callers share. One caller gets at most
 * 16/17 of it and two get 16/33 each, so however many flood the server, some is left for the next.
 */
export function roomFor(held: number, free: number, minimum = MIN_BYTES): number {
  const share = (HELD_PER_FREE * free - held) / (HELD_PER_FREE + 1);
  return Math.min(free, Math.max(share, minimum - held));
}

/** What is left of the limits in bytes. */
export class Budgets {
  requestBytes: number;
  heapBytes: number;

  constructor(settings: Settings) {
    this.requestBytes = settings.maxQueuedBytes;
    this.heapBytes = settings.maxDecodedBytes;
  }
}

/** What one caller holds. A caller is a connection, or over HTTP all the requests of one client. */
export class Account {
  /** Tells that are queued or running. */
  tells = 0;
  queuedAsks = 0;
  requestBytes = 0;
  heapBytes = 0;
  readonly #free: Budgets;

  constructor(free: Budgets) {
    this.#free = free;
  }

  get requestRoom(): number {
    return roomFor(this.requestBytes, this.#free.requestBytes);
  }

  get heapRoom(): number {
    return roomFor(this.heapBytes, this.#free.heapBytes);
  }

  get shouldSlowDown(): boolean {
    const free = this.#free;
    return (
      this.requestBytes > Math.max(SLOW_DOWN_AT * free.requestBytes, MIN_BYTES) ||
      this.heapBytes > Math.max(SLOW_DOWN_AT * free.heapBytes, MIN_BYTES)
    );
  }

  holdRequest(change: number): void {
    this.requestBytes += change;
    this.#free.requestBytes -= change;
  }

  holdHeap(change: number): void {
    this.heapBytes += change;
    this.#free.heapBytes -= change;
  }
}
