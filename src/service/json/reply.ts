/** Turns the Avro reply to a JSON call into a status and a body. */
import type { Form } from "../../codec/json-form/form.js";
import { STATUS_OF_CODE } from "../../codec/json-form/http.js";
import type { ErrorForm } from "../../codec/json-form/methods.js";
import { printItem } from "../../codec/json-form/print.js";
import { read } from "../../codec/json-form/to-json.js";
import { defaultLimits } from "../../codec/limits.js";
import { readMetadata } from "../../codec/metadata.js";
import type { Reader } from "../../codec/reader.js";
import { LastParsed } from "../../codec/words.js";
import { acquireWriter, releaseWriter } from "../../codec/writer-pool.js";
import type { Failure } from "../../runtime/base/errors.js";
import { copyBytes } from "../../runtime/base/platform.js";
import { failureFrom } from "../../runtime/wire/envelope.js";
import { readHandshakeResponse } from "../../runtime/wire/handshake.js";
import type { Target } from "./request.js";

/** JSON takes more room than Avro. No client could parse more than this as one string. */
const TEXT_LIMITS = { ...defaultLimits, maxMessageBytes: 2 ** 29 };

export interface JsonReply {
  readonly status: number;
  readonly error?: object;
  /** An ask's result, as JSON text. */
  readonly result?: Uint8Array<ArrayBuffer>;
}

export function failureReply({ code, message, outcome, issues }: Failure): JsonReply {
  return { status: STATUS_OF_CODE[code], error: { code, message, outcome, issues } };
}

/** @param target Absent only where the reply is a refusal. */
export function readReply(reader: Reader, target: Target | undefined): JsonReply {
  skipHandshake(reader);
  const metadata = readMetadata(reader);
  if (reader.boolean()) {
    const index = reader.int();
    if (index === 0) return failureReply(failureFrom(metadata, reader.string()));
    return { status: 422, error: readError(reader, target!.form.errors[index - 1]!) };
  }
  const { kind } = target!.method;
  if (kind !== "ask") return { status: kind === "tell" ? 202 : 200 };
  return { status: 200, result: printResult(reader, target!.form.result) };
}

function printResult(reader: Reader, form: Form): Uint8Array<ArrayBuffer> {
  const writer = acquireWriter(TEXT_LIMITS);
  try {
    printItem(writer, reader, form);
    return copyBytes(writer.buffer.subarray(0, writer.position)) as Uint8Array<ArrayBuffer>;
  } finally {
    releaseWriter(writer);
  }
}

const lastHandshake = new LastParsed<true>();

/** It is mostly the same as the last. */
function skipHandshake(reader: Reader): void {
  if (lastHandshake.skip(reader)) return;
  const start = reader.position;
  readHandshakeResponse(reader);
  lastHandshake.keep(reader, start, true);
}

function readError(reader: Reader, { name, form, message }: ErrorForm): object {
  const fields = read(reader, form) as Record<string, unknown>;
  const text = typeof fields.message === "string" ? fields.message : "";
  if (message) delete fields.message;
  return { error: name, message: text, fields };
}
