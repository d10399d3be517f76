/** A protocol that the runtime can call, made from a server's text and not by the compiler. */
import { stringifyJson, type Json } from "../../codec/json.js";
import {
  defineMethod,
  type DeclaredError,
  type Method,
  type TypeCodec,
} from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import type { ParsedMessage, Schema } from "../../codec/resolution/index.js";
import { Stub } from "../../codec/stub.js";
import { streamedItems } from "../../codec/resolution/schema.js";
import { readJson } from "./read-json.js";
import { typeText } from "./type-text.js";
import { writeFields, writeJson } from "./write-json.js";

/** An error that the method declares. */
export class RemoteError extends Error {
  constructor(type: string, fields: Json) {
    super(`${type} ${stringifyJson(fields)}`);
  }
}

export function dynamicProtocol(name: string, text: string, methods: Method[]): Protocol<Stub> {
  return { name, text, methods, createStub: (channel) => new Stub(channel) };
}

/** Its one argument is an object of named parameters. Streamed parameters go whole, as arrays. */
export function dynamicMethod(name: string, message: ParsedMessage): Method {
  const items = streamedItems(message.response);
  return defineMethod({
    index: 0,
    name,
    kind: message.oneWay ? "tell" : items ? "stream" : "ask",
    writeRequest: (writer, [named]) => writeFields(writer, message.request, named as object),
    readRequest: (reader) => [readJson(reader, message.request)],
    invoke() {},
    response: codecOf(items ?? message.response),
    errors: message.errors.branches.slice(1).map(errorOf),
  });
}

function codecOf(schema: Schema): TypeCodec {
  return {
    write: (writer, value, key) => writeJson(writer, schema, value, key),
    read: (reader) => readJson(reader, schema),
  };
}

function errorOf(schema: Schema): DeclaredError {
  const { write, read } = codecOf(schema);
  return {
    type: RemoteError,
    write,
    read: (reader) => new RemoteError(typeText(schema), read(reader) as Json),
  };
}
