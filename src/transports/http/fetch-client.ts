import type { Exchange, HttpClient } from "./connection.js";
import { CONTENT_TYPE } from "./framing.js";
import { checkHeaders, type HeadersOption } from "./headers.js";
import type { HttpReply } from "./reply.js";

export interface FetchOptions {
  readonly headers?: HeadersOption | undefined;
  /** In place of the global one: to send cookies across origins, say. */
  readonly fetch?: typeof fetch | undefined;
}

export function fetchClient(url: string, options: FetchOptions): HttpClient {
  if (options.fetch && typeof options.fetch !== "function")
    throw new TypeError("fetch must be a function");
  const headers = new Headers(checkHeaders(options.headers ?? {}));
  headers.set("content-type", CONTENT_TYPE);
  // A redirect could hand the credentials to another server, or turn the call into a GET.
  const init = { method: "POST", headers, redirect: "manual" } as const;
  async function post({ body, signal }: Exchange): Promise<HttpReply> {
    // `fetch` does not say whether a failed request left, so its outcome stays unknown.
    const response = await (options.fetch ?? fetch)(url, { ...init, body, signal });
    const contentType = response.headers.get("content-type");
    const chunks = chunksOf(response);
    return { status: response.status, contentType, isDirect: false, isRefusal: false, chunks };
  }
  return { post, close() {} };
}

/** Not every browser can iterate over a `ReadableStream`. */
async function* chunksOf({ body }: Response): AsyncIterable<Uint8Array> {
  if (body === null) return;
  const reader = body.getReader();
  try {
    for (let read; !(read = await reader.read()).done;) yield read.value as Uint8Array;
  } finally {
    await reader.cancel();
  }
}
