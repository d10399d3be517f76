/** Avro's `map<bytes>`, which starts every call and reply. Our values are always UTF-8 text. */
import type { Output } from "./output.js";
import type { Reader } from "./reader.js";
import { decodeText, takeShort } from "./text.js";
import { setEntry } from "./values.js";

export type Metadata = Readonly<Record<string, string>>;

export const NO_METADATA: Metadata = Object.freeze({});
export const MAX_METADATA_ENTRIES = 256;
/** The key of a call's header: one byte long, as every call carries it. */
export const HEADER_KEY = "~";
const HEADER_BYTE = HEADER_KEY.charCodeAt(0);
const ENTRY_HEAP_BYTES = 128;

// Not fatal: a foreign peer may send binary values, which must not fail its call.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function isReservedKey(key: string): boolean {
  return key === HEADER_KEY || key.startsWith("rpcgen.");
}

/** Gives the object itself if it has no reserved keys. */
export function withoutReservedKeys(metadata: Metadata): Metadata {
  if (!Object.keys(metadata).some(isReservedKey)) return metadata;
  return Object.fromEntries(Object.entries(metadata).filter(([key]) => !isReservedKey(key)));
}

/** One block of a map, without the zero that ends the map. */
export function writeMetadataBlock(output: Output, metadata: Metadata): void {
  const keys = Object.keys(metadata);
  if (keys.length > 0) output.putInt(keys.length);
  for (const key of keys) {
    output.putString(key);
    output.putString(metadata[key]!);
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
    const key = reader.mapKey();
    if (key === HEADER_KEY) reader.advance(reader.length());
    else setEntry(metadata, key, takeShort(reader) ?? readLeniently(reader));
  }
  return metadata;
}

function readLeniently(reader: Reader): string {
  const length = reader.length();
  const start = reader.advance(length);
  const { input } = reader;
  return decodeText(input, start, length) ?? decoder.decode(input.subarray(start, start + length));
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
