import { brand } from "./brand.js";
import { describeValue, listChoices } from "./describe.js";

export interface Limits {
  /** Bytes in one encoded value or message. */
  readonly maxMessageBytes: number;
  /** Levels of records, arrays and maps inside one another. */
  readonly maxDepth: number;
  /** Items of all the arrays and maps in one value, together. */
  readonly maxItems: number;
  /** Bytes of JavaScript heap that one decoded value takes, by an estimate. */
  readonly maxDecodedBytes: number;
}

export const defaultLimits: Limits = {
  maxMessageBytes: 64 * 2 ** 20,
  maxDepth: 1000,
  maxItems: 2 ** 24,
  maxDecodedBytes: Infinity,
};

/** Throws a `TypeError` for a value that would switch its limit off unnoticed. */
export function changeLimits(limits: Limits, changes: Partial<Limits>): Limits {
  const given = Object.entries<unknown>(changes).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(limits, name)) {
      throw new TypeError(`unknown limit "${name}": expected ${listChoices(Object.keys(limits))}`);
    }
    if (typeof value !== "number" || !(value >= 0)) {
      throw new TypeError(`${name}: expected a number from 0 up, got ${describeValue(value)}`);
    }
  }
  return { ...limits, ...Object.fromEntries(given) };
}

/** How far from 1970 a `Date` reaches, in either direction. */
export const MAX_DATE_MILLIS = 8.64e15;

/** Nulls and empty records take no bytes, so a message's size alone would not bound them. */
const MAX_EMPTY_ITEMS = 2 ** 17;

/** How many items a value of this many bytes may hold. */
export function itemBudget(limits: Limits, byteCount: number): number {
  return Math.min(limits.maxItems, byteCount + MAX_EMPTY_ITEMS);
}

/** The value may be sound, but it is larger or deeper than the limits allow. */
export class LimitError extends RangeError {
  override name = "LimitError";
}
brand(LimitError, "LimitError");

export function tooManyItems(limits: Limits, count: number): LimitError {
  return new LimitError(
    count > limits.maxItems
      ? `more than the limit of ${limits.maxItems} items (maxItems)`
      : `more items than its bytes can hold, beyond the limit of ${MAX_EMPTY_ITEMS} empty ones`,
  );
}

export function tooMuchMemory({ maxDecodedBytes }: Limits, bytes: number): LimitError {
  const room = bytes > maxDecodedBytes ? "the limit" : "its caller has left of the limit";
  return new LimitError(
    `takes more memory than ${room} of ${maxDecodedBytes} bytes (maxDecodedBytes)`,
  );
}

export function heapFull(): LimitError {
  return new LimitError("takes more memory than the heap has left (maxDecodedBytes)");
}

export function tooDeep(limits: Limits): LimitError {
  return new LimitError(`nested deeper than the limit of ${limits.maxDepth} (maxDepth)`);
}

export function tooLarge(limits: Limits): LimitError {
  return new LimitError(
    `larger than the limit of ${limits.maxMessageBytes} bytes (maxMessageBytes)`,
  );
}
