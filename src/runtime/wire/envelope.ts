/** What stands before the parameters of a call, and before the result in a reply. */
import type { Method } from "../../codec/method.js";
import type { Output } from "../../codec/output.js";
import type { Reader } from "../../codec/reader.js";
import { MAX_TIMER_MS } from "../platform.js";
import { CODES, OUTCOMES, type Failure } from "../rpc-error.js";
import {
  HEADER_BYTE,
  HEADER_KEY,
  NO_METADATA,
  skipMetadata,
  writeMetadata,
  writeMetadataBlock,
  type Metadata,
} from "./metadata.js";

/** The result's items may come as control frames, ahead of the reply. */
export const STREAMS_RESULT = 1;
/** The streamed parameter's items follow as control frames. */
export const STREAMS_PARAMETER = 2;

/** A server refuses a queued call up to this long before its deadline, so that its caller hears. */
export const EARLY_REFUSAL_MS = 25;

const MAX_NAME_BYTES = 64 * 1024;
const ENCODED_ONE = 2;
const LONE_HEADER_BYTES = 3;

export interface CallEnvelope {
  flags: number;
  /** The time that is left, or `Infinity`. */
  timeoutMs: number;
  metadata: Metadata;
}

export function writeCallEnvelope(output: Output, envelope: CallEnvelope, name: string): void {
  const { flags, timeoutMs, metadata } = envelope;
  if (metadata !== NO_METADATA) writeMetadataBlock(output, metadata);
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

/** The envelopes of calls with default options, as copying one takes a quarter of the time. */
export class UsualEnvelopes {
  readonly #timeoutMs: number;
  readonly #byMethod: (Uint8Array | undefined)[] = [];

  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  /** Writes any envelope. */
  write(output: Output, envelope: CallEnvelope, { index, name }: Method): void {
    const { flags, timeoutMs, metadata } = envelope;
    const isUsual = flags === 0 && timeoutMs === this.#timeoutMs && metadata === NO_METADATA;
    const known = isUsual ? this.#byMethod[index] : undefined;
    if (known !== undefined) return output.putRaw(known);
    const start = output.position;
    writeCallEnvelope(output, envelope, name);
    if (isUsual) this.#byMethod[index] = output.buffer.slice(start, output.position);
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
const envelope: CallHeader = { flags: 0, timeoutMs: Infinity, metadataBytes: 0, name: "" };

/** Stops at the parameters. The result is overwritten by the next call. */
export function readCallHeader(reader: Reader): Readonly<CallHeader> {
  envelope.flags = 0;
  envelope.timeoutMs = Infinity;
  if (isAtLoneHeader(reader)) {
    reader.advance(LONE_HEADER_BYTES);
    readHeader(reader);
  }
  envelope.metadataBytes = 0;
  if (reader.input[reader.position] === 0) reader.advance(1);
  else envelope.metadataBytes = skipMetadata(reader, readHeader);
  if (reader.end - reader.position > MAX_NAME_BYTES) checkNameLength(reader);
  envelope.name = reader.mapKey();
  return envelope;
}

function checkNameLength(reader: Reader): void {
  const { position } = reader;
  if (reader.length() > MAX_NAME_BYTES) reader.fail(`a name is over ${MAX_NAME_BYTES} bytes`);
  reader.position = position;
}

/** A block of one entry, under `HEADER_KEY`. Knowing it on sight halves the time for an envelope. */
function isAtLoneHeader({ input, position }: Reader): boolean {
  const count = input[position];
  const keyLength = input[position + 1];
  return count === ENCODED_ONE && keyLength === ENCODED_ONE && input[position + 2] === HEADER_BYTE;
}

function readHeader(reader: Reader): void {
  const length = reader.length();
  const end = reader.position + length;
  envelope.flags = reader.int();
  envelope.timeoutMs = reader.length() || Infinity;
  if (reader.position > end) reader.fail("a call's header is too short");
  reader.advance(end - reader.position); // later versions may append fields
}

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

/** A whole reply that holds a system error. Its text starts with the code, for foreign callers. */
export function writeFailure(output: Output, { code, message, outcome }: Failure): void {
  writeMetadata(output, { [CODE_KEY]: code, [OUTCOME_KEY]: outcome });
  output.putByte(1);
  output.putInt(0);
  output.putString(`${code}: ${message}`);
}

export function failureFrom(metadata: Metadata, text: string): Failure {
  const code = CODES.find((known) => known === metadata[CODE_KEY]);
  return {
    code: code ?? "INTERNAL",
    message: code && text.startsWith(`${code}: `) ? text.slice(code.length + 2) : text,
    outcome: OUTCOMES.find((known) => known === metadata[OUTCOME_KEY]) ?? "unknown",
  };
}
