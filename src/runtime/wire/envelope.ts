/** What stands before the parameters of a call, and before the result in a reply. */
import { decodeIssues, encodeIssues } from "../../codec/issues.js";
import { defaultLimits } from "../../codec/limits.js";
import {
  HEADER_KEY,
  NO_METADATA,
  skipMetadata,
  writeMetadata,
  writeMetadataBlock,
  type Metadata,
} from "../../codec/metadata.js";
import { emptyMethod, type Method } from "../../codec/method.js";
import type { Output } from "../../codec/output.js";
import type { Reader } from "../../codec/reader.js";
import { Words } from "../../codec/words.js";
import { CODES, OUTCOMES, type Failure } from "../base/errors.js";
import { MAX_TIMER_MS } from "../base/platform.js";

/** The result's items may come as control frames, ahead of the reply. */
export const STREAMS_RESULT = 1;
/** The streamed parameter's items follow as control frames. */
export const STREAMS_PARAMETER = 2;

/** A server refuses a queued call up to this long before its deadline, so that its caller hears. */
export const EARLY_REFUSAL_MS = 25;

const MAX_NAME_BYTES = 64 * 1024;

export interface CallEnvelope {
  flags: number;
  /** The time that is left, or `Infinity`. */
  timeoutMs: number;
  readonly metadata: Metadata;
}

function writeHeaderAndName(output: Output, flags: number, timeoutMs: number, name: string): void {
  const hasDeadline = timeoutMs <= MAX_TIMER_MS;
  if (hasDeadline || flags !== 0) {
    output.putInt(1);
    output.putString(HEADER_KEY);
    const lengthAt = output.position;
    output.putByte(0);
    output.putInt(flags);
    output.putInt(hasDeadline ? Math.max(Math.ceil(timeoutMs), 1) : 0);
    output.buffer[lengthAt] = (output.position - lengthAt - 1) << 1;
  }
  output.putByte(0);
  output.putString(name);
}

/** Writes envelopes. What follows the metadata is mostly the same as in the method's last call. */
export class EnvelopeWriter {
  readonly #byMethod: ({ timeoutMs: number; words: Words } | undefined)[] = [];

  write(output: Output, { flags, timeoutMs, metadata }: CallEnvelope, method: Method): void {
    if (metadata !== NO_METADATA) writeMetadataBlock(output, metadata);
    const last = flags === 0 ? this.#byMethod[method.index] : undefined;
    if (last?.timeoutMs === timeoutMs) return last.words.writeTo(output);
    const start = output.position;
    writeHeaderAndName(output, flags, timeoutMs, method.name);
    if (flags !== 0 || output.position - start < 4) return;
    const words = new Words(output.buffer, start, output.position);
    this.#byMethod[method.index] = { timeoutMs, words };
  }
}

/** An envelope as the server first reads it. The metadata stays bytes until the call starts. */
export interface CallHeader {
  flags: number;
  timeoutMs: number;
  /** The heap that the metadata will take; 0 for none. */
  metadataBytes: number;
  name: string;
}

// Reading is synchronous, so one object serves every call.
const header: CallHeader = { flags: 0, timeoutMs: Infinity, metadataBytes: 0, name: "" };

/** Stops at the parameters. The result is overwritten by the next call. */
export function readCallHeader(reader: Reader): Readonly<CallHeader> {
  header.flags = 0;
  header.timeoutMs = Infinity;
  header.metadataBytes = skipMetadata(reader, readFlagsAndTimeout);
  if (reader.end - reader.position > MAX_NAME_BYTES) checkNameLength(reader);
  header.name = reader.mapKey();
  return header;
}

function checkNameLength(reader: Reader): void {
  const { position } = reader;
  if (reader.length() > MAX_NAME_BYTES) reader.fail(`a name is over ${MAX_NAME_BYTES} bytes`);
  reader.position = position;
}

function readFlagsAndTimeout(reader: Reader): void {
  const length = reader.length();
  const end = reader.position + length;
  header.flags = reader.int();
  header.timeoutMs = reader.length() || Infinity;
  if (reader.position > end) reader.fail("a call's header is too short");
  reader.advance(end - reader.position); // later versions may append fields
}

/** Avro's ping is a call with no name. */
export const PING_METHOD = emptyMethod("", "idempotent");
/** No metadata, and no name. */
export const PING_MESSAGE = Uint8Array.of(0, 0);

export function writeResultEnvelope(output: Output): void {
  output.putByte(0);
  output.putByte(0);
}

/** @param index Among the method's declared errors. */
export function writeErrorEnvelope(output: Output, index: number): void {
  output.putByte(0);
  output.putByte(1);
  output.putInt(index + 1);
}

const CODE_KEY = "rpcgen.code";
const OUTCOME_KEY = "rpcgen.outcome";

const MAX_FAILURE_LENGTH = 4096;

/**
 * A whole reply that holds a system error. Its text starts with the code, for foreign callers, and is
 * cut to fit the caller's limit, as a larger frame would close the connection.
 */
export function writeFailure(output: Output, failure: Failure): void {
  const { code, message, outcome } = failure;
  const maxLength = output.limits.maxMessageBytes / 3 - 40;
  const room = Math.min(Math.max(maxLength, 100), MAX_FAILURE_LENGTH);
  const issues = encodeIssues(failure.issues, maxLength - message.length - 20);
  output.limits = defaultLimits;
  writeMetadata(output, { [CODE_KEY]: code, [OUTCOME_KEY]: outcome, ...issues });
  output.putByte(1);
  output.putInt(0);
  output.putString(`${code}: ${message.slice(0, room)}`);
}

export function failureFrom(metadata: Metadata, text: string): Failure {
  const code = CODES.find((known) => known === metadata[CODE_KEY]);
  return {
    code: code ?? "INTERNAL",
    message: code && text.startsWith(`${code}: `) ? text.slice(code.length + 2) : text,
    outcome: OUTCOMES.find((known) => known === metadata[OUTCOME_KEY]) ?? "unknown",
    issues: decodeIssues(metadata),
  };
}
