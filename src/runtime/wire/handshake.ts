import { NO_METADATA, readMetadata, skipMetadata, writeMetadata } from "../../codec/metadata.js";
import type { Metadata } from "../../codec/metadata.js";
import type { Output } from "../../codec/output.js";
import { toHex, type ProtocolText } from "../../codec/protocol-text.js";
import type { Reader } from "../../codec/reader.js";
import type { LastParsed } from "../../codec/words.js";
import { readCapabilities, type Capabilities } from "./capabilities.js";

const MATCHES = ["BOTH", "CLIENT", "NONE"] as const;
export type Match = (typeof MATCHES)[number];
const HASH_BYTES = 16;

/** A frame with a handshake may exceed the message limit by this much, to hold a protocol's text. */
export const MAX_HANDSHAKE_BYTES = 512 * 1024;

/** Of a handshake's metadata, which is read before its sender is known. */
export const MAX_CREDENTIAL_BYTES = 64 * 1024;
/** Credentials at their limit, with their lengths and the capabilities. */
const MAX_METADATA_BYTES = MAX_CREDENTIAL_BYTES + 4096;

export interface HandshakeRequest {
  readonly clientHash: Uint8Array;
  readonly clientText: Uint8Array | undefined;
  readonly serverHash: Uint8Array;
  readonly metadata: Metadata;
}

export interface ReceivedRequest extends Pick<HandshakeRequest, "clientText" | "metadata"> {
  /** The hashes, in hexadecimal. */
  readonly clientKey: string;
  readonly serverKey: string;
  readonly capabilities: Capabilities;
  /** The most heap that the metadata takes. `Infinity` if it was over its limit, and left out. */
  readonly metadataBytes: number;
  /** Java always sends a map, if only an empty one. */
  readonly hasMetadata: boolean;
}

export interface HandshakeResponse {
  readonly match: Match;
  /** Absent where the client's guess was right. */
  readonly server: ProtocolText | undefined;
  readonly metadata: Metadata;
}

export function writeHandshakeRequest(output: Output, request: HandshakeRequest): void {
  output.putRaw(request.clientHash);
  writeOptional(output, request.clientText, (text) => output.putBytes(text));
  output.putRaw(request.serverHash);
  writeOptionalMetadata(output, request.metadata);
}

export function readHandshakeRequest(
  reader: Reader,
  last?: LastParsed<ReceivedRequest>,
): ReceivedRequest {
  const start = reader.position;
  const repeated = last?.skip(reader);
  if (repeated !== undefined) return repeated;
  const request = parseRequest(reader);
  // A foreign caller's metadata reaches `authenticate` uncopied, so it must not be shared.
  if (request.capabilities.features !== 0) last?.keep(reader, start, request);
  return request;
}

function parseRequest(reader: Reader): ReceivedRequest {
  const clientKey = toHex(reader.fixed(HASH_BYTES));
  const clientText = reader.index(2) ? reader.bytes() : undefined;
  const serverKey = toHex(reader.fixed(HASH_BYTES));
  const hasMetadata = reader.index(2) === 1;
  const start = reader.position;
  let metadataBytes = hasMetadata ? skipMetadata(reader) : 0;
  let metadata = NO_METADATA;
  if (reader.position - start > MAX_METADATA_BYTES) metadataBytes = Infinity;
  else if (hasMetadata) {
    reader.position = start;
    metadata = readMetadata(reader);
  }
  const capabilities = readCapabilities(metadata);
  return { clientKey, clientText, serverKey, metadata, metadataBytes, hasMetadata, capabilities };
}

export function writeHandshakeResponse(output: Output, response: HandshakeResponse): void {
  output.putInt(MATCHES.indexOf(response.match));
  writeOptional(output, response.server, ({ text }) => output.putBytes(text));
  writeOptional(output, response.server, ({ hash }) => output.putRaw(hash));
  writeOptionalMetadata(output, response.metadata);
}

export function readHandshakeResponse(reader: Reader): HandshakeResponse {
  const match = reader.symbol(MATCHES);
  const text = reader.index(2) ? reader.bytes() : undefined;
  const hash = reader.index(2) ? reader.fixed(HASH_BYTES) : undefined;
  const metadata = reader.index(2) ? readMetadata(reader) : NO_METADATA;
  return { match, server: text && hash && { text, hash }, metadata };
}

function writeOptional<T>(output: Output, value: T | undefined, write: (value: T) => void): void {
  output.putInt(value === undefined ? 0 : 1);
  if (value !== undefined) write(value);
}

function writeOptionalMetadata(output: Output, metadata: Metadata): void {
  const present = metadata === NO_METADATA ? undefined : metadata;
  writeOptional(output, present, (entries) => writeMetadata(output, entries));
}
