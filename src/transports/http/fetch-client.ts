import type { HttpClient, HttpReply, HttpRequest } from "./client.js";
import { CONTENT_TYPE, ownBytes } from "./framing.js";
import type { HeadersOption } from "./headers.js";

export interface FetchOptions {
  /** A function is asked as each call is made. */
  readonly headers?: HeadersOption | (() => HeadersOption | Promise<HeadersOption>) | undefined;
  /** In place of the global one: to send cookies across origins, say. */
  readonly fetch?: typeof fetch | undefined;
}

export function fetchClient(url: string, options: FetchOptions): HttpClient {
  if (options.fetch && typeof options.fetch !== "function")
    throw new TypeError("fetch must be a function");
  // A redirect could hand the credentials to another server, or turn the call into a GET.
  const init = { method: "POST", redirect: "manual" } as const;
  async function post(request: HttpRequest): Promise<HttpReply> {
    const { aborter } = request;
    const body = ownBytes(request.body);
    const controller = new AbortController();
    const { signal } = controller;
    aborter.whenAborted(() => controller.abort(aborter.reason));
    const headers = new Headers(request.headers);
    headers.set("content-type", CONTENT_TYPE);
    // `fetch` does not say whether a failed request left, so its outcome stays unknown.
    const response = await (options.fetch ?? fetch)(url, { ...init, headers, body, signal });
    const contentType = response.headers.get("content-type");
    const chunks = chunksOf(response);
    const forEachChunk: HttpReply["forEachChunk"] = async (onChunk) => {
      for await (const chunk of chunks) onChunk(chunk);
    };
    const { status } = response;
    return { status, contentType, isDirect: false, isRefusal: false, chunks, forEachChunk };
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
