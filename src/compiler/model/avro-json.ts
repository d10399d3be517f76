/** The model as Avro JSON. Whole schemas are assembled by the code that generated modules use. */
import type { Json, JsonObject } from "../../codec/json.js";
import {
  assembleProtocol,
  LENDS_NAMESPACE,
  relativeName,
  SchemaAssembler,
  type SchemaPart,
} from "../../codec/schema-parts.js";
import { getOrAdd } from "../collections.js";
import { namedTypesIn, protocolTypes, referencesOf } from "./graph.js";
import type { Message, Protocol } from "./modules.js";
import { fullName, isError, isNamed, type Field, type NamedType, type Type } from "./types.js";

/** As Apache's `idl` tool prints it. */
export function protocolJson(protocol: Protocol): JsonObject {
  return assembleProtocol(partOf(protocolDefinition(protocol), protocolTypes(protocol)));
}

/** As Apache's `idl` tool prints it. Several types give an array, in which each is defined once. */
export function schemaJson(schema: Type | readonly Type[]): Json {
  const types = "kind" in schema ? [schema] : schema;
  const definition = "kind" in schema ? typeReference(schema) : schema.map(typeReference);
  return new SchemaAssembler(partOf(definition, namedTypesIn(types))).assemble(definition);
}

function partOf(definition: Json, uses: NamedType[]): SchemaPart {
  const parts = new Map<NamedType, SchemaPart>();
  const namedPart = (type: NamedType): SchemaPart =>
    getOrAdd(parts, type, () => ({
      definition: typeDefinition(type),
      uses: () => referencesOf(type).map(namedPart),
    }));
  return { definition, uses: () => uses.map(namedPart) };
}

/** A type in which every named type, itself included, is only its full name. */
export function typeReference(type: Type): Json {
  if (isNamed(type)) return fullName(type);
  if (type.kind === "converted") return typeReference(type.wire);
  if (type.kind === "union") return type.branches.map((branch) => typeReference(branch.type));
  const { kind, properties } = type;
  if (type.kind === "array") return { type: kind, items: typeReference(type.items), ...properties };
  if (type.kind === "map") return { type: kind, values: typeReference(type.values), ...properties };
  return Object.keys(properties).length === 0 ? kind : { type: kind, ...properties };
}

/** A named type, with references to the others. */
export function typeDefinition(type: NamedType): JsonObject {
  const { name, namespace, doc } = type;
  const aliases = type.aliases.map((alias) =>
    // A bare alias would be read as one in the type's own namespace.
    namespace && !alias.includes(".") ? `.${alias}` : relativeName(alias, namespace),
  );
  return {
    ...present({
      type: isError(type) ? "error" : type.kind,
      name,
      namespace: namespace || undefined,
    }),
    ...present({ doc, ...contents(type), aliases: unlessEmpty(aliases) }),
    ...(type.kind === "record" && lending(type)),
    ...type.properties,
  };
}

/** A protocol without its `types`, with references to them. */
export function protocolDefinition(protocol: Protocol): JsonObject {
  const { name, namespace, doc, messages } = protocol;
  return {
    ...present({ protocol: name, namespace: namespace || undefined, doc }),
    ...lending(protocol),
    ...protocol.properties,
    messages: Object.fromEntries(messages.map((message) => [message.name, messageJson(message)])),
  };
}

/** Only TypeScript input leaves a type's namespace open. */
function lending({ declared, namespace }: NamedType | Protocol): JsonObject {
  return declared && namespace ? { [LENDS_NAMESPACE]: true } : {};
}

function contents(type: NamedType): Record<string, Json | undefined> {
  if (type.kind === "record") return { fields: type.fields.map(fieldJson) };
  if (type.kind === "fixed") return { size: type.size };
  return { symbols: type.symbols.map(({ name }) => name), default: type.default };
}

function fieldJson(field: Field): JsonObject {
  const { name, doc, order } = field;
  return {
    ...present({ name, type: typeReference(field.type), doc, default: field.default }),
    ...present({ order, aliases: unlessEmpty(field.aliases) }),
    ...field.properties,
  };
}

function messageJson(message: Message): JsonObject {
  return {
    ...present({ doc: message.doc }),
    ...message.properties,
    ...present({
      request: message.parameters.map(fieldJson),
      response: typeReference(message.response),
      errors: unlessEmpty(message.errors.map(fullName)),
      "one-way": message.oneWay || undefined,
    }),
  };
}

function present(members: Record<string, Json | undefined>): JsonObject {
  const entries = Object.entries(members).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries) as JsonObject;
}

function unlessEmpty(names: string[]): string[] | undefined {
  return names.length === 0 ? undefined : names;
}
