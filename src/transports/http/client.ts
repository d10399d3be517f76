/** What a connection needs of `node:http` or of `fetch`, and what a status means for a call. */
import type { Metadata } from "../../codec/metadata.js";
import type { Code, Failure } from "../../runtime/base/errors.js";
import type { Aborter } from "./aborter.js";
import { isAvroContent } from "./framing.js";

export interface HttpClient {
  post(request: HttpRequest): Promise<HttpReply>;
  /** Frees the sockets that are kept alive. */
  close(): void;
}

export interface HttpRequest {
  readonly body: Uint8Array<ArrayBuffer>;
  readonly aborter: Aborter;
  readonly headers: Metadata | undefined;
  /** True until the client knows that no byte can have left. */
  maySend: boolean;
}

export interface HttpReply {
  readonly status: number;
  readonly contentType: string | null | undefined;
  /** No browser or proxy stood between, so the server got the request only once. */
  readonly isDirect: boolean;
  /** The status is rpcgen's own refusal. */
  readonly isRefusal: boolean;
  /** The body, no faster than it is taken. */
  readonly chunks: AsyncIterable<Uint8Array>;
  /** Reads the body instead, as fast as it comes. If `onChunk` throws, that ends it. */
  forEachChunk(onChunk: (chunk: Uint8Array) => void): Promise<void>;
}

const STATUS_CODES: Record<number, Code> = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "UNIMPLEMENTED",
  405: "UNIMPLEMENTED",
  413: "RESOURCE_EXHAUSTED",
  415: "UNIMPLEMENTED",
  429: "RESOURCE_EXHAUSTED",
  502: "UNAVAILABLE",
  503: "UNAVAILABLE",
  504: "UNAVAILABLE",
};

export function codeOfStatus(status: number): Code {
  return STATUS_CODES[status] ?? "INTERNAL";
}

/** For an answer that is no Avro reply. A proxy may give any status after the call has run. */
export function describeStatus(
  address: string,
  { status, contentType, isRefusal }: HttpReply,
  body: Uint8Array,
): Failure {
  const content = isAvroContent(contentType)
    ? "bad framing"
    : contentType?.startsWith("text/plain")
      ? JSON.stringify(new TextDecoder().decode(body.subarray(0, 200)).trim())
      : (contentType ?? "no content type");
  // A browser hides the status of a redirect.
  const message = `${address} answered with HTTP status ${status || "3xx"} and ${content}`;
  const outcome = isRefusal ? "not-executed" : "unknown";
  return { code: codeOfStatus(status), message, outcome, cause: { status } };
}
