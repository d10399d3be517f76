/** Finds out from JSON text what parsing it would make. Text that is no JSON gives any result. */
import * as heap from "./heap-sizes.js";

export interface JsonSize {
  depth: number;
  items: number;
  /** Of heap. */
  bytes: number;
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const POINT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const LOWER_E = 0x65;
const UPPER_E = 0x45;
const LOWER_U = 0x75;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** `JSON.parse` shares strings up to this length. */
const MAX_SHARED_STRING = 10;
const MAX_SMALL_DIGITS = 9;

/** Hashes of recent short strings and runs of keys, which cost nothing when they come again. */
const seen = new Int32Array(4096);
/** So that a peer cannot choose keys that pass for known ones. */
const SEED = (Math.random() * 2 ** 31) | 1;

/** An array or an object that is open. */
interface Level {
  readonly outer: Level | undefined;
  readonly start: number;
  keys: number;
  integerKeys: number;
  /** A hash of the keys so far, which stands for V8's hidden class. */
  shape: number;
  /** What the hidden classes that are new take. */
  classBytes: number;
  /** Numbers that are no small integers. */
  doubles: number;
  hasOnlyNumbers: boolean;
}

/** Stops as soon as the depth passes `maxDepth`. */
export function measureJson(text: string, maxDepth: number): JsonSize {
  const size = { depth: 0, items: 0, bytes: 0 };
  let level = open(undefined, 0);
  let depth = 0;
  for (let at = 0; at < text.length && depth <= maxDepth; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = measureString(text, at + 1, level, size);
    else if (code === COMMA) size.items++;
    else if (code >= ZERO && code <= NINE) at = measureNumber(text, at, level);
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      size.items++;
      size.depth = Math.max(size.depth, ++depth);
      level.hasOnlyNumbers = false;
      level = open(level, at);
    } else if ((code === CLOSE_ARRAY || code === CLOSE_OBJECT) && level.outer) {
      size.bytes += code === CLOSE_ARRAY ? arraySize(level, at) : objectSize(level);
      level = level.outer;
      depth--;
    } else if (code > CLOSE_ARRAY) level.hasOnlyNumbers = false;
  }
  size.bytes += size.items * heap.SLOT;
  return size;
}

function open(outer: Level | undefined, start: number): Level {
  return {
    outer,
    start,
    keys: 0,
    integerKeys: 0,
    shape: SEED,
    classBytes: 0,
    doubles: 0,
    hasOnlyNumbers: true,
  };
}

function arraySize({ start, doubles, hasOnlyNumbers }: Level, end: number): number {
  if (end === start + 1) return heap.EMPTY_ARRAY - heap.SLOT;
  return heap.ARRAY + (hasOnlyNumbers ? 0 : doubles * heap.BOXED_NUMBER);
}

function objectSize({ keys, integerKeys, classBytes, doubles }: Level): number {
  const own = keys > 0 ? heap.OBJECT : heap.EMPTY_OBJECT - heap.SLOT;
  const names =
    keys < heap.MIN_DICTIONARY_FIELDS ? classBytes : heap.dictionarySize(keys) - keys * heap.SLOT;
  const integers = integerKeys > 0 ? heap.dictionarySize(integerKeys) - integerKeys * heap.SLOT : 0;
  return own + names + integers + doubles * heap.BOXED_NUMBER;
}

/** Returns the place of the closing quote. */
function measureString(text: string, start: number, level: Level, size: JsonSize): number {
  let hash = SEED;
  let bits = 0;
  let end = start;
  for (; end < text.length; end++) {
    let code = text.charCodeAt(end);
    if (code === QUOTE) break;
    // `\u` may stand for a wide character.
    if (code === BACKSLASH && (code = text.charCodeAt(++end)) === LOWER_U) bits |= 0x100;
    bits |= code;
    hash = mix(hash, code);
  }
  const length = end - start;
  const bytes = heap.oneByteStringSize(bits > 0xff ? 2 * length : length);
  level.hasOnlyNumbers = false;
  if (!isKey(text, end)) {
    if (length > MAX_SHARED_STRING || isNew(hash)) size.bytes += bytes;
  } else if (text.charCodeAt(start) <= NINE && /^\d{1,9}$/.test(text.slice(start, end))) {
    level.integerKeys++;
  } else {
    if (isNew((level.shape = mix(level.shape, hash)))) {
      // The first new class has its own copy of the list of keys.
      level.classBytes += heap.HIDDEN_CLASS + (level.classBytes ? 0 : level.keys * heap.CLASS_KEY);
      if (isNew(hash)) size.bytes += bytes;
    }
    level.keys++;
  }
  return end;
}

function isKey(text: string, end: number): boolean {
  let at = end + 1;
  while (at < text.length && text.charCodeAt(at) <= 32) at++;
  return at < text.length && text.charCodeAt(at) === COLON;
}

/** Returns the place of its last character, or of the `e` before a signed exponent. */
function measureNumber(text: string, start: number, level: Level): number {
  let isSmall = text.charCodeAt(start) !== ZERO || text[start - 1] !== "-";
  let end = start + 1;
  for (; end < text.length; end++) {
    const code = text.charCodeAt(end);
    if (code === POINT || code === LOWER_E || code === UPPER_E) isSmall = false;
    else if (code < ZERO || code > NINE) break;
  }
  if (!isSmall || end - start > MAX_SMALL_DIGITS) level.doubles++;
  return end - 1;
}

function mix(hash: number, code: number): number {
  const product = Math.imul(hash ^ code, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function isNew(hash: number): boolean {
  const slot = hash & (seen.length - 1);
  if (seen[slot] === hash) return false;
  seen[slot] = hash;
  return true;
}
