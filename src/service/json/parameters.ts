/** Reads a call's parameters from JSON text. The handler stage does it, within the call's budgets. */
import type { Read } from "../../codec/codec.js";
import { describeValue } from "../../codec/describe.js";
import { DecodeError } from "../../codec/errors.js";
import type { Form } from "../../codec/json-form/form.js";
import { writeField } from "../../codec/json-form/from-json.js";
import { measureJson } from "../../codec/json-size.js";
import { tooDeep } from "../../codec/limits.js";
import { Reader } from "../../codec/reader.js";
import { isObject, ownProperty } from "../../codec/values.js";
import { acquireWriter, releaseWriter } from "../../codec/writer-pool.js";
import type { Writer } from "../../codec/writer.js";
import { textOf } from "../../runtime/base/errors.js";
import { offerNearest } from "./nearest.js";

/** It drops a byte order mark. */
const decoder = new TextDecoder("utf-8", { fatal: true });
/** Shorter text can neither take much memory nor nest beyond the stack, so it is not measured. */
const MIN_MEASURED_BYTES = 4096;

/** One serves all calls, as the handler stage decodes one at a time. */
const avro = new Reader();

/** @param read The method's own reader, which gets the parameters as Avro. */
export function readingJson(parameters: Form, read: Read<unknown[]>): Read<unknown[]> {
  return (reader) => {
    const json = parse(reader);
    const writer = acquireWriter(reader.limits);
    try {
      writeParameters(writer, parameters, json);
      avro.limits = reader.limits;
      avro.open(writer.buffer, 0, writer.position).budget = reader.budget;
      const args = read(avro);
      reader.decodedBytes = avro.decodedBytes;
      return args;
    } finally {
      avro.close();
      releaseWriter(writer);
    }
  };
}

function parse(reader: Reader): unknown {
  const { input, position, end, limits } = reader;
  const isLong = end - position >= MIN_MEASURED_BYTES;
  if (isLong) reader.allocate(end - position);
  const text = explained("UTF-8", () => decoder.decode(input.subarray(position, end)));
  if (isLong) {
    // A box adds a level to each of the value's own, which the writer counts.
    const maxDepth = 2 * limits.maxDepth + 2;
    const { depth, bytes } = measureJson(text, maxDepth);
    if (depth > maxDepth) throw tooDeep(limits);
    reader.allocate(bytes);
  }
  return /\S/.test(text) ? explained("JSON", () => JSON.parse(text)) : {};
}

function explained<T>(format: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new DecodeError(`the body is not ${format}: ${textOf(error)}`);
  }
}

/** Unlike a record's unknown property, an unknown parameter is refused: it was most likely typed. */
function writeParameters(writer: Writer, { fields }: Form, json: unknown): void {
  if (!isObject(json)) writer.fail(json, "body", "an object of parameters by name");
  for (const name of Object.keys(json)) {
    if (fields.some(({ key }) => key === name)) continue;
    const offer = offerNearest(
      name,
      fields.map(({ key }) => key),
    );
    throw new DecodeError(`unknown parameter ${describeValue(name)}: ${offer}`);
  }
  for (const field of fields) {
    const value: unknown = ownProperty(json, field.key);
    writeField(writer, field, value === undefined && field.marks.$rest ? [] : value, field.key);
  }
  writer.finish();
}
