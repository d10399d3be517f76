import { stringifyJson, type JsonObject } from "./json.js";
import type { Method } from "./method.js";
import { assembleProtocol, type SchemaPart } from "./schema-parts.js";
import type { Channel } from "./stub.js";

export interface ProtocolDefinition<Client, Handlers> extends SchemaPart {
  /** The protocol's Avro JSON without `types`, which `uses` lists. */
  readonly definition: JsonObject;
  readonly methods: readonly Method<Handlers>[];
  readonly createStub: (channel: Channel) => Client;
}

/** What `serve` and `connect` take. */
export interface Protocol<Client = unknown, Handlers = never> {
  /** With its namespace. */
  readonly name: string;
  /** The whole Avro protocol as JSON text, as the handshake sends it. */
  readonly text: string;
  /** For the runtime. */
  readonly methods: readonly Method<Handlers>[];
  /** For the runtime. */
  readonly createStub: (channel: Channel) => Client;
}

/** By this key another installed copy finds a protocol's definition too. */
const DEFINITION = Symbol.for("rpcgen.definition");

export function definitionOf(protocol: Protocol): SchemaPart | undefined {
  return Reflect.get(protocol, DEFINITION) as SchemaPart | undefined;
}

export function defineProtocol<Client, Handlers>(
  parts: ProtocolDefinition<Client, Handlers>,
): Protocol<Client, Handlers> {
  const { protocol, namespace = "" } = parts.definition as { protocol: string; namespace?: string };
  let text: string | undefined;
  const result = {
    name: namespace ? `${namespace}.${protocol}` : protocol,
    methods: parts.methods,
    createStub: parts.createStub,
    get text() {
      return (text ??= stringifyJson(assembleProtocol(parts)));
    },
  };
  return Object.defineProperty(result, DEFINITION, { value: parts });
}
