/** Avro's JSON defaults as JavaScript values. The front ends have checked them. */
import { formatDate } from "../../codec/date.js";
import { formatDecimal } from "../../codec/decimal.js";
import type { Json, JsonObject } from "../../codec/json.js";
import { branchOfDefault } from "../model/defaults.js";
import type {
  ArrayType,
  Conversion,
  Field,
  FixedType,
  PrimitiveType,
  RecordType,
  Type,
  UnionType,
} from "../model/types.js";
import { array, call, conditional, object, type Code } from "./code.js";
import { conversionValue } from "./conversions.js";
import { newError } from "./errors.js";
import type { Scope } from "./scope.js";
import { literal, member, quote } from "./syntax.js";
import { tagged } from "./unions.js";

interface Context {
  scope: Scope;
  /** Whether inner records spell out their own defaults. An encoder does that by itself. */
  isComplete: boolean;
}

/** `value`, or the field's default where that is `undefined`. */
export function withDefault(value: string, field: Field, scope: Scope, isComplete = false): Code {
  if (field.presence !== "defaulted" || field.default === undefined) return value;
  const fallback = valueOf(field.type, field.default, { scope, isComplete });
  return fallback === "null"
    ? `${value} ?? null`
    : conditional(`${value} === undefined`, fallback, value);
}

function valueOf(type: Type, json: Json, context: Context): Code {
  switch (type.kind) {
    case "converted":
      return converted(type.conversion, valueOf(type.wire, json, context), context);
    case "union":
      return unionValue(type, json, context);
    case "record":
      return recordValue(type, json as JsonObject, context);
    case "enum":
      return literal(type.symbols.find(({ name }) => name === json)?.value);
    case "array":
      return arrayValue(type, json as Json[], context);
    case "map": {
      const entries = Object.entries(json as JsonObject).map(
        ([key, item]) => [key, valueOf(type.values, item, context)] as const,
      );
      if (type.view === "object") return object(entries.map(([key, item]) => member(key, item)));
      return construct(
        "Map",
        array(entries.map(([key, item]) => array([quote(key), item]))),
        context,
      );
    }
    case "fixed":
      return converted(type.conversion, bytesValue(type, String(json), context), context);
    case "bytes":
      return bytesValue(type, String(json), context);
    default:
      return primitiveValue(type, json, context);
  }
}

function converted(conversion: Conversion | undefined, wire: Code, { scope }: Context): Code {
  return conversion ? call(`${conversionValue(conversion, scope)}.fromWire`, wire) : wire;
}

function primitiveValue({ kind, view }: PrimitiveType, json: Json, context: Context): Code {
  if (kind === "null") return view ? "undefined" : "null";
  if (view?.as === "json")
    return json === ""
      ? "undefined"
      : `${context.scope.global("JSON")}.parse(${quote(String(json))})`;
  if (kind === "string" || kind === "boolean") return literal(json as string | boolean);
  if (view?.as === "date") return quote(formatDate(Number(json)));
  if (view?.as === "timestamp") return construct("Date", String(json), context);
  const isBigint = view?.as === "literals" ? typeof view.values[0] === "bigint" : !view;
  return literal(kind === "long" && isBigint ? BigInt(json as number | bigint) : Number(json));
}

function bytesValue(type: PrimitiveType | FixedType, text: string, context: Context): Code {
  const bytes = Buffer.from(text, "latin1");
  if (type.view?.as === "decimal") return quote(formatDecimal(bytes, type.view.scale));
  const isZeros = bytes.every((byte) => byte === 0);
  return construct("Uint8Array", isZeros ? String(bytes.length) : `[${bytes.join(", ")}]`, context);
}

function arrayValue({ items, view }: ArrayType, json: Json[], context: Context): Code {
  const values = array(json.map((item) => valueOf(items, item, context)));
  if (view === "set") return construct("Set", values, context);
  return view === "entries" ? construct("Map", values, context) : values;
}

function recordValue(type: RecordType, json: JsonObject, outer: Context): Code {
  const { view } = type;
  if (view.as === "constant") return literal(view.value);
  const context = view.as === "error" ? { ...outer, isComplete: true } : outer;
  const parts = type.fields.map((field) => ({ field, value: fieldValue(field, json, context) }));
  if (view.as === "wrapper") return parts[0]!.value;
  if (view.as === "tuple") {
    return array(
      parts.map(({ field, value }) => (field.presence === "rest" ? ["...", value] : value)),
    );
  }
  const fields = object(
    parts
      .filter(({ value }) => value !== "undefined")
      .map(({ field, value }) =>
        field.presence === "rest" ? ["...", value] : member(field.key, value),
      ),
  );
  return view.as === "error" ? newError(type, fields, context.scope) : fields;
}

function fieldValue(field: Field, record: JsonObject, context: Context): Code {
  if (Object.hasOwn(record, field.name)) return valueOf(field.type, record[field.name]!, context);
  const isLeftToEncoder = field.presence === "defaulted" && !context.isComplete;
  return isLeftToEncoder ? "undefined" : valueOf(field.type, field.default!, context);
}

function unionValue(type: UnionType, json: Json, context: Context): Code {
  const branch = branchOfDefault(json, type);
  const value = valueOf(branch.type, json, context);
  return tagged(branch, value, context.scope);
}

function construct(name: string, argument: Code, { scope }: Context): Code {
  return [`new ${scope.global(name)}(`, argument, ")"];
}
