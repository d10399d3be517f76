/** Turns UTF-8 into strings. A call into the engine costs about 100 ns, which short text avoids. */
import type { HeapMeter } from "./heap-meter.js";
import { stringSize } from "./heap-sizes.js";

const STRICT = { fatal: true, ignoreBOM: true };
const decoder = new TextDecoder("utf-8", STRICT);
/** Once it has streamed, Node's decoder uses ICU: twice as fast beyond ASCII, and slower on it. */
let wideDecoder: typeof decoder | undefined;
const { fromCharCode: text } = String;
const REPLACEMENT = "\ufffd";

/** Enough for a UUID. */
const MAX_SHORT = 36;
const MAX_MEDIUM = 40;
const MIN_WIDE = 128;

/** An array for each length, to pass as arguments. */
const codeLists = Array.from({ length: MAX_MEDIUM + 1 }, (_, length) =>
  Array.from({ length }, () => 0),
);

/** Recent keys of maps, all ASCII, by a hash of their bytes. */
const knownKeys = Array.from({ length: 1024 }, () => "");

/** `undefined` if the bytes are not UTF-8. */
export function decodeText(bytes: Uint8Array, start: number, length: number): string | undefined {
  return decodeMedium(bytes, start, length) ?? decodeAny(bytes, start, length);
}

/** Storing under a new string costs a search of the engine's names, which a known one is spared. */
export function decodeKey(
  bytes: Uint8Array,
  start: number,
  length: number,
  meter: HeapMeter,
): string | undefined {
  if (length === 1 && bytes[start]! < 0x80) return text(bytes[start]!);
  if (length < 2 || length > MAX_MEDIUM)
    return counted(decodeText(bytes, start, length), length, meter);
  const last = start + length - 1;
  const ends = bytes[start]! * 31 + bytes[last - 1]! * 10 + bytes[last]!;
  const slot = (ends + bytes[start + (length >> 1)]! * 101 + length * 211) & (knownKeys.length - 1);
  const known = knownKeys[slot]!;
  if (known.length === length && isAsciiOf(known, bytes, start)) return known;
  const key = decodeText(bytes, start, length);
  if (key?.length === length) knownKeys[slot] = key;
  return counted(key, length, meter);
}

function counted(key: string | undefined, length: number, meter: HeapMeter): string | undefined {
  if (key !== undefined) meter.allocate(stringSize(key, length));
  return key;
}

function isAsciiOf(text: string, bytes: Uint8Array, start: number): boolean {
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) !== bytes[start + at]) return false;
  }
  return true;
}

function decodeAny(bytes: Uint8Array, start: number, length: number): string | undefined {
  const isWide = length >= MIN_WIDE && !looksAscii(bytes, start, length);
  try {
    if (!isWide && isNodeBuffer(bytes)) {
      // A third faster than a decoder, as it needs no view. It marks faults instead of throwing.
      const lenient = bytes.toString(undefined, start, start + length);
      if (!lenient.includes(REPLACEMENT)) return lenient;
    }
    // Not `subarray`, which is several times slower on a Node Buffer.
    const view = new Uint8Array(bytes.buffer, bytes.byteOffset + start, length);
    return (isWide ? (wideDecoder ??= createWideDecoder()) : decoder).decode(view);
  } catch {
    return undefined;
  }
}

/** Without naming the global, for which a bundler would add a polyfill. */
function isNodeBuffer(bytes: Uint8Array): bytes is Buffer {
  return "readUInt8" in bytes;
}

function createWideDecoder(): typeof decoder {
  const wide = new TextDecoder("utf-8", STRICT);
  wide.decode(undefined, { stream: true });
  return wide;
}

/** A guess from a sample, on which only the speed depends. */
function looksAscii(bytes: Uint8Array, start: number, length: number): boolean {
  const step = length >> 2;
  let bits = 0;
  for (let at = start; at < start + length; at += step) bits |= bytes[at]!;
  return bits < 0x80;
}

/** Takes characters of one and two bytes, which cover the alphabets of Europe and the Near East. */
function decodeMedium(bytes: Uint8Array, start: number, length: number): string | undefined {
  if (length > MAX_MEDIUM) return undefined;
  const codes = codeLists[length]!;
  const end = start + length;
  let count = 0;
  for (let at = start; at < end; at++) {
    let code = bytes[at]!;
    if (code >= 0x80) {
      const next = ++at < end ? bytes[at]! : 0;
      if (code < 0xc2 || code > 0xdf || (next & 0xc0) !== 0x80) return undefined;
      code = ((code & 0x1f) << 6) | (next & 0x3f);
    }
    codes[count++] = code;
  }
  const exact = codeLists[count]!;
  if (count < length) for (let at = 0; at < count; at++) exact[at] = codes[at]!;
  return text(...exact);
}

/** What `takeShort` needs of a `Reader`. */
export interface Cursor {
  readonly input: Uint8Array;
  readonly end: number;
  position: number;
  decodedBytes: number;
}

/**
 * Takes a string off the reader if it is short and ASCII, as most are. One call with the exact
 * argument count makes it in one allocation. With all of this in one function, which V8 finds too
 * long to inline, records decode a sixth faster.
 */
// prettier-ignore
export function takeShort(reader: Cursor): string | undefined {
  const { input: bytes, position } = reader;
  const at = position + 1;
  const length = bytes[position]! >> 1;
  if (bytes[position]! & 1 || length > MAX_SHORT || at + length > reader.end) return undefined;
  reader.position = at + length;
  if (length === 0) return "";
  const size = length > 1 ? (length + 23) & ~7 : 0; // `oneByteStringSize`, without the call
  reader.decodedBytes += size;
  ascii: {
    const a = bytes[at + 0]!; if (a > 127) break ascii; if (length === 1) return text(a);
    const b = bytes[at + 1]!; if (b > 127) break ascii; if (length === 2) return text(a, b);
    const c = bytes[at + 2]!; if (c > 127) break ascii; if (length === 3) return text(a, b, c);
    const d = bytes[at + 3]!; if (d > 127) break ascii; if (length === 4) return text(a, b, c, d);
    const e = bytes[at + 4]!; if (e > 127) break ascii; if (length === 5) return text(a, b, c, d, e);
    const f = bytes[at + 5]!; if (f > 127) break ascii; if (length === 6) return text(a, b, c, d, e, f);
    const g = bytes[at + 6]!; if (g > 127) break ascii; if (length === 7) return text(a, b, c, d, e, f, g);
    const h = bytes[at + 7]!; if (h > 127) break ascii; if (length === 8) return text(a, b, c, d, e, f, g, h);
    const i = bytes[at + 8]!; if (i > 127) break ascii; if (length === 9) return text(a, b, c, d, e, f, g, h, i);
    const j = bytes[at + 9]!; if (j > 127) break ascii; if (length === 10) return text(a, b, c, d, e, f, g, h, i, j);
    const k = bytes[at + 10]!; if (k > 127) break ascii; if (length === 11) return text(a, b, c, d, e, f, g, h, i, j, k);
    const l = bytes[at + 11]!; if (l > 127) break ascii; if (length === 12) return text(a, b, c, d, e, f, g, h, i, j, k, l);
    const m = bytes[at + 12]!; if (m > 127) break ascii; if (length === 13) return text(a, b, c, d, e, f, g, h, i, j, k, l, m);
    const n = bytes[at + 13]!; if (n > 127) break ascii; if (length === 14) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
    const o = bytes[at + 14]!; if (o > 127) break ascii; if (length === 15) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o);
    const p = bytes[at + 15]!; if (p > 127) break ascii; if (length === 16) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);
    const q = bytes[at + 16]!; if (q > 127) break ascii; if (length === 17) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q);
    const r = bytes[at + 17]!; if (r > 127) break ascii; if (length === 18) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    const s = bytes[at + 18]!; if (s > 127) break ascii; if (length === 19) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s);
    const t = bytes[at + 19]!; if (t > 127) break ascii; if (length === 20) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t);
    const u = bytes[at + 20]!; if (u > 127) break ascii; if (length === 21) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u);
    const v = bytes[at + 21]!; if (v > 127) break ascii; if (length === 22) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v);
    const w = bytes[at + 22]!; if (w > 127) break ascii; if (length === 23) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w);
    const x = bytes[at + 23]!; if (x > 127) break ascii; if (length === 24) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x);
    const y = bytes[at + 24]!; if (y > 127) break ascii; if (length === 25) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y);
    const z = bytes[at + 25]!; if (z > 127) break ascii; if (length === 26) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z);
    const A = bytes[at + 26]!; if (A > 127) break ascii; if (length === 27) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A);
    const B = bytes[at + 27]!; if (B > 127) break ascii; if (length === 28) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B);
    const C = bytes[at + 28]!; if (C > 127) break ascii; if (length === 29) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C);
    const D = bytes[at + 29]!; if (D > 127) break ascii; if (length === 30) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D);
    const E = bytes[at + 30]!; if (E > 127) break ascii; if (length === 31) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E);
    const F = bytes[at + 31]!; if (F > 127) break ascii; if (length === 32) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E, F);
    const G = bytes[at + 32]!; if (G > 127) break ascii; if (length === 33) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E, F, G);
    const H = bytes[at + 33]!; if (H > 127) break ascii; if (length === 34) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E, F, G, H);
    const I = bytes[at + 34]!; if (I > 127) break ascii; if (length === 35) return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E, F, G, H, I);
    const J = bytes[at + 35]!; if (J > 127) break ascii; return text(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E, F, G, H, I, J);
  }
  reader.position = position;
  reader.decodedBytes -= size;
  return undefined;
}
