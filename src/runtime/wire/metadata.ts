/** Avro's `map<bytes>`, which starts every call and reply. Our values are always UTF-8 text. */
import type { Output } from "../../codec/output.js";
import type { Reader } from "../../codec/reader.js";
import { isObject, setEntry } from "../../codec/values.js";

export type Metadata = Readonly<Record<string, string>>;

export const NO_METADATA: Metadata = Object.freeze({});
const MAX_METADATA_ENTRIES = 256;
/** Of a handshake's metadata, which is read before its sender is known. */
export const MAX_CREDENTIAL_BYTES = 64 * 1024;
/** The key of a call's header: one byte long, as every call carries it. */
export const HEADER_KEY = "~";
export const HEADER_BYTE = HEADER_KEY.charCodeAt(0);
const ENTRY_HEAP_BYTES = 128;

// Not fatal: a foreign peer may send binary values, which must not fail its call.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

function isReservedKey(key: string): boolean {
  return key === HEADER_KEY || key.startsWith("rpcgen.");
}

export function withoutReservedKeys(metadata: Metadata): Metadata {
  return Object.fromEntries(Object.entries(metadata).filter(([key]) => !isReservedKey(key)));
}

/** Returns a copy, or throws a `TypeError` that says what is wrong with the user's `name` option. */
export function checkMetadata(metadata: Metadata, name: string): Metadata {
  checkIsRecord(metadata, name);
  const entries = Object.entries(metadata).filter(([, value]) => value !== undefined);
  for (const [key, value] of entries) {
    if (isReservedKey(key)) throw new TypeError(`${name}: the key "${key}" is reserved`);
    if (typeof value !== "string") throw new TypeError(`${name}: "${key}" is not a string`);
  }
  if (entries.length > MAX_METADATA_ENTRIES / 2) {
    throw new TypeError(`${name}: more than ${MAX_METADATA_ENTRIES / 2} entries`);
  }
  if (name === "credentials" && byteLength(entries.join()) > MAX_CREDENTIAL_BYTES) {
    throw new TypeError(`credentials: more than ${MAX_CREDENTIAL_BYTES} bytes`);
  }
  return Object.fromEntries(entries);
}

/** Spreading a `Map`, `Headers`, a promise or a string would send nothing, or nonsense. */
export function checkIsRecord(value: unknown, name: string): void {
  if (isObject(value) && !(Symbol.iterator in value)) return;
  throw new TypeError(`${name} must be an object of strings`);
}

function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** One block of a map, without the zero that ends the map. */
export function writeMetadataBlock(output: Output, metadata: Metadata): void {
  const entries = Object.entries(metadata);
  if (entries.length > 0) output.putInt(entries.length);
  for (const [key, value] of entries) {
    output.putString(key);
    output.putString(value);
  }
}

export function writeMetadata(output: Output, metadata: Metadata): void {
  writeMetadataBlock(output, metadata);
  output.putByte(0);
}

/** Leaves out the call's header. */
export function readMetadata(reader: Reader): Metadata {
  if (reader.input[reader.position] !== 0) return readEntries(reader);
  reader.advance(1);
  return NO_METADATA;
}

/** Apart from the test for an empty map, so that V8 inlines that. */
function readEntries(reader: Reader): Metadata {
  const metadata: Record<string, string> = {};
  for (let left = reader.firstItem(), count = 1; left > 0; left = reader.nextItem(left), count++) {
    checkEntryCount(reader, count);
    const key = reader.string();
    if (key === HEADER_KEY) reader.advance(reader.length());
    else setEntry(metadata, key, decoder.decode(reader.bytes()));
  }
  return metadata;
}

/**
 * Steps over a map without decoding it, and returns the most heap that its entries could take.
 * @param readHeader Takes the value under `HEADER_KEY` off the reader.
 */
export function skipMetadata(reader: Reader, readHeader?: (reader: Reader) => void): number {
  let heapBytes = 0;
  for (let left = reader.firstItem(), count = 1; left > 0; left = reader.nextItem(left), count++) {
    checkEntryCount(reader, count);
    const start = reader.advance(reader.length());
    const isHeader = reader.position === start + 1 && reader.input[start] === HEADER_BYTE;
    if (isHeader && readHeader !== undefined) readHeader(reader);
    else {
      reader.advance(reader.length());
      heapBytes += ENTRY_HEAP_BYTES + 2 * (reader.position - start);
    }
  }
  return heapBytes;
}

function checkEntryCount(reader: Reader, count: number): void {
  if (count > MAX_METADATA_ENTRIES) reader.fail(`over ${MAX_METADATA_ENTRIES} metadata entries`);
}
