import type { Conversion, RecordType } from "./types.js";

export type Literal = null | undefined | boolean | number | bigint | string;

/** Every value that can be carried is of exactly one of these. "object" is any other object. */
export type ValueClass =
  | "null"
  | "undefined"
  | "boolean"
  | "number"
  | "bigint"
  | "string"
  | "bytes"
  | "date"
  | "array"
  | "set"
  | "map"
  | "object";

/** A test on a JavaScript value, by which an encoder finds a union's branch. */
export type Guard =
  | { test: "class"; is: ValueClass }
  | { test: "oneOf"; values: Literal[] }
  /** For records with the "error" view. */
  | { test: "instance"; of: RecordType }
  | { test: "converted"; conversion: Conversion }
  /** The value is an object or an array, and its property (`undefined` if absent) passes. */
  | { test: "property"; key: string; passes: Guard }
  /** The value is an array or a Set whose items all pass, or a Map or an object whose values do. */
  | { test: "items"; pass: Guard }
  | { test: "not"; guard: Guard }
  | { test: "all" | "any"; guards: Guard[] };
