/** Checked defaults as JavaScript values. Only Avro input lets a sender leave one out. */
import { formatDate } from "../../codec/date.js";
import { formatDecimal } from "../../codec/decimal.js";
import type { Json, JsonObject } from "../../codec/json.js";
import { branchOfDefault } from "../model/defaults.js";
import type { Literal } from "../model/guards.js";
import {
  isError,
  type Conversion,
  type Field,
  type FixedType,
  type PrimitiveType,
  type RecordType,
  type Type,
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
    case "union": {
      const branch = branchOfDefault(json, type);
      return tagged(branch, valueOf(branch.type, json, context), context.scope);
    }
    case "record":
      return recordValue(type, json as JsonObject, context);
    case "enum":
      return quote(json as string);
    case "array":
      return array((json as Json[]).map((item) => valueOf(type.items, item, context)));
    case "map": {
      const entries = Object.entries(json as JsonObject);
      return object(entries.map(([key, item]) => member(key, valueOf(type.values, item, context))));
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
  if (kind === "null" || kind === "string" || kind === "boolean") return literal(json as Literal);
  if (view?.as === "date") return quote(formatDate(Number(json)));
  if (view?.as === "timestamp") return construct("Date", String(json), context);
  return literal(kind === "long" && !view ? BigInt(json as number | bigint) : Number(json));
}

function bytesValue(type: PrimitiveType | FixedType, text: string, context: Context): Code {
  const bytes = Buffer.from(text, "latin1");
  if (type.view?.as === "decimal") return quote(formatDecimal(bytes, type.view.scale));
  const isZeros = bytes.every((byte) => byte === 0);
  return construct("Uint8Array", isZeros ? String(bytes.length) : `[${bytes.join(", ")}]`, context);
}

function recordValue(type: RecordType, json: JsonObject, outer: Context): Code {
  const context = { ...outer, isComplete: outer.isComplete || isError(type) };
  const members = type.fields.flatMap((field) => {
    const isGiven = Object.hasOwn(json, field.name);
    if (!isGiven && field.presence === "defaulted" && !context.isComplete) return [];
    const value = isGiven ? json[field.name] : field.default;
    return [member(field.key, valueOf(field.type, value!, context))];
  });
  return isError(type) ? newError(type, object(members), context.scope) : object(members);
}

function construct(name: string, argument: Code, { scope }: Context): Code {
  return [`new ${scope.global(name)}(`, argument, ")"];
}
