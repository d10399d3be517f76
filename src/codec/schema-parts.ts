/**
 * Generated code states each named type once, and refers to others by full name, so that its size
 * grows in step with the number of types. Whole schemas are assembled here, when first needed.
 */
import { isJsonObject, type Json, type JsonObject } from "./json.js";

export interface SchemaPart {
  /** Avro JSON in which every other named type is only its full name. */
  readonly definition: Json;
  /** The types that `definition` names. A function, as modules may import each other. */
  readonly uses?: (() => readonly SchemaPart[]) | undefined;
  /** Where values look unlike the schema. Absent in code that was generated before there was JSON. */
  readonly json?: Hints | undefined;
}

export type Hints = string | { readonly [name: string]: unknown };

/**
 * Marks a definition whose namespace also goes to the types within it that have none. Avro has no
 * way to name those from inside a namespace, and only some implementations guess.
 */
export const LENDS_NAMESPACE = "$lendsNamespace";

type Draft = Record<string, Json>;

/** A place in the result that still holds a part's text. */
interface Slot {
  readonly owner: Draft | Json[];
  readonly key: string | number;
  readonly namespace: string;
}

const NAMED_KINDS: readonly unknown[] = ["record", "error", "enum", "fixed"];
const KINDS =
  /^(null|boolean|int|long|float|double|bytes|string|record|enum|fixed|array|map|union)$/;

/**
 * Replaces the first mention of each named type with its definition, and writes names as Apache's
 * tools do. It keeps its own stack, as a chain of references may be thousands long.
 */
export class SchemaAssembler {
  readonly #definitions = new Map<string, JsonObject>();
  readonly #written = new Set<string>();
  readonly #lent = new Set<Json | undefined>();

  constructor(root: SchemaPart) {
    const parts = new Set([root]);
    for (const { definition, uses } of parts) {
      const name = definedName(definition);
      if (name !== undefined) this.#definitions.set(name, definition as JsonObject);
      if (isJsonObject(definition) && definition[LENDS_NAMESPACE])
        this.#lent.add(definition.namespace);
      for (const part of uses?.() ?? []) parts.add(part);
    }
  }

  /** @param namespace That of the enclosing type or protocol. */
  assemble(schema: Json, namespace = ""): Json {
    const result = [schema];
    const slots: Slot[] = [{ owner: result, key: 0, namespace }];
    for (let slot = slots.pop(); slot !== undefined; slot = slots.pop()) {
      const owner = slot.owner as Draft;
      const inner: Slot[] = [];
      owner[slot.key] = this.#expand(owner[slot.key]!, slot.namespace, inner);
      while (inner.length > 0) slots.push(inner.pop()!);
    }
    return result[0]!;
  }

  /** Copies one level of a schema, and lists the places of the schemas inside it. */
  #expand(schema: Json, namespace: string, inner: Slot[]): Json {
    const name = typeof schema === "string" ? schema : definedName(schema);
    if (name !== undefined) return this.#mention(name, namespace, inner);
    if (!isJsonObject(schema)) {
      const owner = [...(schema as Json[])];
      for (const key of owner.keys()) inner.push({ owner, key, namespace });
      return owner;
    }
    const owner = { ...schema };
    if (owner.type === "array") inner.push({ owner, key: "items", namespace });
    if (owner.type === "map") inner.push({ owner, key: "values", namespace });
    return owner;
  }

  #mention(name: string, enclosing: string, inner: Slot[]): Json {
    const definition = this.#definitions.get(name);
    if (definition === undefined) return name;
    const own = (definition.namespace ?? "") as string;
    const isHidden = own === "" && this.#definitions.has(`${enclosing}.${name}`);
    const borrows = own === "" && !isHidden && this.#lent.has(enclosing);
    const [namespace, fullName] = borrows ? [enclosing, `${enclosing}.${name}`] : [own, name];
    if (this.#written.has(fullName))
      return isHidden ? `.${name}` : relativeName(fullName, enclosing);
    this.#written.add(fullName);
    const whole: Draft = { type: definition.type!, name, namespace, ...definition };
    delete whole[LENDS_NAMESPACE];
    if (namespace === enclosing) delete whole.namespace;
    if (whole.type === "record" || whole.type === "error") {
      const fields = (whole.fields as JsonObject[]).map((field) => ({ ...field }));
      for (const owner of fields) inner.push({ owner, key: "type", namespace });
      whole.fields = fields;
    }
    return whole;
  }
}

/** @param protocol Its definition has no `types`: they are what it uses. */
export function assembleProtocol(protocol: SchemaPart): JsonObject {
  const assembler = new SchemaAssembler(protocol);
  const { messages = {}, ...header } = protocol.definition as Draft;
  delete header[LENDS_NAMESPACE];
  const assemble = (schema: Json): Json =>
    assembler.assemble(schema, header.namespace as string | undefined);
  const types = (protocol.uses?.() ?? [])
    .map(({ definition }) => assemble(definition))
    // A name alone means that an earlier type holds the definition.
    .filter((type) => typeof type !== "string");
  const entries = Object.entries(messages as Record<string, JsonObject>).map(([name, message]) => {
    const request = (message.request as JsonObject[]).map((parameter) => ({
      ...parameter,
      type: assemble(parameter.type!),
    }));
    const whole: Draft = { ...message, request, response: assemble(message.response!) };
    if (message.errors !== undefined) whole.errors = assemble(message.errors);
    return [name, whole] as const;
  });
  return { ...header, types, messages: Object.fromEntries(entries) };
}

/** Drops the namespace where it goes without saying, unless the rest would read as a type's kind. */
export function relativeName(fullName: string, namespace: string): string {
  const dot = fullName.lastIndexOf(".");
  const name = fullName.slice(dot + 1);
  const isInside = dot > 0 && fullName.slice(0, dot) === namespace;
  return isInside && !KINDS.test(name) ? name : fullName;
}

function definedName(schema: Json): string | undefined {
  return isJsonObject(schema) && NAMED_KINDS.includes(schema.type) ? fullNameOf(schema) : undefined;
}

/** "" for a type that has no name. */
export function fullNameOf(definition: JsonObject): string {
  const { name = "", namespace } = definition as { name?: string; namespace?: string };
  return namespace ? `${namespace}.${name}` : name;
}
