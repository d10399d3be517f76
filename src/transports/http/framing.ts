/** The specification's framing: buffers, each after its length, ended by a length of zero. */
import { allocateBytes } from "../../runtime/base/platform.js";
import { fillWith, int32At } from "../../runtime/wire/bytes.js";

export const CONTENT_TYPE = "avro/binary";

/** A streamed response is a series of frames, as over TCP. */
export const STREAM_CONTENT_TYPE = "application/x-rpcgen-stream";
/** The control frame that a streamed response begins with. Its body is the handshake's response. */
export const STREAM_HEAD = -9;
/** They keep nginx and compressing middleware from holding items back. */
export const STREAM_HEADERS = [
  ["content-type", STREAM_CONTENT_TYPE],
  ["cache-control", "no-store, no-transform"],
  ["x-accel-buffering", "no"],
] as const;

/** The `Connection` header of a Node client. It is hop-by-hop, so a proxy replaces it. */
export const DIRECT_CONNECTION = "keep-alive, rpcgen";
/** On the answer to a request that lacked `DIRECT_CONNECTION`. */
export const INDIRECT_HEADER = "rpcgen-indirect";
/** On a status by which rpcgen itself refused a request, before anything ran. */
export const REFUSED_HEADER = "rpcgen-refused";

export function isAvroContent(contentType: string | null | undefined): boolean {
  return contentType === CONTENT_TYPE || /^\s*avro\/binary\s*(;|$)/i.test(contentType ?? "");
}

/** The longest body whose message may be within the limit. Java adds a length for each 8 KiB. */
export function maxBodyBytes(maxMessageBytes: number): number {
  return maxMessageBytes + Math.ceil(maxMessageBytes / 1024) + 64;
}

/** One buffer of all the parts. On Node, a small body shares its `.buffer` with others. */
export function frameBody(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  const body = fillWith(allocateBytes(size + 8), parts, 4);
  setInt32At(body, 0, size);
  setInt32At(body, size + 4, 0);
  return body as Uint8Array<ArrayBuffer>;
}

/** Joins the buffers in place, overwriting `body`. Returns `undefined` if it is not framed. */
export function unframeBody(body: Uint8Array): Uint8Array | undefined {
  let end = 4;
  for (let at = 0; at + 4 <= body.length;) {
    const length = int32At(body, at);
    at += 4;
    // Java puts an empty buffer in the place of a handshake that it has failed.
    if (length === 0 && at === 4 && body.length > 4) continue;
    // What follows is ignored: Java ends a message that has no parameters twice.
    if (length === 0) return body.subarray(4, end);
    if (length < 0 || length > body.length - at) break;
    if (at !== end) body.copyWithin(end, at, at + length);
    end += length;
    at += length;
  }
  return undefined;
}

export function setInt32At(bytes: Uint8Array, at: number, value: number): void {
  for (let index = 0; index < 4; index++) bytes[at + index] = value >> (24 - 8 * index);
}

/** For bytes that go to the user's code, which must not see what else their memory holds. */
export function ownBytes(bytes: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  return isOwnBuffer(bytes) ? bytes : new Uint8Array(bytes);
}

export function isOwnBuffer(bytes: Uint8Array): boolean {
  return bytes.length === bytes.buffer.byteLength;
}
