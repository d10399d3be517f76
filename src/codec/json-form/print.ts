/**
 * Avro's bytes as JSON text, as `JSON.stringify` would print what `readItem` gives. Records, lists
 * and strings go from bytes to bytes, which saves a server a tenth of a call.
 */
import type { Output } from "../output.js";
import type { Reader } from "../reader.js";
import { memoize } from "../resolution/schema.js";
import { Words } from "../words.js";
import type { Form } from "./form.js";
import { inPlaceOfAbsent, read } from "./to-json.js";
import { branchesOf } from "./unions.js";

const encoder = new TextEncoder();
const IS_SHORT_ASCII = /^[ -~]{0,256}$/;
const SPACE = 0x20;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

/**
 * For a place where nothing can be absent: the whole value, or an item. Throws a `LimitError` if the
 * text passes the output's `maxMessageBytes`.
 */
export function printItem(output: Output, reader: Reader, form: Form): void {
  if (!print(output, reader, form)) printJson(output, inPlaceOfAbsent(form));
  output.checkSize(0);
}

/** Returns false for a value that is absent. */
function print(output: Output, reader: Reader, form: Form): boolean {
  while (form.look === "union" && hasPlainBranches(form))
    form = form.branches[reader.index(form.branches.length)]!;
  const keys = form.look === "object" && keysOf(form);
  if (keys) printObject(output, reader, form, keys);
  else if (form.look === "string") printString(output, reader);
  else if (form.look === "array" || form.look === "map") printItems(output, reader, form);
  else return printJson(output, read(reader, form));
  return true;
}

const hasPlainBranches = memoize((union: Form): boolean =>
  branchesOf(union).every(({ style }) => style === "plain"),
);

/** Each field's `,"key":`. A record with a rest has none, and is printed the slow way. */
const keysOf = memoize(({ fields }: Form): Words[] | undefined => {
  if (fields.some(({ marks }) => marks.$rest)) return undefined;
  const keys = fields.map(({ key }) => encoder.encode(`,${JSON.stringify(key)}:`));
  return keys.map((bytes) => new Words(bytes, 0, bytes.length));
});

function printObject(output: Output, reader: Reader, { fields }: Form, keys: Words[]): void {
  const first = output.position;
  for (let at = 0; at < fields.length; at++) {
    const start = output.position;
    keys[at]!.writeTo(output);
    if (!print(output, reader, fields[at]!.type)) output.position = start;
  }
  if (output.position === first) output.putByte(0);
  output.buffer[first] = OPEN_BRACE; // in place of the first comma
  output.putByte(CLOSE_BRACE);
}

function printItems(output: Output, reader: Reader, { look, items }: Form): void {
  putAscii(output, look === "map" ? "{" : "[");
  const first = output.position;
  for (let left = reader.firstItem(); left > 0; left = reader.nextItem(left)) {
    if (output.position > first) putAscii(output, ",");
    if (look === "map") {
      printString(output, reader);
      putAscii(output, ":");
    }
    printItem(output, reader, items);
  }
  putAscii(output, look === "map" ? "}" : "]");
}

/** Copies the UTF-8, unless it holds something that JSON must escape. */
function printString(output: Output, reader: Reader): void {
  const { input, position } = reader;
  const length = reader.length();
  const start = reader.advance(length);
  let at = output.reserve(length + 2);
  const { buffer } = output;
  buffer[at++] = QUOTE;
  for (let from = start; from < start + length; from++) {
    const byte = (buffer[at++] = input[from]!);
    if (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH) continue;
    reader.position = position;
    return void printJson(output, reader.string());
  }
  buffer[at++] = QUOTE;
  output.position = at;
}

function printJson(output: Output, json: unknown): boolean {
  if (json === undefined) return false;
  if (typeof json === "number") putAscii(output, json.toString());
  else if (typeof json === "boolean") putAscii(output, json ? "true" : "false");
  else if (json === null) putAscii(output, "null");
  else putText(output, JSON.stringify(json));
  return true;
}

function putText(output: Output, text: string): void {
  if (IS_SHORT_ASCII.test(text)) putAscii(output, text);
  else output.putRaw(encoder.encode(text));
}

function putAscii(output: Output, text: string): void {
  const start = output.reserve(text.length);
  for (let at = 0; at < text.length; at++) output.buffer[start + at] = text.charCodeAt(at);
  output.position = start + text.length;
}
