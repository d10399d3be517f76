import type { Location, SourceFile } from "../diagnostics.js";
import type { Annotated, Documented, Field, Named, NamedType, RecordType, Type } from "./types.js";
import type { TypeExpression } from "./user-types.js";

/** What one source file defines. Each gives one generated module. */
export interface Module {
  source: SourceFile;
  language: "avro" | "typescript";
  /** Every named type that the run reaches is listed by exactly one module. */
  types: NamedType[];
  aliases: TypeAlias[];
  protocols: Protocol[];
}

/** Gives a codec to a type that has no Avro name: `type Shape = A | B`, or an `.avsc` of a union. */
export interface TypeAlias extends Documented {
  name: string;
  type: Type;
  declared?: TypeExpression;
  location: Location;
}

/** Its name may hold characters that other Avro names may not, such as hyphens. */
export interface Protocol extends Named {
  /** The `types` of its Avro JSON, imported ones included, in order. */
  types: NamedType[];
  messages: Message[];
  /** The user's gateway interface. */
  declared?: TypeExpression;
}

export const NO_RESULT: Type = { kind: "null", view: { as: "void" }, properties: {} };

export interface Message extends Annotated, Documented {
  /** On the wire. */
  name: string;
  /** The method of stubs and handlers. Any text, but never `then`, `getAddress` or `getHostname`. */
  key: string;
  parameters: Field[];
  /** A null with the "void" view where there is no result. */
  response: Type;
  /** For a TypeScript gateway: the type that the promise holds, or the stream's item. */
  declaredResponse?: TypeExpression;
  /** Without the system error that Avro puts first. */
  errors: RecordType[];
  oneWay: boolean;
  /** `properties` holds the same, for the Avro JSON. */
  retry?: "idempotent" | "atMostOnce";
  location: Location;
}
