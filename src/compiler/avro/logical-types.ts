/** How logical types look in JavaScript. One that is invalid is ignored, as Avro requires. */
import type { JsonObject } from "../../codec/json.js";
import { parseLogical } from "../../codec/resolution/logical.js";
import type { DecimalView, PrimitiveKind, PrimitiveView } from "../model/types.js";

/** Java holds a precision in an int. */
const MAX_PRECISION = 2 ** 31 - 1;

/** How a `long` looks in JavaScript. */
export type LongMode = "bigint" | "number";

export function primitiveView(
  kind: PrimitiveKind,
  properties: JsonObject,
  long: LongMode,
): PrimitiveView | undefined {
  const { logicalType } = properties;
  if (kind === "bytes") return decimalView(properties);
  if (kind === "int" && logicalType === "date") return { as: "date" };
  if (kind === "long" && logicalType === "timestamp-millis") return { as: "timestamp" };
  return kind === "long" && long === "number" ? { as: "number" } : undefined;
}

/** `size` is that of a fixed, which must have room for every number of the precision. */
export function decimalView(properties: JsonObject, size?: number): DecimalView | undefined {
  const logical = parseLogical(size === undefined ? "bytes" : "fixed", properties, size);
  if (logical?.name !== "decimal" || logical.precision > MAX_PRECISION) return undefined;
  return { as: "decimal", precision: logical.precision, scale: logical.scale };
}
