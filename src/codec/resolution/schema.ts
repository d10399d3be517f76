/** Schemas as resolution sees them. Named types are shared by reference, so there may be cycles. */
import type { Json } from "../json.js";

export type Schema = PrimitiveSchema | ArraySchema | MapSchema | UnionSchema | NamedSchema;
export type NamedSchema = RecordSchema | EnumSchema | FixedSchema;

/** A logical type that the specification defines, on a type that may carry it. */
export interface Logical {
  readonly name: string;
  /** The name without its unit. Values convert within a family, and never between two. */
  readonly family: string;
  /** A stored 1 stands for 10^-scale: a decimal's scale, 3 for milliseconds, and so on. */
  readonly scale: number;
  /** A decimal's most digits; 0 for the others. */
  readonly precision: number;
}

export interface PrimitiveSchema {
  kind: "null" | "boolean" | "int" | "long" | "float" | "double" | "bytes" | "string";
  logical: Logical | undefined;
}

export interface ArraySchema {
  kind: "array";
  items: Schema;
  stream: boolean;
}

export interface MapSchema {
  kind: "map";
  values: Schema;
}

export interface UnionSchema {
  kind: "union";
  branches: Schema[];
}

interface Named {
  /** With its namespace, as are the aliases. "" for the parameters of a message. */
  name: string;
  aliases: readonly string[];
}

export interface SchemaField {
  name: string;
  aliases: readonly string[];
  type: Schema;
  default: Json | undefined;
}

export interface RecordSchema extends Named {
  kind: "record";
  fields: SchemaField[];
}

export interface EnumSchema extends Named {
  kind: "enum";
  symbols: readonly string[];
  default: string | undefined;
}

export interface FixedSchema extends Named {
  kind: "fixed";
  size: number;
  logical: Logical | undefined;
}

export function logicalOf(schema: Schema): Logical | undefined {
  return (schema as PrimitiveSchema).logical;
}

export function unqualified(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}

/** `record shop.Order`, `long (timestamp-micros)`. Cut short, as a peer chooses the names. */
export function describeSchema(schema: Schema): string {
  const logical = logicalOf(schema);
  const words: string[] = [schema.kind];
  if ("name" in schema) words.push(schema.name.slice(0, 200));
  if (schema.kind === "fixed") words.push(`of ${schema.size} bytes`);
  if (logical?.precision) words.push(`(decimal(${logical.precision},${logical.scale}))`);
  else if (logical) words.push(`(${logical.name})`);
  return words.join(" ");
}

/** Computes once for each object, and keeps the result no longer than the object lives. */
export function memoize<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined && !results.has(key)) results.set(key, (result = compute(key)));
    return result!;
  };
}

/** The schema of one item, if `schema` is a stream. */
export function streamedItems(schema: Schema | undefined): Schema | undefined {
  return schema?.kind === "array" && schema.stream ? schema.items : undefined;
}
