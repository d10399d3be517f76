/**
 * Data types, as both front ends lower them: an Avro schema (`kind`, `name`, `properties`), plus how
 * its values look in JavaScript (`view`, `key`, `presence`). Named types are shared by reference,
 * so the graph may have cycles.
 */
import type { Json, JsonObject } from "../../codec/json.js";
import type { Location } from "../diagnostics.js";
import type { Guard, Literal, ValueClass } from "./guards.js";
import type { TypeExpression, UserExport } from "./user-types.js";

export type Type = PrimitiveType | ArrayType | MapType | UnionType | NamedType | ConvertedType;
export type NamedType = RecordType | EnumType | FixedType;

export interface Annotated {
  /** Avro attributes that the model has no member for, `logicalType` and `stream` among them. */
  properties: JsonObject;
}

export interface Documented {
  doc?: string;
  /** The reason, or "" where none is given. */
  deprecated?: string;
}

export interface Named extends Annotated, Documented {
  /** A legal Avro name, without the namespace. */
  name: string;
  /** What generated names start with, where that is not `name`. Any text. */
  identifier?: string;
  /** "" for none. */
  namespace: string;
  location: Location;
}

interface NamedTypeBase extends Named {
  /** Full names. */
  aliases: string[];
  /** The user's own type, for all TypeScript input. For Avro input, generated code declares one. */
  declared?: TypeExpression;
}

export type PrimitiveKind =
  "null" | "boolean" | "int" | "long" | "float" | "double" | "bytes" | "string";

export interface DecimalView {
  as: "decimal";
  precision: number;
  scale: number;
}

/** Without a view: `null`, `boolean`, `number`, `bigint` for a long, `Uint8Array`, `string`. */
export type PrimitiveView =
  /** A null that is `undefined`. */
  | { as: "undefined" }
  /** A null in place of a `void` result: whatever the handler returns is ignored. */
  | { as: "void" }
  /** A long that is a safe integer. */
  | { as: "number" }
  /** A long of milliseconds that is a `Date`. */
  | { as: "timestamp" }
  /** Bytes that are a Node `Buffer`. */
  | { as: "buffer" }
  /** An int of days that is "2026-01-31". */
  | { as: "date" }
  /** A string of JSON text that is any value. */
  | { as: "json" }
  /** A number, bigint or boolean that may only be one of these. */
  | { as: "literals"; values: Literal[] }
  | DecimalView;

export interface PrimitiveType extends Annotated {
  kind: PrimitiveKind;
  view?: PrimitiveView;
}

export interface ArrayType extends Annotated {
  kind: "array";
  items: Type;
  /**
   * "entries" is a `Map`: its items are a record with the "tuple" view, of key and value.
   * "stream" is an `AsyncIterable`, and only ever a whole result or parameter.
   */
  view: "array" | "set" | "entries" | "stream";
}

export interface MapType extends Annotated {
  kind: "map";
  values: Type;
  view: "object" | "map";
  /** For the keys of a `Map` that are no strings, but travel as strings. */
  keys?: Conversion;
}

export interface Conversion {
  /** Of the type that it gives: "Decimal". */
  name: string;
  /** Absent for one of `builtIns`, in the codec. */
  source?: UserExport;
}

/** A conversion for Avro input. */
export interface LogicalConversion {
  conversion: Conversion;
  logicalType: string;
  /** How the underlying type's values must look. */
  wire: ValueClass;
  /** How its own values look, unless they have a class of their own. */
  value: ValueClass | undefined;
}

/** Travels as `wire`, and leaves no trace in the schema. */
export interface ConvertedType {
  kind: "converted";
  wire: Type;
  conversion: Conversion;
}

export interface Branch {
  type: Type;
  /** Set where branches look alike: "property" adds `$type` to a record, "box" is `{ $type, value }`. */
  tag?: { style: "property" | "box"; name: string };
}

export interface UnionType {
  kind: "union";
  /** In wire order. */
  branches: Branch[];
  /** How an encoder finds the branch: the first guard that the value passes wins. */
  selection: { guard: Guard; branch: number }[];
}

export interface Field extends Annotated, Documented {
  /** A legal Avro name. */
  name: string;
  /** The property, or the parameter's name, in JavaScript. Any text. */
  key: string;
  type: Type;
  /** As Avro's JSON writes it; `undefined` for none. */
  default?: Json;
  /**
   * - "required": always there.
   * - "defaulted": a sender may leave it out, and `default` is sent. Only in Avro input.
   * - "optional": a union with a branch that decodes to `undefined`, which leaves the key absent.
   * - "rest": takes all that the other fields leave: a map of an object's other properties, or an
   *   array of a tuple's other items or of a method's other arguments. It comes last.
   */
  presence: "required" | "defaulted" | "optional" | "rest";
  aliases: string[];
  order?: "descending" | "ignore";
  location: Location;
  /** For a parameter of a TypeScript gateway: the type that its handler gets. */
  declared?: TypeExpression;
}

export type RecordView =
  | { as: "object" }
  /** An array, with an item for each field. */
  | { as: "tuple" }
  /** The value of its only field: lets Avro hold branches that it forbids side by side. */
  | { as: "wrapper" }
  /** Has no fields and stands for one value, as the marker for `null` in `a?: T | null` does. */
  | { as: "constant"; value: Literal }
  /** An Avro `error`: an instance of the user's class, or else of a generated one. */
  | { as: "error"; userClass?: UserExport };

export interface RecordType extends NamedTypeBase {
  kind: "record";
  fields: Field[];
  view: RecordView;
}

export interface EnumType extends NamedTypeBase {
  kind: "enum";
  /** `name` is the legal Avro symbol, `value` what JavaScript sees. */
  symbols: { name: string; value: string | number }[];
  /** A symbol's name. */
  default?: string;
}

export interface FixedType extends NamedTypeBase {
  kind: "fixed";
  size: number;
  view?: DecimalView;
  /** A fixed has a name and a codec, so it is converted there and not at each use. */
  conversion?: Conversion;
}

export function isNamed(type: Type): type is NamedType {
  return type.kind === "record" || type.kind === "enum" || type.kind === "fixed";
}

export function fullName({ namespace, name }: Pick<Named, "name" | "namespace">): string {
  return namespace ? `${namespace}.${name}` : name;
}

export function isPrimitive(type: Type): type is PrimitiveType {
  return !isNamed(type) && !["array", "map", "union", "converted"].includes(type.kind);
}

export function isError(type: Type): boolean {
  return type.kind === "record" && type.view.as === "error";
}

export function isStream(type: Type): type is ArrayType & { view: "stream" } {
  return type.kind === "array" && type.view === "stream";
}

/** The type as its schema has it. */
export function wireOf(type: Type): Exclude<Type, ConvertedType> {
  return type.kind === "converted" ? wireOf(type.wire) : type;
}
