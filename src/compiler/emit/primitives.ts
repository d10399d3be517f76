/** The calls that write and read primitives, and `fixed`. */
import type { DecimalView, FixedType, PrimitiveType } from "../model/types.js";
import { array, call, type Code } from "./code.js";
import { fromWire, toWire } from "./conversions.js";
import type { Scope } from "./scope.js";
import { literal } from "./syntax.js";

type Leaf = PrimitiveType | FixedType;

export function writePrimitive(
  type: Leaf,
  { value: given, key }: { value: Code; key: string },
  scope: Scope,
): Code {
  const { view } = type;
  const value = toWire(type.kind === "fixed" ? type.conversion : undefined, given, key, scope);
  switch (view?.as) {
    case "decimal":
      return call(scope.runtime("writeDecimal"), "writer", value, key, decimalFormat(type, view));
    case "date":
      return call(scope.runtime("writeDate"), "writer", value, key);
    case "json":
      return call(scope.runtime("writeJson"), "writer", value, key);
    case "undefined":
      return call("writer.oneOf", value, key, "[undefined]");
    case "literals": {
      const checked = call("writer.oneOf", value, key, array(view.values.map(literal)));
      return call(`writer.${methodOf(type)}`, checked, key);
    }
    default:
      return call(`writer.${methodOf(type)}`, value, key, ...sizeOf(type));
  }
}

export function readPrimitive(type: Leaf, scope: Scope, key = "key"): Code {
  const conversion = type.kind === "fixed" ? type.conversion : undefined;
  return fromWire(conversion, readLeaf(type, scope, key), key, scope);
}

function readLeaf(type: Leaf, scope: Scope, key: string): Code {
  const { view } = type;
  if (type.kind === "null") return `reader.constant(${view ? "undefined" : "null"})`;
  const plain = call(`reader.${methodOf(type)}`, ...sizeOf(type));
  switch (view?.as) {
    case "decimal":
      return call(scope.runtime("readDecimal"), "reader", decimalFormat(type, view));
    case "date":
      return `${scope.runtime("readDate")}(reader)`;
    case "json":
      return `${scope.runtime("readJson")}(reader)`;
    case "timestamp":
    case "number":
      return `reader.${methodOf(type)}(${key})`;
    case "buffer":
      return call(`${scope.global("Buffer")}.from`, plain);
    case "literals":
      return call("reader.oneOf", plain, array(view.values.map(literal)));
    default:
      return plain;
  }
}

/** `Writer` and `Reader` name their methods alike. */
function methodOf({ kind, view }: Leaf): string {
  if (view?.as === "timestamp") return "timestamp";
  const isNumber =
    view?.as === "literals" ? typeof view.values[0] === "number" : view?.as === "number";
  return kind === "long" && isNumber ? "safeLong" : kind;
}

function sizeOf(type: Leaf): string[] {
  return type.kind === "fixed" ? [String(type.size)] : [];
}

function decimalFormat(type: Leaf, { precision, scale }: DecimalView): string {
  const size = type.kind === "fixed" ? `, size: ${type.size}` : "";
  return `{ precision: ${precision}, scale: ${scale}${size} }`;
}
