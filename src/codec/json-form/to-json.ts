/** Avro's bytes as JSON. The bytes are an encoder's own, so they are sound and within its limits. */
import { readDate } from "../date.js";
import { readDecimal } from "../decimal.js";
import { Reader } from "../reader.js";
import { setEntry } from "../values.js";
import type { Form } from "./form.js";
import { formatBytes, formatChoice, formatNumber } from "./scalars.js";
import { branchesOf, likeliestBranch, namedBranch, unwrap } from "./unions.js";

const NO_LIMITS = {
  maxMessageBytes: Infinity,
  maxDepth: Infinity,
  maxItems: Infinity,
  maxDecodedBytes: Infinity,
};

export function openBytes(bytes: Uint8Array, start = 0, end = bytes.length): Reader {
  const reader = new Reader();
  reader.limits = NO_LIMITS;
  return reader.open(bytes, start, end);
}

/** For a place where nothing can be absent: the whole value, or an item. */
export function readItem(reader: Reader, form: Form): unknown {
  const json = read(reader, form);
  return json === undefined ? inPlaceOfAbsent(form) : json;
}

/** Gives `undefined` for a value that is absent. */
export function read(reader: Reader, form: Form): unknown {
  switch (form.look) {
    case "object":
      return readObject(reader, form);
    case "union":
      return readUnion(reader, form);
    case "tuple":
      return readTuple(reader, form);
    case "wrapper":
      return read(reader, form.fields[0]!.type);
    case "array": {
      const items = [];
      for (let left = reader.firstItem(); left > 0; left = reader.nextItem(left))
        items.push(readItem(reader, form.items));
      return items;
    }
    case "map":
      return readEntries(reader, form, {});
    default:
      return readScalar(reader, form);
  }
}

function readScalar(reader: Reader, form: Form): unknown {
  switch (form.look) {
    case "string":
      return reader.string();
    case "double":
      return formatNumber(reader.double());
    case "float":
      return formatNumber(reader.float());
    case "int":
    case "number":
      return reader.safeLong();
    case "boolean":
      return reader.boolean();
    case "enum":
      return formatChoice(reader.symbol(form.choices!));
    case "bigint":
      return String(reader.long());
    case "unsigned":
      return String(BigInt.asUintN(64, reader.long()));
    case "timestamp":
      return reader.timestamp().toISOString();
    case "date":
      return readDate(reader);
    case "decimal":
      return readDecimal(reader, form.decimal!);
    case "bytes":
      return formatBytes(reader.fixed(form.size ?? reader.length()));
    case "json": {
      const text = reader.string();
      return text === "" ? undefined : JSON.parse(text);
    }
    case "constant":
      return formatChoice(form.choices![0]);
    default:
      return form.look === "null" ? null : undefined;
  }
}

function readObject(reader: Reader, { fields }: Form): object {
  const object = {};
  for (const { key, type, marks } of fields) {
    const json = marks.$rest ? void readEntries(reader, type, object) : read(reader, type);
    if (json !== undefined) setEntry(object, key, json);
  }
  return object;
}

function readEntries(reader: Reader, { items }: Form, object: Record<string, unknown>): object {
  for (let left = reader.firstItem(); left > 0; left = reader.nextItem(left))
    setEntry(object, reader.mapKey(), readItem(reader, items));
  return object;
}

function readTuple(reader: Reader, { fields }: Form): unknown[] {
  const parts = fields.map(({ type, marks }) =>
    marks.$rest ? (read(reader, type) as unknown[]) : [read(reader, type)],
  );
  while (parts.length > 0 && parts.at(-1)![0] === undefined) parts.pop();
  return parts.flatMap((items, at) =>
    items.map((item) => (item === undefined ? inPlaceOfAbsent(fields[at]!.type) : item)),
  );
}

function readUnion(reader: Reader, union: Form): unknown {
  const index = reader.index(union.branches.length);
  const branch = branchesOf(union).find((one) => one.index === index)!;
  const json = read(reader, branch.form);
  if (branch.style === "plain") return json;
  if (branch.style === "tag") return { $type: branch.label, ...(json as object) };
  const isClear =
    branch.style === "maybe" &&
    !namedBranch(union, json) &&
    likeliestBranch(union, json) === branch;
  if (isClear) return json;
  return json === undefined ? { $type: branch.label } : { $type: branch.label, value: json };
}

/** `null`, unless that is another value of the type. */
export function inPlaceOfAbsent(wrapped: Form): unknown {
  const form = unwrap(wrapped);
  const absent = form.look === "union" ? likeliestBranch(form, undefined) : undefined;
  return !absent || absent === likeliestBranch(form, null) ? null : { $type: absent.label };
}
