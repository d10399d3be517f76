import { defaultBranch, fitsType, isScalarOf, type MatchOptions } from "../default-rule.js";
import type { Json, JsonObject } from "../json.js";
import { Output } from "../output.js";
import { memoize, type Schema, type SchemaField } from "./schema.js";

/** JSON text has no NaN, so it stands there as a string. That counts only where nothing else fits. */
const FROM_TEXT: MatchOptions = {
  fitsScalar: (value, type) =>
    isScalarOf(value, type) ||
    (/^(float|double)$/.test(type.kind) &&
      typeof value === "string" &&
      /^(NaN|-?Infinity)$/.test(value)),
};

/** A field's default in Avro's binary encoding; `undefined` if it has none that fits its type. */
export const encodeDefault = memoize((field: SchemaField): Uint8Array | undefined => {
  const output = new Output();
  try {
    if (!fitsType(field.default, field.type, FROM_TEXT)) return undefined;
    put(output, field.type, field.default!);
    return output.buffer.slice(0, output.position);
  } catch {
    // It contains itself, as in `record A { A a = {}; }`, or is larger than any message.
    return undefined;
  }
});

/** @param value It fits the schema. */
function put(output: Output, schema: Schema, value: Json): void {
  const object = value as JsonObject;
  switch (schema.kind) {
    case "union": {
      const exact = defaultBranch(value, schema);
      const index = exact >= 0 ? exact : defaultBranch(value, schema, FROM_TEXT);
      output.putInt(index);
      return put(output, schema.branches[index]!, value);
    }
    case "record":
      return schema.fields.forEach(({ name, type, default: fallback }) =>
        put(output, type, Object.hasOwn(object, name) ? object[name]! : fallback!),
      );
    case "array":
      return putItems(output, value as Json[], (item) => put(output, schema.items, item));
    case "map":
      return putItems(output, Object.entries(object), ([key, item]) => {
        output.putString(key);
        put(output, schema.values, item);
      });
    default:
      return putScalar(output, schema, value);
  }
}

function putItems<T>(output: Output, items: readonly T[], putItem: (item: T) => void): void {
  if (items.length > 0) output.putInt(items.length);
  for (const item of items) putItem(item);
  output.putByte(0);
}

function putScalar(output: Output, schema: Schema, value: Json): void {
  const { kind } = schema;
  const text = value as string;
  if (kind === "boolean") output.putByte(Number(value));
  else if (kind === "int") output.putInt(Number(value));
  else if (kind === "long") output.putLong(BigInt(value as number | bigint));
  else if (kind === "float") output.putFloat(Number(value));
  else if (kind === "double") output.putDouble(Number(value));
  else if (kind === "string") output.putString(text);
  else if (kind === "enum") output.putInt(schema.symbols.indexOf(text));
  else if (kind === "bytes") output.putBytes(toBytes(text));
  else if (kind === "fixed") output.putRaw(toBytes(text));
}

function toBytes(text: string): Uint8Array {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}
