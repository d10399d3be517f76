import { describeChoices, describePath, describeValue, type Key } from "./describe.js";
import { EncodeError } from "./errors.js";
import { itemBudget, LimitError, tooDeep, tooManyItems } from "./limits.js";
import { Output } from "./output.js";
import {
  isBytes,
  isDate,
  isMap,
  isObject,
  isSet,
  type Properties,
  type Unchecked,
} from "./values.js";

/**
 * Checks values and writes them. Each method takes the value's key in its parent, and the `enter`
 * methods stack those keys, so a fault is named in full at no cost to sound values.
 */
export class Writer extends Output {
  readonly #path: Key[] = [""];
  #depth = 0;
  #items = 0;

  /**
   * Starts a message at the current position, whatever became of the last.
   * @internal
   */
  open(): this {
    this.start = this.position;
    this.#depth = 0;
    this.#items = 0;
    return this;
  }

  /**
   * Refuses a message that a reader with the same limits would refuse.
   * @internal
   */
  finish(): void {
    this.checkSize(0);
    if (this.#items > itemBudget(this.limits, this.position - this.start)) {
      throw tooManyItems(this.limits, this.#items);
    }
  }

  fail(value: unknown, key: Key, expected: string, options?: { cause?: unknown }): never {
    const problem = `expected ${expected}, got ${describeValue(value)}`;
    throw new EncodeError(problem, this.#pathTo(key), options);
  }

  /** `undefined` means absent, so it passes for null. */
  null(value: unknown, key: Key): void {
    if (value != null) this.fail(value, key, "null");
  }

  boolean(value: unknown, key: Key): void {
    if (typeof value !== "boolean") this.fail(value, key, "a boolean");
    this.putByte(value ? 1 : 0);
  }

  int(value: unknown, key: Key): void {
    if (typeof value !== "number" || (value | 0) !== value) {
      this.fail(value, key, "a 32-bit integer");
    }
    this.putInt(value);
  }

  safeLong(value: unknown, key: Key): void {
    if (!Number.isSafeInteger(value)) this.fail(value, key, "an integer within 2^53");
    this.putSafeLong(value as number);
  }

  long(value: unknown, key: Key): void {
    if (typeof value !== "bigint" || BigInt.asIntN(64, value) !== value) {
      this.fail(value, key, "a 64-bit bigint");
    }
    this.putLong(value);
  }

  timestamp(value: unknown, key: Key): void {
    const millis = isDate(value) ? value.getTime() : NaN;
    if (Number.isNaN(millis)) this.fail(value, key, "a Date");
    this.putSafeLong(millis);
  }

  float(value: unknown, key: Key): void {
    if (typeof value !== "number") this.fail(value, key, "a number");
    if (Number.isFinite(value) && !Number.isFinite(Math.fround(value))) {
      this.fail(value, key, "a number within the range of a float");
    }
    this.putFloat(value);
  }

  double(value: unknown, key: Key): void {
    if (typeof value !== "number") this.fail(value, key, "a number");
    this.putDouble(value);
  }

  string(value: unknown, key: Key): void {
    if (typeof value !== "string") this.fail(value, key, "a string");
    this.putString(value);
  }

  mapKey(name: unknown): void {
    if (typeof name !== "string") this.fail(name, "", "keys that are strings");
    this.putString(name);
  }

  bytes(value: unknown, key: Key): void {
    if (!isBytes(value)) this.fail(value, key, "a Uint8Array");
    this.putBytes(value);
  }

  fixed(value: unknown, key: Key, size: number): void {
    if (!isBytes(value) || value.length !== size) this.fail(value, key, `${size} bytes`);
    this.putRaw(value);
  }

  /** The index of a union's branch, or of an enum's symbol. */
  index(index: number): void {
    this.putInt(index);
  }

  symbol(value: unknown, key: Key, symbols: readonly unknown[]): void {
    const index = symbols[0] === value ? 0 : symbols.indexOf(value); // a tag is its only symbol
    if (index < 0) this.fail(value, key, describeChoices(symbols));
    this.putInt(index);
  }

  /** Checks a value of a literal type, and writes nothing. */
  oneOf(value: unknown, key: Key, choices: readonly unknown[]): unknown {
    if (!choices.includes(value)) this.fail(value, key, describeChoices(choices));
    return value;
  }

  /** Ends with `leave`. */
  enterRecord(value: unknown, key: Key): Unchecked {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      this.fail(value, key, "an object");
    }
    this.enter(key);
    return value;
  }

  /** For a record whose fields may all be missing, as they are in a promise or a Map. */
  enterLooseRecord(value: unknown, key: Key): Unchecked {
    if (!isObject(value)) this.fail(value, key, "an object");
    this.enter(key);
    return value;
  }

  /** Ends with `leave`. */
  enterTuple(value: unknown, key: Key, maxLength: number, minLength = 0): readonly unknown[] {
    if (!Array.isArray(value)) this.fail(value, key, "an array");
    if (value.length > maxLength) this.fail(value, key, `an array of at most ${maxLength}`);
    if (value.length < minLength) this.fail(value, key, `an array of at least ${minLength}`);
    this.enter(key);
    return value;
  }

  /** Writes the count. Ends with `leaveItems`, as do `enterSet`, `enterMap` and `enterEntries`. */
  enterArray(value: unknown, key: Key): readonly unknown[] {
    if (!Array.isArray(value)) this.fail(value, key, "an array");
    this.enterItems(value.length, key);
    return value;
  }

  enterSet(value: unknown, key: Key): ReadonlySet<unknown> {
    if (!isSet(value)) this.fail(value, key, "a Set");
    this.enterItems(value.size, key);
    return value;
  }

  enterMap(value: unknown, key: Key): ReadonlyMap<unknown, unknown> {
    if (!isMap(value)) this.fail(value, key, "a Map");
    this.enterItems(value.size, key);
    return value;
  }

  /** For an object used as a map. Returns its keys, less those whose value is `undefined`. */
  enterEntries(value: unknown, key: Key): string[] {
    if (!isObject(value)) this.fail(value, key, "an object");
    let names = Object.keys(value);
    if (hasUndefined(value)) names = names.filter((name) => value[name] !== undefined);
    this.enterItems(names.length, key);
    return names;
  }

  enterItems(count: number, key: Key): void {
    if ((this.#items += count) > this.limits.maxItems) throw tooManyItems(this.limits, this.#items);
    this.enter(key);
    if (count > 0) this.putInt(count);
  }

  leaveItems(): void {
    this.putByte(0);
    this.#depth--;
  }

  enter(key: Key): void {
    if (this.#depth >= this.limits.maxDepth) {
      const { message } = tooDeep(this.limits);
      const path = describePath(this.#pathTo(key));
      throw new LimitError(`${path}: ${message}; does the value contain itself?`);
    }
    this.#path[this.#depth++] = key;
  }

  leave(): void {
    this.#depth--;
  }

  #pathTo(key: Key): Key[] {
    return [...this.#path.slice(0, this.#depth), key];
  }
}

/** Within `for…in`, V8 reads each property by its offset. `Object.values` is several times slower. */
function hasUndefined(object: Properties): boolean {
  for (const name in object) if (object[name] === undefined) return true;
  return false;
}
