/** `Float32Array` and `Float64Array`, whose bytes are those of an Avro array's items. */
import { classTag, type Key } from "./describe.js";
import { BYTES_BUFFER, BYTES_VIEW } from "./heap-sizes.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

type FloatsClass = Float32ArrayConstructor | Float64ArrayConstructor;

const IS_BIG_ENDIAN = /* @__PURE__ */ (() => new Uint8Array(Uint16Array.of(1).buffer)[0] === 0)();

export function writeFloats(writer: Writer, value: unknown, key: Key, type: FloatsClass): void {
  const isOfType = value instanceof type || classTag(value) === type.name;
  if (!isOfType) writer.fail(value, key, `a ${type.name}`);
  const { buffer, byteOffset, byteLength, length } = value as Float32Array;
  writer.enterItems(length, key);
  const start = writer.position;
  writer.putRaw(new Uint8Array(buffer, byteOffset, byteLength));
  if (IS_BIG_ENDIAN) swap(writer.buffer.subarray(start, writer.position), type);
  writer.leaveItems();
}

export function readFloats(reader: Reader, type: FloatsClass): unknown {
  // Other writers may split an array into blocks. This has the start and the end of each.
  const bounds: number[] = [];
  let size = 0;
  for (let count = reader.firstItem(); count > 0; count = reader.nextItem(1)) {
    const length = count * type.BYTES_PER_ELEMENT;
    bounds.push(reader.advance(length), reader.position);
    size += length;
  }
  reader.allocate(BYTES_VIEW + BYTES_BUFFER);
  const bytes = new Uint8Array(size);
  const { buffer, byteOffset } = reader.input;
  for (let index = 0, filled = 0; index < bounds.length; index += 2) {
    const length = bounds[index + 1]! - bounds[index]!;
    bytes.set(new Uint8Array(buffer, byteOffset + bounds[index]!, length), filled);
    filled += length;
  }
  if (IS_BIG_ENDIAN) swap(bytes, type);
  return new type(bytes.buffer);
}

function swap(bytes: Uint8Array, { BYTES_PER_ELEMENT: size }: FloatsClass): void {
  for (let at = 0; at < bytes.length; at += size) bytes.subarray(at, at + size).reverse();
}
