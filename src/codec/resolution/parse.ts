/** Reads a peer's schema or protocol. It checks what reading data depends on, and no more. */
import { describeValue } from "../describe.js";
import { isJsonObject, type Json, type JsonObject } from "../json.js";
import { definitionOf, type Protocol } from "../protocol.js";
import { assembleProtocol } from "../schema-parts.js";
import { parseLogical } from "./logical.js";
import { invalid, overLimit, parseSchemaText } from "./schema-text.js";
import {
  unqualified,
  type ArraySchema,
  type MapSchema,
  type NamedSchema,
  type PrimitiveSchema,
  type RecordSchema,
  type Schema,
  type SchemaField,
  type UnionSchema,
} from "./schema.js";

export interface ParsedMessage {
  oneWay: boolean;
  /** A record of the parameters. */
  request: RecordSchema;
  response: Schema;
  /** The system error's "string" comes first. */
  errors: UnionSchema;
}

export interface ParsedProtocol {
  /** With its namespace. */
  name: string;
  messages: ReadonlyMap<string, ParsedMessage>;
}

/** A namespace is stated once but copied into every name in it. */
const MAX_NAMESPACE_LENGTH = 256;
const MAX_MENTIONS = 2 ** 17;
const PRIMITIVE = /^(null|boolean|int|long|float|double|bytes|string)$/;

type Input = Json | undefined;
type Assign = (schema: Schema) => void;

export function parseSchema(json: Json): Schema {
  const parser = new Parser();
  let root!: Schema;
  parser.type(json, "", (schema) => (root = schema));
  parser.finish();
  return root;
}

/** Takes untrusted text. Throws an error that gives the reason if it is no protocol, or too large. */
export function parseProtocol(text: string): ParsedProtocol {
  return parseProtocolJson(parseSchemaText(text));
}

/** For the reader's side, whose defaults must be exact: `text` has a default of NaN as a string. */
export function parseOwnProtocol(protocol: Protocol): ParsedProtocol {
  const parts = definitionOf(protocol);
  return parts ? parseProtocolJson(assembleProtocol(parts)) : parseProtocol(protocol.text);
}

function parseProtocolJson(input: Json): ParsedProtocol {
  const json = object(input, "a protocol");
  const name = qualify(string(json.protocol, "a protocol's name"), json.namespace);
  const namespace = namespaceOf(name);
  const parser = new Parser();
  for (const type of list(json.types, "types")) parser.type(type, namespace, () => {});
  const messages = new Map<string, ParsedMessage>();
  const declared = object(json.messages ?? {}, "messages");
  for (const [key, value] of Object.entries(declared)) {
    const { request, response, errors, "one-way": oneWay } = object(value, "a message");
    const message = {
      oneWay: oneWay === true,
      request: { kind: "record", name: "", aliases: [], fields: parser.fields(request, namespace) },
      errors: parser.union(["string", ...list(errors, "errors")], namespace),
    } as unknown as ParsedMessage;
    parser.type(response ?? "null", namespace, (schema) => (message.response = schema));
    messages.set(key, message);
  }
  parser.finish();
  for (const [key, message] of messages) markStreams(message, declared[key] as JsonObject);
  return { name, messages };
}

/**
 * As the compiler has it: the mark may be on the array, or on the message or parameter that holds
 * it, and only the first marked parameter of a two-way message is a stream.
 */
function markStreams({ oneWay, request, response }: ParsedMessage, json: JsonObject): void {
  if (response.kind === "array") response.stream ||= json.stream === true;
  let hasRoom = !oneWay;
  request.fields.forEach(({ type }, index) => {
    if (type.kind !== "array") return;
    const parameter = (json.request as JsonObject[])[index]!;
    type.stream = hasRoom && (type.stream || parameter.stream === true);
    if (type.stream) hasRoom = false;
  });
}

/** Works through a queue, so that no schema overflows the stack and a name may precede its type. */
class Parser {
  readonly #named = new Map<string, NamedSchema>();
  readonly #definitions: (() => void)[] = [];
  readonly #references: (() => void)[] = [];

  /** `assign` is called by `finish`. */
  type(json: Input, namespace: string, assign: Assign): void {
    if (this.#definitions.length >= MAX_MENTIONS) overLimit(`${MAX_MENTIONS} mentions of types`);
    this.#definitions.push(() => this.#parse(json, namespace, assign));
  }

  finish(): void {
    for (const define of this.#definitions) define();
    for (const refer of this.#references) refer();
  }

  union(json: readonly Json[], namespace: string): UnionSchema {
    const branches = new Array<Schema>(json.length);
    json.forEach((branch, index) =>
      this.type(branch, namespace, (schema) => {
        if (schema.kind === "union") invalid("a union holds a union");
        branches[index] = schema;
      }),
    );
    return { kind: "union", branches };
  }

  fields(json: Input, namespace: string): SchemaField[] {
    const names = new Set<string>();
    return list(json, "fields").map((item) => {
      const { name, aliases, type, default: fallback } = object(item, "a field");
      const field = {
        name: string(name, "a field's name"),
        aliases: strings(aliases, "aliases"),
        default: fallback,
      } as unknown as SchemaField;
      if (names.has(field.name)) invalid(`two fields are named ${describeValue(name)}`);
      names.add(field.name);
      this.type(type, namespace, (schema) => (field.type = schema));
      return field;
    });
  }

  #parse(input: Input, namespace: string, assign: Assign): void {
    if (Array.isArray(input)) return assign(this.union(input, namespace));
    const json = typeof input === "string" ? { type: input } : object(input, "a type");
    const kind = json.type;
    if (typeof kind !== "string") return this.type(kind, namespace, assign);
    if (PRIMITIVE.test(kind)) {
      return assign({ kind, logical: parseLogical(kind, json) } as PrimitiveSchema);
    }
    if (json === input) {
      if (kind === "array") {
        const array = { kind, stream: json.stream === true } as ArraySchema;
        this.type(json.items, namespace, (schema) => (array.items = schema));
        return assign(array);
      }
      if (kind === "map") {
        const map = { kind } as MapSchema;
        this.type(json.values, namespace, (schema) => (map.values = schema));
        return assign(map);
      }
      if (/^(record|error|enum|fixed)$/.test(kind)) return assign(this.#define(json, namespace));
    }
    this.#references.push(() =>
      assign(
        this.#named.get(qualify(kind, namespace)) ??
          this.#named.get(kind) ??
          invalid(`unknown type ${describeValue(kind)}`),
      ),
    );
  }

  #define(json: JsonObject, enclosing: string): NamedSchema {
    // avsc lets a type go without a name.
    const name = qualify(string(json.name ?? "", "a type's name"), json.namespace ?? enclosing);
    const namespace = namespaceOf(name);
    const aliases = strings(json.aliases, "aliases").map((alias) => qualify(alias, namespace));
    let schema: NamedSchema;
    if (json.type === "enum") {
      const symbols = strings(json.symbols ?? null, "symbols");
      schema = { kind: "enum", name, aliases, symbols, default: json.default as string };
    } else if (json.type === "fixed") {
      const size = json.size as number;
      if (size !== size >>> 0) expected("a fixed's size", size);
      schema = { kind: "fixed", name, aliases, size, logical: parseLogical("fixed", json, size) };
    } else {
      const fields = this.fields(json.fields ?? null, namespace);
      schema = { kind: "record", name, aliases, fields };
    }
    if (this.#named.has(name)) invalid(`two types are named ${describeValue(name)}`);
    if (json.name) this.#named.set(name, schema);
    return schema;
  }
}

function qualify(name: string, namespace: Input): string {
  if (name.includes(".") || !namespace || !name) return name.replace(/^\./, "");
  return `${string(namespace, "a namespace")}.${name}`;
}

function namespaceOf(name: string): string {
  const namespace = name.slice(0, -unqualified(name).length - 1);
  if (namespace.length > MAX_NAMESPACE_LENGTH) {
    overLimit(`${MAX_NAMESPACE_LENGTH} characters in a namespace`);
  }
  return namespace;
}

function object(json: Input, what: string): JsonObject {
  return isJsonObject(json) ? json : expected(what, json);
}

function string(json: Input, what: string): string {
  return typeof json === "string" ? json : expected(what, json);
}

function list(json: Input = [], what: string): readonly Json[] {
  return Array.isArray(json) ? json : expected(`a list of ${what}`, json);
}

function strings(json: Input, what: string): string[] {
  return list(json, what).map((item) => string(item, `a name among ${what}`));
}

function expected(what: string, json: Input): never {
  return invalid(`expected ${what}, got ${describeValue(json)}`);
}
