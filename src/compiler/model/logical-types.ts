import type { ValueClass } from "./guards.js";
import type { PrimitiveKind } from "./types.js";

const TIMESTAMPS = ["millis", "micros", "nanos"].map((unit) => `timestamp-${unit}`);
const LONGS = ["time-micros", ...TIMESTAMPS, ...TIMESTAMPS.map((name) => `local-${name}`)];

/** The specification's logical types, and the types that may carry each. */
export const CARRIERS = new Map<string, string[]>([
  ...LONGS.map((name): [string, string[]] => [name, ["long"]]),
  ["date", ["int"]],
  ["time-millis", ["int"]],
  ["decimal", ["bytes", "fixed"]],
  ["big-decimal", ["bytes"]],
  ["uuid", ["string", "fixed16"]],
  ["duration", ["fixed12"]],
]);

/** How a conversion sees the values of each. */
export const WIRE_CLASSES: Record<PrimitiveKind | "fixed", ValueClass> = {
  null: "null",
  boolean: "boolean",
  int: "number",
  long: "bigint",
  float: "number",
  double: "number",
  string: "string",
  bytes: "bytes",
  fixed: "bytes",
};
