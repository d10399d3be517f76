/** Encodes plain JSON under a schema that is known only at run time. */
import { writeDate } from "../../codec/date.js";
import { writeDecimal } from "../../codec/decimal.js";
import type { Key } from "../../codec/describe.js";
import { isJsonObject } from "../../codec/json.js";
import { defaultLimits } from "../../codec/limits.js";
import { encodeDefault } from "../../codec/resolution/defaults.js";
import {
  logicalOf,
  unqualified,
  type RecordSchema,
  type Schema,
  type UnionSchema,
} from "../../codec/resolution/schema.js";
import { writeBytes } from "../../codec/writer-pool.js";
import { EncodeError } from "../../codec/errors.js";
import type { Writer } from "../../codec/writer.js";
import { typeText } from "./type-text.js";

export function writeJson(writer: Writer, schema: Schema, value: unknown, key: Key): void {
  switch (schema.kind) {
    case "union":
      return writeUnion(writer, schema, value, key);
    case "record":
      if (!isJsonObject(value)) writer.fail(value, key, "an object");
      writer.enter(key);
      writeFields(writer, schema, value);
      return writer.leave();
    case "array":
      writer
        .enterArray(value, key)
        .forEach((item, at) => writeJson(writer, schema.items, item, at));
      return writer.leaveItems();
    case "map":
      for (const name of writer.enterEntries(value, key)) {
        writer.mapKey(name);
        writeJson(writer, schema.values, (value as Record<string, unknown>)[name], name);
      }
      return writer.leaveItems();
    default:
      return writeScalar(writer, schema, value, key);
  }
}

/** An unknown key is refused: in text that was typed, it is a misspelling. */
export function writeFields(writer: Writer, { fields }: RecordSchema, value: object): void {
  const given = new Map(Object.entries(value));
  const names = fields.map(({ name }) => name);
  const stray = [...given.keys()].find((name) => !names.includes(name) && name !== "$type");
  if (stray !== undefined) writer.fail(stray, stray, `one of the keys [${names.join(", ")}]`);
  for (const field of fields) {
    const fallback = given.has(field.name) ? undefined : encodeDefault(field);
    if (fallback !== undefined) writer.putRaw(fallback);
    else writeJson(writer, field.type, given.get(field.name), field.name);
  }
}

/** The branch that `$type` names, else the first that takes the value. -1 if there is none. */
export function chooseBranch({ branches }: UnionSchema, value: unknown): number {
  const tag = isJsonObject(value) ? value.$type : undefined;
  const named = branches.findIndex((branch) => tagsOf(branch).includes(tag as string));
  if (named >= 0) return named;
  // With one candidate there is nothing to try, and its own error says more than the union's.
  const candidates = branches.filter((branch) => hasShapeOf(branch, value));
  const chosen = candidates.length === 1 ? candidates[0] : candidates.find((c) => takes(c, value));
  return branches.indexOf(chosen!);
}

function writeUnion(writer: Writer, union: UnionSchema, value: unknown, key: Key): void {
  const index = chooseBranch(union, value);
  const branch = union.branches[index] ?? writer.fail(value, key, typeText(union));
  const isBoxed =
    branch.kind !== "record" &&
    isJsonObject(value) &&
    tagsOf(branch).includes(value.$type as string);
  writer.index(index);
  writeJson(writer, branch, isBoxed ? value.value : value, key);
}

function tagsOf(schema: Schema): string[] {
  return "name" in schema ? [schema.name, unqualified(schema.name)] : [schema.kind];
}

function hasShapeOf({ kind }: Schema, value: unknown): boolean {
  if (value == null || kind === "null") return value == null && kind === "null";
  if (typeof value !== "object") return kind !== "array" && kind !== "map" && kind !== "record";
  return Array.isArray(value) ? kind === "array" : kind === "map" || kind === "record";
}

function takes(schema: Schema, value: unknown): boolean {
  try {
    writeBytes(defaultLimits, (writer) => writeJson(writer, schema, value, ""), undefined);
    return true;
  } catch (error) {
    if (error instanceof EncodeError) return false;
    throw error;
  }
}

function writeScalar(writer: Writer, schema: Schema, value: unknown, key: Key): void {
  const logical = logicalOf(schema);
  if (logical?.name === "date" && typeof value === "string") return writeDate(writer, value, key);
  if (logical?.name === "timestamp-millis" && typeof value === "string") {
    // Without a zone, the meaning would depend on where the command is run.
    const millis = /^\d{4}-.*T.*(Z|[+-]\d\d:\d\d)$/.test(value) ? Date.parse(value) : NaN;
    if (Number.isNaN(millis)) writer.fail(value, key, 'a time such as "2026-01-31T12:00:00Z"');
    return writer.putSafeLong(millis);
  }
  if (logical?.name === "decimal") {
    return writeDecimal(writer, value, key, {
      ...logical,
      ...("size" in schema && { size: schema.size }),
    });
  }
  switch (schema.kind) {
    case "long":
      return writer.putLong(toLong(value) ?? writer.fail(value, key, "a 64-bit integer"));
    case "float":
    case "double": {
      const isNumber = typeof value === "bigint" || /^(NaN|-?Infinity)$/.test(value as string);
      return writer[schema.kind](isNumber ? Number(value) : value, key);
    }
    case "enum":
      return writer.symbol(value, key, schema.symbols);
    case "bytes":
      return writer.putBytes(toBytes(writer, value, key));
    case "fixed":
      return writer.fixed(toBytes(writer, value, key), key, schema.size);
    default:
      return writer[schema.kind as "null" | "boolean" | "int" | "string"](value, key);
  }
}

function toLong(value: unknown): bigint | undefined {
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  return typeof value === "bigint" && BigInt.asIntN(64, value) === value ? value : undefined;
}

/** As in Avro's own JSON, each character stands for one byte. */
function toBytes(writer: Writer, value: unknown, key: Key): Uint8Array {
  if (typeof value !== "string" || /[\u0100-\uffff]/.test(value)) {
    writer.fail(value, key, "bytes: a string of characters up to \\u00ff");
  }
  return Buffer.from(value, "latin1");
}
