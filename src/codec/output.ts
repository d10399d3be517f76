import { defaultLimits, tooLarge, type Limits } from "./limits.js";
import { takeBuffer } from "./spare-buffer.js";

const INITIAL_BYTES = 1024;
const MAX_VARINT_BYTES = 10;
/** Above this, one call into the engine beats a loop over the characters. */
const MAX_SHORT_TEXT = 40;

const encoder = new TextEncoder();
const longs = new BigInt64Array([1n]);
const words = new Int32Array(longs.buffer);
const LOW = words[0] === 1 ? 0 : 1;

/** A growing buffer that takes Avro's binary encoding, unchecked. `Writer` adds the checks. */
export class Output {
  /** @internal */
  buffer = new Uint8Array(INITIAL_BYTES);
  /** @internal */
  view = new DataView(this.buffer.buffer);
  /** @internal */
  position = 0;
  /**
   * Where the current message starts. Earlier bytes do not count against its limit.
   * @internal
   */
  start = 0;
  /** @internal */
  limits: Limits = defaultLimits;

  /**
   * Makes room and returns the position. It may replace `buffer` and `view`.
   * @internal
   */
  reserve(count: number): number {
    if (this.position + count > this.buffer.length) this.#grow(count);
    return this.position;
  }

  /**
   * Refuses early what cannot fit, before memory is taken for it.
   * @internal
   */
  checkSize(extra: number): void {
    const size = this.position - this.start + extra;
    if (size > this.limits.maxMessageBytes) throw tooLarge(this.limits);
  }

  /** @internal */
  putByte(byte: number): void {
    const at = this.reserve(1);
    this.buffer[at] = byte;
    this.position = at + 1;
  }

  /** @internal */
  putInt(value: number): void {
    const at = this.reserve(MAX_VARINT_BYTES);
    this.position = putVarint(this.buffer, at, (value << 1) ^ (value >> 31));
  }

  /** @internal */
  putSafeLong(value: number): void {
    this.#putHalves(value | 0, Math.floor(value / 2 ** 32) | 0);
  }

  /** @internal */
  putLong(value: bigint): void {
    longs[0] = value;
    this.#putHalves(words[LOW]!, words[LOW ^ 1]!);
  }

  /** @internal */
  putFloat(value: number): void {
    const at = this.reserve(4);
    this.view.setFloat32(at, value, true);
    this.position = at + 4;
  }

  /** @internal */
  putDouble(value: number): void {
    const at = this.reserve(8);
    this.view.setFloat64(at, value, true);
    this.position = at + 8;
  }

  /**
   * Kept in one piece, which V8 finds too long to inline. A copy of these loops in the code of
   * every record would slow a service of many types, by overflowing the processor's caches.
   * @internal
   */
  putString(text: string): void {
    const { length } = text;
    if (length > MAX_SHORT_TEXT) return this.#putAnyString(text);
    const start = this.reserve(4 + 2 * length) + 1;
    const { buffer, view } = this;
    // Written as ASCII four characters at a time, and written again if it was not.
    let bits = 0;
    let index = 0;
    for (; index + 4 <= length; index += 4) {
      const a = text.charCodeAt(index);
      const b = text.charCodeAt(index + 1);
      const c = text.charCodeAt(index + 2);
      const d = text.charCodeAt(index + 3);
      bits |= a | b | c | d;
      view.setInt32(start + index, a | (b << 8) | (c << 16) | (d << 24), true);
    }
    if (index < length) {
      const a = text.charCodeAt(index);
      const b = index + 1 < length ? text.charCodeAt(index + 1) : 0;
      const c = index + 2 < length ? text.charCodeAt(index + 2) : 0;
      bits |= a | b | c;
      view.setInt32(start + index, a | (b << 8) | (c << 16), true);
    }
    let end = start + length;
    if (bits >= 0x80) {
      if (bits >= 0x800) return this.#putAnyString(text);
      for (index = 0, end = start; index < length; index++) {
        const code = text.charCodeAt(index);
        if (code >= 0x80) buffer[end++] = 0xc0 | (code >> 6);
        buffer[end++] = code >= 0x80 ? 0x80 | (code & 0x3f) : code;
      }
      if (end - start >= 64) return this.#putAnyString(text); // its length takes two bytes
    }
    buffer[start - 1] = (end - start) << 1;
    this.position = end;
  }

  /** @internal */
  putBytes(bytes: Uint8Array): void {
    this.putInt(bytes.length);
    this.putRaw(bytes);
  }

  /** @internal */
  putRaw(bytes: Uint8Array): void {
    this.checkSize(bytes.length);
    const at = this.reserve(bytes.length);
    this.buffer.set(bytes, at);
    this.position = at + bytes.length;
  }

  /** Encodes once, after a gap that fits the length if the text is ASCII, and moves it if not. */
  #putAnyString(text: string): void {
    this.checkSize(text.length);
    const at = this.reserve(MAX_VARINT_BYTES + 3 * text.length);
    const { buffer } = this;
    const guess = at + lengthSize(text.length);
    const room = new Uint8Array(this.view.buffer, guess, 3 * text.length);
    const { written } = encoder.encodeInto(text, room);
    const start = at + lengthSize(written);
    if (start !== guess) buffer.copyWithin(start, guess, guess + written);
    putVarint(buffer, at, written << 1);
    this.position = start + written;
  }

  /** Zigzags in 32-bit halves: doubles would lose bits, and bigints allocate at every step. */
  #putHalves(lowHalf: number, highHalf: number): void {
    const sign = highHalf >> 31;
    let high = ((highHalf << 1) | (lowHalf >>> 31)) ^ sign;
    let low = (lowHalf << 1) ^ sign;
    let at = this.reserve(MAX_VARINT_BYTES);
    const { buffer } = this;
    for (; high !== 0; high >>>= 7) {
      buffer[at++] = low | 0x80;
      low = (low >>> 7) | (high << 25);
    }
    this.position = putVarint(buffer, at, low);
  }

  #grow(count: number): void {
    this.checkSize(0);
    const needed = this.position + count;
    // The margin saves a second copy when a few fields follow one huge value.
    const buffer = takeBuffer(Math.max(2 * this.buffer.length, needed + INITIAL_BYTES));
    buffer.set(this.buffer.subarray(0, this.position));
    this.buffer = buffer;
    this.view = new DataView(buffer.buffer);
  }
}

/** Writes 32 bits as unsigned, and returns the next position. */
function putVarint(buffer: Uint8Array, start: number, bits: number): number {
  let at = start;
  let rest = bits;
  for (; (rest & ~0x7f) !== 0; rest >>>= 7) buffer[at++] = rest | 0x80;
  buffer[at] = rest;
  return at + 1;
}

function lengthSize(length: number): number {
  return length < 64 ? 1 : Math.ceil((33 - Math.clz32(length)) / 7);
}
