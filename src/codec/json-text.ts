/** `unknown`, as JSON text in a string. The empty string, which is no JSON, is `undefined`. */
import type { Key } from "./describe.js";
import { measureJson } from "./json-size.js";
import { tooDeep } from "./limits.js";
import type { Reader } from "./reader.js";
import { hasProperties, isMap, isSet } from "./values.js";
import type { Writer } from "./writer.js";

export function writeJson(writer: Writer, value: unknown, key: Key): void {
  let text: string | undefined;
  try {
    text = value === undefined ? "" : JSON.stringify(value);
  } catch (error) {
    const [reason] = String(error instanceof Error ? error.message : error).split("\n");
    writer.fail(value, key, `a value that JSON can hold (${reason})`);
  }
  if (text === undefined) writer.fail(value, key, "a value that JSON can hold");
  const { maxDepth } = writer.limits;
  if (text.length > maxDepth && measureJson(text, maxDepth).depth > maxDepth) {
    writer.fail(value, key, `JSON nested no deeper than ${maxDepth} (maxDepth)`);
  }
  // Looking at every value is several times slower, and a Set or a Map leaves this trace.
  if (text.includes("{}")) refuseCollections(writer, value, key);
  writer.putString(text);
}

/** JSON drops the entries of a Set or a Map without a word. */
function refuseCollections(writer: Writer, root: unknown, rootKey: Key): void {
  const open: { holder: unknown; key: Key }[] = [];
  JSON.stringify(root, function (this: unknown, name: string, value: unknown) {
    if (!hasProperties(value)) return value;
    while (open.length > 0 && open.at(-1)!.holder !== this) open.pop();
    const key = open.length === 0 ? rootKey : Array.isArray(this) ? Number(name) : name;
    if ((isSet(value) || isMap(value)) && value.size > 0) {
      for (const step of open) writer.enter(step.key);
      writer.fail(value, key, "a value that JSON can hold, such as an array or a plain object");
    }
    open.push({ holder: value, key });
    return value;
  });
}

export function readJson(reader: Reader): unknown {
  const before = reader.decodedBytes;
  const text = reader.string();
  if (text === "") return undefined;
  // Checked before it is parsed, as `[[[[…` takes far more memory than its text.
  const { depth, items, bytes } = measureJson(text, reader.limits.maxDepth);
  if (depth > reader.limits.maxDepth) throw tooDeep(reader.limits);
  reader.countItems(items);
  reader.reallocate(reader.decodedBytes - before, bytes);
  try {
    return JSON.parse(text);
  } catch {
    return reader.fail("a string is not JSON");
  }
}
