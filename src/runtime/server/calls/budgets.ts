/** The limits that all callers share, and the rule by which no caller can take all of one. */
import type { Limits } from "../../../codec/limits.js";
import type { Report } from "../../base/report.js";
import type { Timeouts } from "../../transport/watchdog.js";

/** docs/service.md explains each. */
export interface ServerSettings extends Limits, Timeouts {
  readonly maxConcurrentCalls: number;
  readonly maxQueuedCalls: number;
  readonly maxQueuedBytes: number;
  readonly maxQueueWaitMs: number;
  readonly maxBufferedBytes: number;
  readonly exposeErrors: boolean;
  readonly report: Report;
}

/** A caller may hold this many times what is still free. */
const HELD_PER_FREE = 16;
/** From this many times what is free, a caller that can be slowed down is. */
const SLOW_DOWN_AT = 2;
/** Below these amounts a caller may take whatever is free, so a small limit is used in full. */
export const MIN_CALLS = 128;
const MIN_BYTES = 2 ** 20;
/** The part of `maxBufferedBytes` that uploads get as credit before their handlers ask for it. */
export const PREFETCH_SHARE = 1 / 4;

/**
 * How much more a caller may take of something that all callers share. One caller gets at most
 * 16/17 of it and two get 16/33 each, so however many flood the server, some is left for the next.
 */
export function roomFor(held: number, free: number, minimum = MIN_BYTES): number {
  const share = (HELD_PER_FREE * free - held) * (1 / (HELD_PER_FREE + 1));
  const room = share > minimum - held ? share : minimum - held;
  return room < free ? room : free;
}

/** What all callers hold together. */
export class Budgets {
  readonly settings: ServerSettings;
  queuedCalls = 0;
  /** Queued asks that count against `maxQueuedCalls`: those of lanes that are not blocked. */
  places = 0;
  /** Running calls that count against `maxConcurrentCalls`. */
  slots = 0;
  requestBytes = 0;
  heapBytes = 0;
  bufferedBytes = 0;
  /** Uploads that run ahead of their handlers. */
  prefetching = 0;

  constructor(settings: ServerSettings) {
    this.settings = settings;
  }

  /** A fast path: under an eighth of every limit, no caller can be over its share. */
  isFarFromLimits(requestBytes: number, heapBytes: number): boolean {
    const { maxQueuedCalls, maxQueuedBytes, maxDecodedBytes } = this.settings;
    return (
      8 * (this.queuedCalls + 1) < maxQueuedCalls &&
      8 * (this.requestBytes + requestBytes) < maxQueuedBytes &&
      8 * (this.heapBytes + heapBytes) < maxDecodedBytes
    );
  }
}

/** What one caller holds. A caller is a connection, or over HTTP all the requests of one client. */
export class Account {
  /** Tells that are queued or running. */
  tells = 0;
  queuedAsks = 0;
  #requestBytes = 0;
  #heapBytes = 0;
  readonly #total: Budgets;

  constructor(total: Budgets) {
    this.#total = total;
  }

  get requestRoom(): number {
    return roomFor(this.#requestBytes, this.#freeRequestBytes);
  }

  get heapRoom(): number {
    return roomFor(this.#heapBytes, this.#freeHeapBytes);
  }

  get shouldSlowDown(): boolean {
    return (
      this.#requestBytes > Math.max(SLOW_DOWN_AT * this.#freeRequestBytes, MIN_BYTES) ||
      this.#heapBytes > Math.max(SLOW_DOWN_AT * this.#freeHeapBytes, MIN_BYTES)
    );
  }

  get #freeRequestBytes(): number {
    return this.#total.settings.maxQueuedBytes - this.#total.requestBytes;
  }

  get #freeHeapBytes(): number {
    return this.#total.settings.maxDecodedBytes - this.#total.heapBytes;
  }

  holdRequest(change: number): void {
    this.#requestBytes += change;
    this.#total.requestBytes += change;
  }

  holdHeap(change: number): void {
    this.#heapBytes += change;
    this.#total.heapBytes += change;
  }
}
