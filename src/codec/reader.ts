import { describeChoices, describeValue, type Key } from "./describe.js";
import { DecodeError } from "./errors.js";
import { HeapMeter } from "./heap-meter.js";
import * as heap from "./heap-sizes.js";
import { itemBudget, MAX_DATE_MILLIS, tooDeep, tooManyItems } from "./limits.js";
import { MIN_REPEATING_ITEMS, shareStrings } from "./repeated-strings.js";
import { decodeKey, decodeText, takeShort } from "./text.js";

const NO_BYTES = new Uint8Array(0);

/** Numbers are assembled here, because a DataView of each input would cost more than decoding it. */
const scratch = new DataView(new ArrayBuffer(8));
const doubles = new Float64Array([1]);
const words = new Int32Array(doubles.buffer);
const longs = new BigInt64Array(doubles.buffer);
const LOW = words[0] === 0 ? 0 : 1;

/** From this many items on, a DataView of the input pays for itself. */
const MIN_VIEW_ITEMS = 32;
/** V8 keeps shorter arrays on its heap, where they are cheap. */
const MIN_SLAB_VALUE = 65;
const SLAB_BYTES = 4096;
/** A long list looks at the real heap once in 1,024 items. */
const HEAP_CHECK_MASK = 1023;

/** Reads Avro's binary encoding. Every read checks its bounds. No result shares an input that is lent. */
export class Reader extends HeapMeter {
  /** @internal */
  input: Uint8Array = NO_BYTES;
  /** @internal */
  position = 0;
  /** @internal */
  end = 0;
  /** @internal */
  ownsInput = false;
  /**
   * The quick way to a string, which may decline.
   * @internal
   */
  takeString: (reader: Reader) => string | undefined = takeShort;
  #depth = 0;
  #items = 0;
  #maxItems = 0;
  /** Whether the last block that was started is the first of its list. */
  #isFirstBlock = false;
  #view: DataView | undefined = undefined;
  /** A copy of the input from `#slabStart` to `#slabEnd`. */
  #slab: ArrayBufferLike | undefined = undefined;
  #slabStart = 0;
  #slabEnd = 0;

  /**
   * Starts on a new value, whatever became of the last.
   * @param ownsInput It holds no other message and will not change, so large `bytes` need no copy.
   * @internal
   */
  open(input: Uint8Array, start: number, end: number, ownsInput = false): this {
    this.input = input;
    this.position = start;
    this.end = end;
    this.#depth = 0;
    this.#items = 0;
    this.#maxItems = itemBudget(this.limits, end - start);
    this.ownsInput = ownsInput;
    this.#view = undefined;
    this.takeString = takeShort;
    this.#slabEnd = 0;
    this.resetMeter();
    return this;
  }

  /**
   * Checks that the value took all of the input.
   * @internal
   */
  finish(): void {
    const left = this.end - this.position;
    if (left !== 0) this.fail(`${left} ${left === 1 ? "byte is" : "bytes are"} left over`);
    this.expect(0);
  }

  /**
   * Lets go of the input, so that an idle reader keeps no memory alive.
   * @internal
   */
  close(): void {
    this.input = NO_BYTES;
    this.position = this.end = 0;
    this.#view = this.#slab = undefined;
    this.takeString = takeShort;
  }

  fail(problem: string, key: Key = ""): never {
    throw new DecodeError(`invalid Avro data: ${problem}`, [key]);
  }

  boolean(): boolean {
    const byte = this.#byte();
    if (byte > 1) this.fail(`${byte} is not a boolean`);
    return byte === 1;
  }

  int(): number {
    const byte = this.#byte();
    return byte < 0x80 ? (byte >> 1) ^ -(byte & 1) : this.#wideInt(byte);
  }

  /** A long as a number. One beyond 2^53 fails, rather than be rounded. */
  safeLong(key?: Key): number {
    let byte = this.#byte();
    const sign = byte & 1;
    // The sign bit stays out of the sum, which is therefore exact up to 2^53.
    let magnitude = (byte & 0x7f) >> 1;
    for (let scale = 64; byte >= 0x80; scale *= 128) {
      if (scale > 2 ** 62) this.fail("a long takes more than 10 bytes");
      byte = this.#byte();
      magnitude += (byte & 0x7f) * scale;
    }
    if (magnitude + sign > Number.MAX_SAFE_INTEGER) {
      this.fail("a long is beyond 2^53, where a number is not exact", key);
    }
    if (magnitude >= 2 ** 31) this.allocate(heap.BOXED_NUMBER);
    return sign === 1 ? -magnitude - 1 : magnitude;
  }

  /** Works on 32-bit halves, as every step of bigint arithmetic allocates. */
  long(): bigint {
    const { input, end } = this;
    let at = this.position;
    let low = 0;
    let high = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (at >= end) this.fail("it ends too soon");
      byte = input[at++]!;
      if (shift === 63 && byte > 1) this.fail("a long takes more than 64 bits");
      const bits = byte & 0x7f;
      if (shift < 32) low |= bits << shift;
      if (shift === 28) high = bits >> 4;
      else if (shift > 28) high |= bits << (shift - 32);
    }
    this.position = at;
    const sign = -(low & 1);
    words[LOW] = ((low >>> 1) | (high << 31)) ^ sign;
    words[LOW ^ 1] = (high >>> 1) ^ sign;
    this.decodedBytes += heap.BIGINT;
    return longs[0]!;
  }

  timestamp(key?: Key): Date {
    const millis = this.safeLong(key);
    if (Math.abs(millis) > MAX_DATE_MILLIS) this.fail(`a Date cannot hold ${millis} ms`, key);
    this.allocate(heap.DATE);
    return new Date(millis);
  }

  float(): number {
    scratch.setInt32(0, wordAt(this.input, this.advance(4)), true);
    return scratch.getFloat32(0, true);
  }

  double(): number {
    const { input, position: at } = this;
    if ((this.position = at + 8) > this.end) this.fail("it ends too soon");
    if (this.#view !== undefined) return this.#view.getFloat64(at, true);
    words[LOW] = wordAt(input, at);
    words[LOW ^ 1] = wordAt(input, at + 4);
    return doubles[0]!;
  }

  string(): string {
    return this.takeString(this) ?? this.anyString();
  }

  mapKey(): string {
    const length = this.length();
    const start = this.advance(length);
    return decodeKey(this.input, start, length, this) ?? this.fail("a string is not UTF-8");
  }

  bytes(): Uint8Array {
    return this.fixed(this.length());
  }

  fixed(size: number): Uint8Array {
    const start = this.advance(size);
    const isAmongMany = this.#view !== undefined && size >= MIN_SLAB_VALUE;
    if (isAmongMany && size <= SLAB_BYTES / 4) return this.#fromSlab(start, size);
    // The contents of longer ones lie outside the heap.
    this.allocate(heap.BYTES_VIEW + heap.BYTES_BUFFER + (size < MIN_SLAB_VALUE ? size : 0));
    const { buffer, byteOffset } = this.input;
    const view = new Uint8Array(buffer, byteOffset + start, size);
    // A view keeps its whole buffer alive, so it is worth having only where it is most of it.
    return this.ownsInput && size * 2 > buffer.byteLength ? view : view.slice();
  }

  /** The index of a union's branch, or of an enum's symbol. */
  index(count: number): number {
    const index = this.int();
    if (index < 0 || index >= count) this.fail(`no branch or symbol ${index} among ${count}`);
    return index;
  }

  symbol<T>(symbols: readonly T[]): T {
    return symbols[this.index(symbols.length)]!;
  }

  /** Checks a value of a literal type. */
  oneOf<T>(value: unknown, choices: readonly T[]): T {
    if (!choices.includes(value as T)) {
      this.fail(`expected ${describeChoices(choices)}, got ${describeValue(value)}`);
    }
    return value as T;
  }

  /** A value that takes no bytes. */
  constant<T>(value: T): T {
    if (typeof value === "object" && value !== null) {
      this.allocate(Array.isArray(value) ? heap.EMPTY_ARRAY : heap.EMPTY_OBJECT);
    }
    return value;
  }

  /**
   * For arrays and maps: `for (let n = firstItem(); n > 0; n = nextItem(n))` visits each item.
   * @param itemBytes The least heap that an item takes, by which a long list is refused at once.
   */
  firstItem(itemBytes = 0): number {
    const count = this.#startBlock();
    // Byte arrays that share a slab take less, but by no more than twice their length.
    if (count >= MIN_VIEW_ITEMS)
      this.expect(count * (itemBytes + heap.SLOT) - 2 * (this.end - this.position));
    this.#isFirstBlock = count > 0;
    this.allocate(count > 0 ? heap.ARRAY + count * heap.SLOT : heap.EMPTY_ARRAY);
    return count;
  }

  nextItem(left: number): number {
    return (left & HEAP_CHECK_MASK) > 1 ? left - 1 : this.#nextItemSlowly(left);
  }

  #nextItemSlowly(left: number): number {
    this.allocate(0);
    if (left > 1) {
      if (left & 1) this.checkHeap();
      return left - 1;
    }
    const count = this.#startBlock();
    if (count > 0) {
      this.allocate(count * heap.GROWN_SLOT + (this.#isFirstBlock ? heap.SPARE_SLOTS : 0));
    }
    this.#isFirstBlock = false;
    return count;
  }

  #startBlock(): number {
    // Most counts are one byte, and every list ends in a zero.
    const isShort = this.position < this.end && this.input[this.position]! < 0x80;
    let count = isShort ? this.int() : this.safeLong();
    if (count < 0) {
      count = -count;
      this.safeLong(); // the block's size in bytes, which only helps to skip it
    }
    this.countItems(count);
    if (count >= MIN_VIEW_ITEMS)
      this.#view ??= new DataView(this.input.buffer, this.input.byteOffset);
    if (count >= MIN_REPEATING_ITEMS && this.takeString === takeShort)
      this.takeString = shareStrings(this.#view!);
    return count;
  }

  /** @internal */
  countItems(count: number): void {
    if ((this.#items += count) > this.#maxItems) throw tooManyItems(this.limits, this.#items);
  }

  /** Starts a record that can contain itself. Other types cannot nest without bound. */
  enter(): void {
    if (++this.#depth > this.limits.maxDepth) throw tooDeep(this.limits);
    // So that the heap is checked in a tree without lists, whichever release generated its code.
    this.allocate(1);
  }

  leave<T>(value: T): T {
    this.#depth--;
    return value;
  }

  /**
   * The length before a string or bytes.
   * @internal
   */
  length(): number {
    const length = this.int();
    if (length < 0) this.fail("a length is negative");
    return length;
  }

  /**
   * Steps over bytes, and returns where they start.
   * @internal
   */
  advance(count: number): number {
    const start = this.position;
    if (count > this.end - start) this.fail("it ends too soon");
    this.position = start + count;
    return start;
  }

  /** Memory of its own costs each value 500 ns, so neighbours in a long list share a small copy. */
  #fromSlab(start: number, size: number): Uint8Array {
    if (start + size > this.#slabEnd) {
      const { buffer, byteOffset } = this.input;
      this.#slabStart = start;
      this.#slabEnd = Math.min(start + SLAB_BYTES, this.end);
      this.#slab = new Uint8Array(buffer, byteOffset + start, this.#slabEnd - start).slice().buffer;
    }
    this.allocate(heap.BYTES_VIEW);
    return new Uint8Array(this.#slab!, start - this.#slabStart, size);
  }

  /** @internal */
  anyString(): string {
    const length = this.length();
    const start = this.advance(length);
    // Half is the least that it can take. Counting that first spares the heap a string that is refused.
    const least = length >> 1;
    this.allocate(least);
    const text = decodeText(this.input, start, length) ?? this.fail("a string is not UTF-8");
    this.allocate(heap.stringSize(text, length) - least);
    return text;
  }

  #byte(): number {
    if (this.position >= this.end) this.fail("it ends too soon");
    return this.input[this.position++]!;
  }

  #wideInt(first: number): number {
    const { input, end } = this;
    let at = this.position;
    let zigzag = first & 0x7f;
    for (let shift = 7, byte = first; byte >= 0x80; shift += 7) {
      if (at >= end) this.fail("it ends too soon");
      byte = input[at++]!;
      if (shift === 28 && byte > 0x0f) this.fail("an int takes more than 32 bits");
      zigzag |= (byte & 0x7f) << shift;
    }
    this.position = at;
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }
}

/** Little-endian. */
export function wordAt(bytes: Uint8Array, at: number): number {
  return bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24);
}
