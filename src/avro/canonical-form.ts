import type { Json } from "../codec/json.js";
import { parseSchema } from "../codec/resolution/parse.js";
import { parseSchemaText } from "../codec/resolution/schema-text.js";
import { logicalOf, type Schema } from "../codec/resolution/schema.js";

export function parseText(text: string): Schema {
  return parseSchema(parseSchemaText(text));
}

/** The specification's Parsing Canonical Form. */
export function canonicalForm(schema: Schema): string {
  return print(schema, false);
}

/** The same with logical types: all that a reader needs to know of a writer's schema. */
export function writerForm(schema: Schema): string {
  return print(schema, true);
}

function print(root: Schema, isWriterForm: boolean): string {
  const defined = new Set<Schema>();
  return JSON.stringify(toJson(root));

  function toJson(schema: Schema): Json {
    if (schema.kind === "union") return schema.branches.map(toJson);
    const type = schema.kind;
    if (type === "array") return { type, items: toJson(schema.items) };
    if (type === "map") return { type, values: toJson(schema.values) };
    const logical = isWriterForm ? logicalAttributes(schema) : undefined;
    if (!("name" in schema)) return logical ? { type, ...logical } : type;
    if (defined.has(schema)) return schema.name;
    defined.add(schema);
    // Read back, a name without a namespace would take that of the type around it.
    const head = { name: schema.name, type, ...(isWriterForm && { namespace: "" }) };
    if (schema.kind === "enum") return { ...head, symbols: schema.symbols };
    if (schema.kind === "fixed") return { ...head, size: schema.size, ...logical };
    return {
      ...head,
      fields: schema.fields.map(({ name, type }) => ({ name, type: toJson(type) })),
    };
  }
}

function logicalAttributes(schema: Schema): Record<string, Json> | undefined {
  const logical = logicalOf(schema);
  if (logical === undefined) return undefined;
  const { name, precision, scale } = logical;
  return { logicalType: name, ...(precision > 0 && { precision, scale }) };
}
