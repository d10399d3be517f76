/** JSON forms as JSON Schemas. Named types become components. */
import type { Form, FormField } from "../../codec/json-form/form.js";
import { defaultBytes } from "../../codec/json-form/from-json.js";
import { formatChoice, SPECIAL_NUMBERS } from "../../codec/json-form/scalars.js";
import { openBytes, read } from "../../codec/json-form/to-json.js";
import { branchesOf, isOptional, type Branch } from "../../codec/json-form/unions.js";
import { unqualified } from "../../codec/resolution/schema.js";

export type JsonSchema = Record<string, unknown>;

const floating = (format: string): JsonSchema => ({
  anyOf: [
    { type: "number", format },
    { type: "string", enum: SPECIAL_NUMBERS },
  ],
});

const SCALARS: Partial<Record<Form["look"], JsonSchema>> = {
  null: { type: "null" },
  absent: { type: "null" },
  boolean: { type: "boolean" },
  int: { type: "integer", format: "int32", minimum: -(2 ** 31), maximum: 2 ** 31 - 1 },
  number: { type: "integer", format: "int64", minimum: 1 - 2 ** 53, maximum: 2 ** 53 - 1 },
  bigint: { type: "string", format: "int64", pattern: "^-?[0-9]{1,19}$" },
  unsigned: { type: "string", format: "uint64", pattern: "^[0-9]{1,20}$" },
  float: floating("float"),
  double: floating("double"),
  string: { type: "string" },
  bytes: { type: "string", format: "byte", contentEncoding: "base64" },
  date: { type: "string", format: "date" },
  timestamp: { type: "string", format: "date-time" },
  decimal: { type: "string", format: "decimal", pattern: "^-?[0-9]+(\\.[0-9]+)?$" },
  json: {},
};

export function objectOf(properties: JsonSchema, required = Object.keys(properties)): JsonSchema {
  return { type: "object", properties, ...(required.length > 0 && { required }) };
}

export function oneOfValues(...values: unknown[]): JsonSchema {
  const types = new Set(values.map((value) => (value === null ? "null" : typeof value)));
  if (types.size === 0) return { not: {} };
  const type = values.every(Number.isInteger) ? "integer" : [...types][0];
  return { ...(types.size === 1 && { type }), enum: values };
}

export function anyOf(schemas: JsonSchema[]): JsonSchema {
  return schemas.length > 1 ? { anyOf: schemas } : (schemas[0] ?? { not: {} });
}

export function documented(doc: unknown, { $deprecated }: Form["marks"]): JsonSchema {
  return {
    ...(doc !== undefined && { description: doc }),
    ...($deprecated && { deprecated: true }),
  };
}

export class Components {
  readonly #names = new Map<object, string>();
  /** Each is made only at the end, as a chain of references may be thousands long. */
  readonly #makers = new Map<string, () => JsonSchema>();

  /** The same `owner` gets the same component. Namesakes get a number. */
  refer(owner: object, wanted: string, make: () => JsonSchema): JsonSchema {
    let name = this.#names.get(owner);
    if (name === undefined) {
      name = wanted;
      for (let count = 2; this.#makers.has(name); count++) name = `${wanted}_${count}`;
      this.#names.set(owner, name);
      this.#makers.set(name, make);
    }
    return { $ref: `#/components/schemas/${name}` };
  }

  finish(): JsonSchema {
    const schemas = new Map<string, JsonSchema>();
    for (const [name, make] of this.#makers) schemas.set(name, make());
    return Object.fromEntries(schemas);
  }

  /** @param mayBeAbsent As a field may. Elsewhere, `null` stands for an absent value. */
  schemaOf(form: Form, mayBeAbsent = false): JsonSchema {
    if (form.look === "union") return this.#union(form, mayBeAbsent);
    if (form.name === "" || form.look === "constant" || form.look === "absent")
      return this.#define(form);
    const make = (): JsonSchema => ({
      ...documented(form.definition.doc, form.marks),
      ...this.#define(form),
    });
    return this.refer(form, unqualified(form.name), make);
  }

  objectWith(fields: readonly FormField[]): JsonSchema {
    const properties = fields.map((field) => [field.key, this.#field(field)]);
    const required = fields.filter((field) => !isOptional(field)).map(({ key }) => key);
    return objectOf(Object.fromEntries(properties), required);
  }

  /** For a record that looks like an object, with only these of its fields. */
  recordWith(fields: readonly FormField[]): JsonSchema {
    const rest = fields.find(({ marks }) => marks.$rest);
    const schema = this.objectWith(fields.filter((field) => field !== rest));
    return rest ? { ...schema, additionalProperties: this.schemaOf(rest.type.items) } : schema;
  }

  #define(form: Form): JsonSchema {
    if (form.choices) return oneOfValues(...form.choices.map(formatChoice));
    switch (form.look) {
      case "object":
        return this.recordWith(form.fields);
      case "wrapper":
        return this.schemaOf(form.fields[0]!.type);
      case "tuple":
        return this.#tuple(form);
      case "array":
        return { type: "array", items: this.schemaOf(form.items) };
      case "map":
        return { type: "object", additionalProperties: this.schemaOf(form.items) };
      default:
        return SCALARS[form.look]!;
    }
  }

  #field(field: FormField): JsonSchema {
    const bytes = defaultBytes(field);
    const fallback = bytes && read(openBytes(bytes), field.type);
    return {
      ...this.schemaOf(field.type, true),
      ...documented(field.doc, field.marks),
      ...(fallback != null && { default: fallback }),
    };
  }

  #tuple({ fields }: Form): JsonSchema {
    const rest = fields.find(({ marks }) => marks.$rest);
    const leading = fields.filter((field) => field !== rest);
    return {
      type: "array",
      ...(leading.length > 0 && { prefixItems: leading.map(({ type }) => this.schemaOf(type)) }),
      minItems: leading.findLastIndex((field) => !isOptional(field)) + 1,
      ...(rest ? { items: this.schemaOf(rest.type.items) } : { maxItems: fields.length }),
    };
  }

  #union(union: Form, mayBeAbsent: boolean): JsonSchema {
    const branches = branchesOf(union)
      .filter(({ form }) => !(mayBeAbsent && form.look === "absent" && union.branches.length > 1))
      .sort((a, b) => a.index - b.index);
    return anyOf(branches.flatMap((branch) => this.#branch(branch)));
  }

  #branch({ form, label, style }: Branch): JsonSchema[] {
    const schema = this.schemaOf(form);
    const $type = oneOfValues(label);
    if (style === "tag") return [{ allOf: [objectOf({ $type }), schema] }];
    const required = form.look === "absent" || form.look === "json" ? ["$type"] : undefined;
    const box = objectOf({ $type, value: schema }, required);
    return { plain: [schema], maybe: [schema, box], box: [box] }[style];
  }
}
