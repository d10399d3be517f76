/**
 * A type's JSON form. JSON is made from a value's Avro bytes and turned back into them, so generated
 * code does all that concerns JavaScript, and only has to say where a value looks unlike its schema.
 */
import type { DecimalFormat } from "../decimal.js";
import { isJsonObject, type Json, type JsonObject } from "../json.js";
import { parseLogical } from "../resolution/logical.js";
import { memoize, type Schema } from "../resolution/schema.js";
import { fullNameOf, type Hints, type SchemaPart } from "../schema-parts.js";
import { ownProperty } from "../values.js";

// prettier-ignore
export type Look =
  | "null" | "absent" | "constant" | "boolean" | "int" | "number" | "bigint" | "unsigned"
  | "float" | "double" | "string" | "bytes" | "date" | "timestamp" | "decimal" | "enum" | "json"
  | "array" | "map" | "object" | "tuple" | "wrapper" | "union";

/** The members of `Hints` that are no field, symbol, branch or method. */
export interface Marks {
  readonly $as?: Look;
  /** The name in JavaScript, of a field or a method. */
  readonly $key?: string;
  /** The field takes the properties or items that the others leave. */
  readonly $rest?: true;
  /** All that a literal type or a constant can be. */
  readonly $oneOf?: readonly unknown[];
  /** The `$type` that a branch always has: beside a record's fields, or in a box. */
  readonly $tag?: string;
  readonly $box?: string;
  /** For OpenAPI only. */
  readonly $deprecated?: true;
}

export interface FormField {
  readonly name: string;
  readonly key: string;
  readonly type: Form;
  readonly default: Json | undefined;
  readonly doc: Json | undefined;
  readonly marks: Marks;
}

/** It has the members of a `Schema` too, so that defaults are encoded as resolution does it. */
export class Form {
  readonly kind: Schema["kind"];
  readonly look: Look;
  readonly definition: JsonObject;
  readonly marks: Marks;
  /** Of an array or a map. */
  readonly items!: Form;
  readonly branches: readonly Form[] = [];
  /** For each branch. */
  readonly branchMarks: readonly Marks[] = [];
  /** An enum's values in the order of its symbols, or those of a literal type. */
  readonly choices: readonly unknown[] | undefined;
  readonly decimal: DecimalFormat | undefined;
  readonly #hints: Hints;
  readonly #scope: Scope;
  #fields: readonly FormField[] | undefined = undefined;

  constructor(schema: Json, hints: Hints | undefined, scope: Scope) {
    const definition = isJsonObject(schema) ? schema : { type: schema };
    const { type, items, values, symbols } = definition;
    this.definition = definition;
    this.kind = Array.isArray(type)
      ? "union"
      : type === "error"
        ? "record"
        : (type as Schema["kind"]);
    this.marks = marksOf(hints);
    // The hints of these are for their parts.
    const own: Marks = /^(array|map|union)$/.test(this.kind) ? {} : this.marks;
    this.look = own.$as ?? usualLook(schema);
    this.#hints = hints ?? {};
    this.#scope = scope;
    this.choices =
      this.kind === "enum"
        ? (symbols as string[]).map((name): unknown => ownProperty(hints, name) ?? name)
        : own.$oneOf;
    const logical = this.look === "decimal" && parseLogical(this.kind, definition, this.size);
    this.decimal = logical ? { ...logical, size: this.size! } : undefined;
    if (this.look === "array" || this.look === "map")
      this.items = formIn(scope, items ?? values!, hints);
    if (!Array.isArray(type)) return;
    // A plain word is for the first branch, which is null's place.
    const ofBranch = (at: number): Hints | undefined =>
      ownProperty(hints, `${at}`) ?? (at === 0 ? this.marks.$as : undefined);
    this.branches = type.map((branch, at) => formIn(scope, branch, ofBranch(at)));
    this.branchMarks = type.map((_, at) => marksOf(ofBranch(at)));
  }

  /** With its namespace; "" if it has none. */
  get name(): string {
    return fullNameOf(this.definition);
  }

  get size(): number | undefined {
    return this.kind === "fixed" ? (this.definition.size as number) : undefined;
  }

  get symbols(): Json | undefined {
    return this.definition.symbols;
  }

  get values(): Form {
    return this.items;
  }

  /** Made when first needed, as records may refer to each other in rings and long chains. */
  get fields(): readonly FormField[] {
    return (this.#fields ??= ((this.definition.fields ?? []) as JsonObject[]).map((field) => {
      const name = field.name as string;
      const hints = ownProperty(this.#hints, name) as Hints | undefined;
      const marks = marksOf(hints);
      const type = formIn(this.#scope, field.type!, hints);
      return { name, key: marks.$key ?? name, type, default: field.default, doc: field.doc, marks };
    }));
  }
}

const LOOKS: Readonly<Record<string, Look>> = {
  long: "bigint",
  fixed: "bytes",
  record: "object",
  error: "object",
  date: "date",
  decimal: "decimal",
  "timestamp-millis": "timestamp",
};

/** How a value of the schema looks if nothing else is said. */
export function usualLook(schema: Json): Look {
  if (Array.isArray(schema)) return "union";
  const definition = isJsonObject(schema) ? schema : { type: schema };
  const kind = definition.type as string;
  const size = kind === "fixed" ? (definition.size as number) : undefined;
  return LOOKS[parseLogical(kind, definition, size)?.name ?? ""] ?? LOOKS[kind] ?? (kind as Look);
}

export function marksOf(hints: Hints | undefined): Marks {
  return (typeof hints === "string" ? { $as: hints } : (hints ?? {})) as Marks;
}

/** The named types that a definition mentions. */
export type Scope = ReadonlyMap<string, SchemaPart>;

export function scopeOf({ uses, json }: SchemaPart): Scope {
  if (json === undefined) {
    throw new TypeError(
      "this code was generated before rpcgen had JSON: run rpcgen generate again",
    );
  }
  return new Map((uses?.() ?? []).map((part) => [fullNameOf(part.definition as JsonObject), part]));
}

export function formIn(scope: Scope, schema: Json, hints: Hints | undefined): Form {
  const named = typeof schema === "string" ? scope.get(schema) : undefined;
  return named ? formOf(named) : new Form(schema, hints, scope);
}

export const formOf = memoize((part: SchemaPart): Form =>
  formIn(scopeOf(part), part.definition, part.json),
);
