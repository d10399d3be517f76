/** JSON as Avro's bytes. The writer names the place of whatever does not fit. */
import { writeDate } from "../date.js";
import { writeDecimal } from "../decimal.js";
import type { Key } from "../describe.js";
import { writeJson } from "../json-text.js";
import { encodeDefault } from "../resolution/defaults.js";
import type { SchemaField } from "../resolution/schema.js";
import { otherProperties } from "../rest.js";
import { ownProperty, type Properties } from "../values.js";
import type { Writer } from "../writer.js";
import type { Form, FormField } from "./form.js";
import {
  expected,
  findChoice,
  parseBigint,
  parseBytes,
  parseNumber,
  parseTime,
} from "./scalars.js";
import { expectedOfUnion, likeliestBranch, namedBranch } from "./unions.js";

/** A level of the value takes only two frames, or the stack would end before `maxDepth`. */
export function write(writer: Writer, form: Form, json: unknown, key: Key): void {
  while (form.look === "union" || form.look === "wrapper") {
    if (form.look === "wrapper") form = form.fields[0]!.type;
    else [form, json] = writeIndex(writer, form, json, key);
  }
  switch (form.look) {
    case "object":
      return writeObject(writer, form, json, key);
    case "tuple":
      return writeTuple(writer, form, json, key);
    case "array":
      for (let at = 0, items = writer.enterArray(json, key); at < items.length; at++)
        write(writer, form.items, items[at], at);
      return writer.leaveItems();
    case "map":
      for (const name of writer.enterEntries(json, key)) {
        writer.mapKey(name);
        write(writer, form.items, (json as Properties)[name], name);
      }
      return writer.leaveItems();
    default:
      return writeScalar(writer, form, json, key);
  }
}

function writeScalar(writer: Writer, form: Form, json: unknown, key: Key): void {
  const choice = form.choices ? findChoice(form, json ?? null) : 0;
  if (choice < 0) fail(writer, form, json, key);
  switch (form.look) {
    case "string":
      return writer.string(json, key);
    case "double":
      return writer.double(parseNumber(json) ?? json, key);
    case "float":
      return writer.float(parseNumber(json) ?? json, key);
    case "int":
      return writer.int(json, key);
    case "number":
      return writer.safeLong(json, key);
    case "boolean":
      return writer.boolean(json, key);
    case "enum":
      return writer.index(choice);
    case "bigint":
    case "unsigned":
      return writer.putLong(parseBigint(form, json) ?? fail(writer, form, json, key));
    case "timestamp":
      return writer.putSafeLong(parseTime(json) ?? fail(writer, form, json, key));
    case "date":
      return writeDate(writer, json, key);
    case "decimal":
      return writeDecimal(writer, json, key, form.decimal!);
    case "bytes": {
      const bytes = parseBytes(json);
      if (!bytes || bytes.length !== (form.size ?? bytes.length)) fail(writer, form, json, key);
      return form.size === undefined ? writer.putBytes(bytes) : writer.putRaw(bytes);
    }
    case "json":
      return writeJson(writer, json, key);
    default:
      if (form.look !== "constant") writer.null(json, key);
  }
}

function fail(writer: Writer, form: Form, json: unknown, key: Key): never {
  return writer.fail(json, key, expected(form));
}

/** Properties that it does not know are ignored, as a newer sender may have them. */
function writeObject(writer: Writer, { fields }: Form, json: unknown, key: Key): void {
  const object = writer.enterLooseRecord(json, key) as Properties;
  for (const field of fields) {
    const value: unknown = ownProperty(object, field.key);
    if (field.marks.$rest)
      write(writer, field.type, otherProperties(object, keysBeside(field, fields)), "");
    else if (value === undefined) writeField(writer, field, value, field.key);
    else write(writer, field.type, value, field.key);
  }
  writer.leave();
}

function keysBeside(rest: FormField, fields: readonly FormField[]): string[] {
  return fields.flatMap((field) => (field === rest ? [] : field.key));
}

export function writeField(writer: Writer, field: FormField, json: unknown, key: Key): void {
  const fallback = json === undefined ? defaultBytes(field) : undefined;
  if (fallback !== undefined) writer.putRaw(fallback);
  else write(writer, field.type, json, key);
}

export function defaultBytes(field: FormField): Uint8Array | undefined {
  return encodeDefault(field as unknown as SchemaField);
}

function writeTuple(writer: Writer, { fields }: Form, json: unknown, key: Key): void {
  const items = writer.enterTuple(json, key, fields.at(-1)?.marks.$rest ? Infinity : fields.length);
  fields.forEach((field, at) => {
    if (!field.marks.$rest) return writeField(writer, field, items[at], at);
    writer.enterItems(Math.max(items.length - at, 0), "");
    for (let item = at; item < items.length; item++)
      write(writer, field.type.items, items[item], item);
    writer.leaveItems();
  });
  writer.leave();
}

/** Returns the branch, and its JSON. */
function writeIndex(writer: Writer, union: Form, json: unknown, key: Key): [Form, unknown] {
  const named = namedBranch(union, json);
  const branch =
    named ?? likeliestBranch(union, json) ?? writer.fail(json, key, expectedOfUnion(union));
  writer.index(branch.index);
  return [branch.form, named && named.style !== "tag" ? ownProperty(json, "value") : json];
}
