/** Fills sets, maps and objects, and counts their tables, which grow in steps. */
import * as heap from "./heap-sizes.js";
import { LimitError } from "./limits.js";
import type { Reader } from "./reader.js";

/** Beyond this, V8 throws. */
const MAX_ENTRIES = 2 ** 24;
/** Beyond this, V8 sorts all of an object's keys for each one that is added. */
const MAX_NAMED_KEYS = 2 ** 23 - 1;

/** An object with more keys becomes a hash table. */
const MAX_FAST_KEYS = 19;
/** V8 keeps integer keys in an array while it is this short, and no key is this far beyond it. */
const MAX_SPARSE_SLOTS = 5000;
const MAX_GAP = 1024;
const INTEGER_KEY = /^(0|[1-9]\d{0,9})$/;

/** The last key in each place that the reader did not know. V8 shares one that comes again. */
const lastKeys = Array.from({ length: MAX_FAST_KEYS + 1 }, () => "");
const MAX_KEPT_KEY = 256;

export function addToSet<T>(reader: Reader, set: Set<T>, item: T): void {
  countEntry(reader, set, item, heap.SET_ENTRY);
  set.add(item);
}

export function addToMap<K, V>(reader: Reader, map: Map<K, V>, key: K, value: V): void {
  countEntry(reader, map, key, heap.MAP_ENTRY);
  map.set(key, value);
}

/** @param pair A tuple of key and value, which is not kept. */
export function addPair(reader: Reader, map: Map<unknown, unknown>, pair: unknown): void {
  const [key, value] = pair as [unknown, unknown];
  reader.decodedBytes -= heap.ARRAY + 2 * heap.SLOT;
  addToMap(reader, map, key, value);
}

function countEntry<K>(
  reader: Reader,
  table: Set<K> | Map<K, unknown>,
  key: K,
  bytes: number,
): void {
  // The list was counted as an array.
  reader.decodedBytes -= heap.SLOT;
  const { size } = table;
  const isFull = size >= 4 && (size & (size - 1)) === 0;
  if (!isFull || table.has(key)) return;
  if (size >= MAX_ENTRIES) throw tooManyEntries(MAX_ENTRIES);
  reader.reallocate(size * bytes, 2 * size * bytes);
}

/** Reads the keys of one map that is decoded as an object. */
export class ObjectKeys {
  readonly #reader: Reader;
  #names = 0;
  /** Of the hash table for names; 0 while the object shares a hidden class with others. */
  #tableBytes = 0;
  #integers: IntegerKeys | undefined = undefined;

  constructor(reader: Reader) {
    this.#reader = reader;
    reader.allocate(heap.EMPTY_OBJECT - heap.EMPTY_ARRAY);
  }

  read(): string {
    const reader = this.#reader;
    const before = reader.decodedBytes;
    const key = reader.mapKey();
    if (key.charCodeAt(0) <= 57 && INTEGER_KEY.test(key) && +key < 2 ** 32 - 1) {
      reader.decodedBytes = before - heap.SLOT;
      (this.#integers ??= new IntegerKeys()).count(reader, +key);
    } else if (++this.#names > MAX_FAST_KEYS || this.#tableBytes > 0) {
      this.#countInTable();
    } else if (reader.decodedBytes > before) {
      if (lastKeys[this.#names] === key) reader.decodedBytes = before;
      else this.#countNew(key);
    }
    return key;
  }

  /** V8 soon stops making hidden classes for objects whose keys all differ. */
  #countNew(key: string): void {
    if (key.length <= MAX_KEPT_KEY) lastKeys[this.#names] = key;
    this.#countInTable();
  }

  #countInTable(): void {
    if (this.#names > MAX_NAMED_KEYS) throw tooManyEntries(MAX_NAMED_KEYS);
    this.#reader.decodedBytes -= heap.SLOT;
    const bytes = heap.dictionarySize(this.#names);
    if (bytes > this.#tableBytes) this.#reader.reallocate(this.#tableBytes, bytes);
    this.#tableBytes = bytes;
  }
}

/** Follows V8's choice between an array and a hash table: the key "1000" alone takes 12 KB. */
class IntegerKeys {
  #count = 0;
  #length = 0;
  #isArray = true;
  #bytes = 0;

  count(reader: Reader, key: number): void {
    const table = heap.dictionarySize(++this.#count);
    this.#length = Math.max(this.#length, key + 1);
    let array = this.#length * heap.SLOT;
    if (!this.#isArray) this.#isArray = array <= 2 * table;
    else if (array <= this.#bytes) return;
    else {
      const gap = (array - this.#bytes) / heap.SLOT;
      array = this.#length * heap.GROWN_SLOT + heap.SPARE_SLOTS;
      this.#isArray = gap <= MAX_GAP && array <= Math.max(MAX_SPARSE_SLOTS * heap.SLOT, 3 * table);
    }
    const bytes = this.#isArray ? array : table;
    if (bytes !== this.#bytes) reader.reallocate(this.#bytes, bytes);
    this.#bytes = bytes;
  }
}

function tooManyEntries(limit: number): LimitError {
  return new LimitError(`more entries in one set or map than JavaScript's limit of ${limit}`);
}
