/** Turns the Avro reply to a JSON call into a status and a body. */
import { STATUS_OF_CODE } from "../../codec/json-form/http.js";
import type { ErrorForm } from "../../codec/json-form/methods.js";
import { read, readItem } from "../../codec/json-form/to-json.js";
import { readMetadata } from "../../codec/metadata.js";
import type { Reader } from "../../codec/reader.js";
import { Words } from "../../codec/words.js";
import type { Failure } from "../../runtime/base/errors.js";
import { failureFrom } from "../../runtime/wire/envelope.js";
import { readHandshakeResponse } from "../../runtime/wire/handshake.js";
import type { Target } from "./request.js";

export interface JsonReply {
  readonly status: number;
  /** Absent for a tell, and for a stream that has ended well. */
  readonly body: unknown;
}

export function failureReply({ code, message, outcome, issues }: Failure): JsonReply {
  return { status: STATUS_OF_CODE[code], body: { code, message, outcome, issues } };
}

/** @param target Absent only where the reply is a refusal. */
export function readReply(reader: Reader, target: Target | undefined): JsonReply {
  skipHandshake(reader);
  const metadata = readMetadata(reader);
  if (reader.boolean()) {
    const index = reader.int();
    if (index === 0) return failureReply(failureFrom(metadata, reader.string()));
    return { status: 422, body: readError(reader, target!.form.errors[index - 1]!) };
  }
  const { kind } = target!.method;
  if (kind === "ask") return { status: 200, body: readItem(reader, target!.form.result) };
  return { status: kind === "tell" ? 202 : 200, body: undefined };
}

let lastHandshake: Words | undefined;

/** It is mostly the same as the last. */
function skipHandshake(reader: Reader): void {
  if (lastHandshake?.skip(reader)) return;
  const start = reader.position;
  readHandshakeResponse(reader);
  lastHandshake = new Words(reader.input, start, reader.position);
}

function readError(reader: Reader, { name, form, message }: ErrorForm): object {
  const fields = read(reader, form) as Record<string, unknown>;
  const text = typeof fields.message === "string" ? fields.message : "";
  if (message) delete fields.message;
  return { error: name, message: text, fields };
}
