import { GROWN_SLOT, wideFieldsSize } from "./heap-sizes.js";
import { defaultLimits, heapFull, tooMuchMemory, type Limits } from "./limits.js";

/** How far the estimate grows between two looks at the real heap. */
const CHECK_INTERVAL = 2 ** 16;
/** A value below this is not checked as it grows, which spares a small call 4% of its time. */
const FIRST_CHECK = 512;

let isHeapFull: (() => boolean) | undefined;

/**
 * Sets a backstop for what the estimate misses: the records and sets of code that an earlier release
 * generated, and the engine's hidden classes. It is asked only while a large value is decoded.
 */
export function watchHeap(isFull: (() => boolean) | undefined): void {
  isHeapFull = isFull;
}

/**
 * Estimates the heap that a value takes while it is decoded, and stops at `maxDecodedBytes`. The
 * reader counts what it makes itself, and generated code reports the rest.
 */
export class HeapMeter {
  /** @internal */
  limits: Limits = defaultLimits;
  /**
   * The estimate for all that has been read since `open`. Hot paths add small sizes to it directly,
   * and leave the check to the next `allocate`.
   * @internal
   */
  decodedBytes = 0;
  /**
   * Lowers the most that `decodedBytes` may reach, until the next `open`.
   * @internal
   */
  budget: { readonly heapRoom: number } | undefined = undefined;
  /** Up to here, `allocate` has nothing to check. */
  #nextCheck = 0;

  get #allowance(): number {
    return Math.min(this.limits.maxDecodedBytes, this.budget?.heapRoom ?? Infinity);
  }

  /** Counts heap that the value is about to take. */
  allocate(bytes: number): void {
    if ((this.decodedBytes += bytes) > this.#nextCheck) this.#check();
  }

  /** Counts the fields of a record that is so wide that their size depends on the engine. */
  allocateFields(count: number): void {
    this.allocate(wideFieldsSize(count));
  }

  /** Counts an optional property that is present. */
  property<T>(value: T): T {
    this.decodedBytes += GROWN_SLOT;
    return value;
  }

  /**
   * Counts memory that takes the place of other memory. For a moment, both are needed.
   * @internal
   */
  reallocate(oldBytes: number, newBytes: number): void {
    this.allocate(newBytes);
    this.decodedBytes -= oldBytes;
  }

  /** @internal */
  resetMeter(): void {
    this.decodedBytes = 0;
    this.budget = undefined;
    this.#nextCheck = FIRST_CHECK;
  }

  /**
   * Refuses a value now that is sure to take this much more.
   * @internal
   */
  expect(bytes: number): void {
    const total = this.decodedBytes + bytes;
    if (total > this.#allowance) throw tooMuchMemory(this.limits, total);
  }

  /** @internal */
  checkHeap(): void {
    if (isHeapFull?.()) throw heapFull();
  }

  #check(): void {
    const { decodedBytes } = this;
    this.expect(0);
    if (decodedBytes >= CHECK_INTERVAL) this.checkHeap();
    this.#nextCheck = Math.floor(Math.min(decodedBytes + CHECK_INTERVAL, this.#allowance));
  }
}
