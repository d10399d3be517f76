import { once } from "node:events";
import { unescape } from "node:querystring";
import { describeValue } from "../../codec/describe.js";
import { refuseOptions } from "../checks.js";
import { RegistryError, type RegistryErrorCode } from "./errors.js";

type HeaderValues = Readonly<Record<string, string>>;

export interface RegistryOptions {
  /** A user and a password in it are sent by basic authentication. */
  readonly url: string | URL;
  /** A function is asked before each request, so that it can renew a token. */
  readonly headers?: HeaderValues | (() => HeaderValues | Promise<HeaderValues>) | undefined;
  /** For all the requests that one message needs. By default 10 s. */
  readonly timeoutMs?: number | undefined;
  /** For a proxy, or a certificate of your own. */
  readonly fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

/** Gets a path, or with a body posts to it. `isValid` checks the answer's shape. */
export type Ask = <T>(path: string, isValid: (answer: T) => boolean, body?: object) => Promise<T>;

const MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
const MAX_ANSWER_BYTES = 16 * 2 ** 20;
const MAX_QUOTED = 500;
const CODES: Record<number, RegistryErrorCode> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  408: "DEADLINE_EXCEEDED",
  429: "RESOURCE_EXHAUSTED",
};

/** JSON over HTTP, where every failure is a `RegistryError`. */
export class RestClient {
  /** Without credentials, so errors may show it. */
  readonly #base: string;
  readonly #headers: Record<string, string> = { accept: `${MEDIA_TYPE}, application/json` };
  readonly #options: RegistryOptions;
  readonly #timeoutMs: number;

  constructor({ url, headers, timeoutMs = 10_000, fetch, ...unknown }: RegistryOptions) {
    refuseOptions(unknown, "SchemaRegistry");
    const parsed = URL.canParse(String(url)) ? new URL(url) : undefined;
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.search) {
      throw new TypeError("url must be an http:// or https:// URL, without a query");
    }
    if (`${parsed.pathname}${parsed.hash}`.includes("@")) {
      throw new TypeError("url: escape its user and its password with encodeURIComponent");
    }
    if (typeof timeoutMs !== "number" || !(timeoutMs > 0 && timeoutMs < 2 ** 31)) {
      throw new TypeError(`timeoutMs must be above 0 and below 2^31, not ${String(timeoutMs)}`);
    }
    const { origin, pathname, username, password } = parsed;
    if (username || password) {
      const pair = Buffer.from(unescape(`${username}:${password}`));
      this.#headers.authorization = `Basic ${pair.toString("base64")}`;
    }
    this.#base = origin + pathname.replace(/\/$/, "");
    this.#options = { url, headers, fetch };
    this.#timeoutMs = Math.ceil(timeoutMs);
  }

  /** The requests that are made with the result share one deadline. */
  start(): Ask {
    const signal = AbortSignal.timeout(this.#timeoutMs);
    return async <T>(path: string, isValid: (answer: T) => boolean, body?: object) => {
      const [status, json] = await this.#exchange(path, body, signal);
      if (status < 300 && json !== null && isValid(json as T)) return json as T;
      const { error_code: errorCode, message } = Object(json) as Record<string, unknown>;
      const isRefusal = status >= 300 && status < 500;
      const code = CODES[status] ?? (isRefusal ? "FAILED_PRECONDITION" : "UNAVAILABLE");
      const said = typeof message === "string" ? JSON.stringify(message.slice(0, MAX_QUOTED)) : "";
      const verb = isRefusal ? "refused" : "failed";
      const reason = said || (status < 300 ? "its answer is not that of a registry" : code);
      const problem = `${verb} ${body ? "POST" : "GET"} ${path} with HTTP ${status}: ${reason}`;
      throw this.#error(code, problem, {
        status,
        errorCode: typeof errorCode === "number" ? errorCode : undefined,
      });
    };
  }

  async #exchange(
    path: string,
    body: object | undefined,
    signal: AbortSignal,
  ): Promise<[status: number, json: unknown]> {
    const { fetch = globalThis.fetch } = this.#options;
    try {
      signal.throwIfAborted();
      const headers = await this.#headersFor(signal);
      if (body) headers.set("content-type", MEDIA_TYPE);
      // A redirect would take the headers to a host that nobody chose.
      const init: RequestInit = { headers, signal, redirect: "manual" };
      if (body) Object.assign(init, { method: "POST", body: JSON.stringify(body) });
      const response = await until(signal, fetch(this.#base + path, init));
      return [response.status, await until(signal, readJson(response))];
    } catch (cause) {
      if (signal.aborted) {
        throw this.#error("DEADLINE_EXCEEDED", `timed out after ${this.#timeoutMs} ms`);
      }
      if (cause instanceof RegistryError) throw cause;
      const { message, code } = Object((cause as Error).cause ?? cause) as NodeJS.ErrnoException;
      throw this.#error("UNAVAILABLE", `is unreachable: ${message || code}`, { cause });
    }
  }

  async #headersFor(signal: AbortSignal): Promise<Headers> {
    const { headers: given } = this.#options;
    const headers = new Headers(this.#headers);
    let values: HeaderValues | undefined;
    try {
      values = await until(signal, typeof given === "function" ? given() : given);
      new Headers(values).forEach(
        (value, name) => value === "undefined" || headers.set(name, value),
      );
      return headers;
    } catch (cause) {
      // The error of `Headers` quotes the value, which may be a secret.
      if (values) throw this.#error("UNAUTHENTICATED", "was not asked: a header is not valid");
      throw this.#error("UNAUTHENTICATED", "was not asked: the headers function failed", { cause });
    }
  }

  #error(...[code, problem, options]: ConstructorParameters<typeof RegistryError>): RegistryError {
    return new RegistryError(code, `the schema registry at ${this.#base} ${problem}`, options);
  }
}

/** The user's `fetch` or `headers` may ignore the signal. */
async function until<T>(signal: AbortSignal, work: T | Promise<T>): Promise<T> {
  const settled = new AbortController();
  const timedOut = once(signal, "abort", settled).then(() => Promise.reject(signal.reason));
  try {
    return await Promise.race([work, timedOut]);
  } finally {
    settled.abort();
  }
}

/** Null for what is no JSON, or too long. */
async function readJson({ body }: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    if ((length += chunk.length) > MAX_ANSWER_BYTES) return null;
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return null;
  }
}

export function subjectPath(subject: string): string {
  // A URL has no way to keep these as a segment.
  if (typeof subject !== "string" || /^\.{0,2}$/.test(subject)) {
    throw new TypeError(`expected the name of a subject, got ${describeValue(subject)}`);
  }
  return `/subjects/${encodeURIComponent(subject)}`;
}
