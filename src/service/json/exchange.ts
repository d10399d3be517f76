/** A JSON request, made to look like an Avro one. So it takes the same way through the server. */
import { JSON_LINES_TYPE, JSON_TYPE } from "../../codec/json-form/http.js";
import { openBytes, readItem } from "../../codec/json-form/to-json.js";
import { notExecuted, textOf, type Failure } from "../../runtime/base/errors.js";
import { int32At } from "../../runtime/wire/bytes.js";
import { ITEM } from "../../runtime/wire/control.js";
import { FRAME_HEADER_BYTES } from "../../runtime/wire/frame-parser.js";
import { setInt32At } from "../../transports/http/framing.js";
import { acceptExchange } from "../../transports/http/handler.js";
import type { ExchangeEvents, HttpExchange, HttpServing } from "../../transports/http/handler.js";
import { codeOfStatus } from "../../transports/http/client.js";
import type { Origin } from "../../transports/origin.js";
import type { Registry } from "../endpoints/registry.js";
import { failureReply, readReply, type JsonReply } from "./reply.js";
import { callHead, findTarget, type Target } from "./request.js";

const IS_JSON = /^application\/json\s*(;\s*charset="?utf-?8"?\s*)?;?$/i;
const END_OF_BODY = new Uint8Array(4);
const encoder = new TextEncoder();

/** Takes every request that is not Avro. */
export function serveJson(exchange: HttpExchange, serving: HttpServing, registry: Registry): void {
  const { headers } = exchange.origin;
  if (exchange.method !== "POST") {
    exchange.addHeader("allow", "POST");
    return refuse(exchange, 405, "calls use POST");
  }
  // No form can post this type, and a page on another origin only after a preflight.
  const type = headers!["content-type"] ?? "";
  if (type !== JSON_TYPE && !IS_JSON.test(type)) {
    return refuse(exchange, 415, `the content type must be ${JSON_TYPE}, in UTF-8`);
  }
  const found = findTarget(exchange.originalUrl ?? exchange.url, registry);
  const target = "code" in found ? undefined : found;
  let head;
  try {
    head = callHead(target, headers);
  } catch (error) {
    return refuse(exchange, 400, textOf(error));
  }
  acceptExchange(new JsonExchange(exchange, target, head), serving, found);
}

function refuse(exchange: HttpExchange, status: number, message: string): void {
  send(exchange, { ...failureReply(notExecuted("INVALID_ARGUMENT", message)), status });
}

function send(exchange: HttpExchange, { status, error, result }: JsonReply): void {
  const text = result ?? (error && JSON.stringify(error));
  if (text !== undefined) exchange.addHeader("content-type", JSON_TYPE);
  exchange.respond(status, text);
}

class JsonExchange implements HttpExchange {
  readonly method: string;
  readonly url: string;
  readonly origin: Origin;
  readonly runInRequest: HttpExchange["runInRequest"];
  readonly lastHandshake: HttpExchange["lastHandshake"];
  readonly #inner: HttpExchange;
  readonly #target: Target | undefined;
  readonly #head: Uint8Array;

  constructor(inner: HttpExchange, target: Target | undefined, head: Uint8Array) {
    this.method = inner.method;
    this.url = inner.url;
    this.origin = inner.origin;
    this.runInRequest = inner.runInRequest;
    this.lastHandshake = inner.lastHandshake;
    this.#inner = inner;
    this.#target = target;
    this.#head = head;
  }

  get backlog(): number {
    return this.#inner.backlog;
  }

  get hasResponded(): boolean {
    return this.#inner.hasResponded;
  }

  addHeader(name: string, value: string): void {
    if (name !== "content-type") this.#inner.addHeader(name, value);
  }

  /** The text stands in the place of the parameters, with each of its chunks as one of Avro's buffers. */
  read({ onChunk, onEnd, onProgress, onClose }: ExchangeEvents): boolean {
    const addBuffer = (bytes: Uint8Array): void => {
      const length = new Uint8Array(4);
      setInt32At(length, 0, bytes.length);
      onChunk(length);
      onChunk(bytes);
    };
    const addText = (chunk: Uint8Array): void => void (chunk.length > 0 && addBuffer(chunk));
    const end = (): void => (onChunk(END_OF_BODY), onEnd());
    addBuffer(this.#head);
    if (this.#inner.read({ onChunk: addText, onEnd: end, onProgress, onClose })) return true;
    const { parsedBody } = this.#inner;
    if (parsedBody === undefined) return false;
    try {
      addText(
        encoder.encode(typeof parsedBody === "string" ? parsedBody : JSON.stringify(parsedBody)),
      );
    } catch (error) {
      refuse(this.#inner, 400, `the body that a parser left is not JSON: ${textOf(error)}`);
      return true;
    }
    end();
    return true;
  }

  respond(status: number, body?: Uint8Array | string): void {
    if (typeof body !== "object") {
      const outcome = status === 503 ? "unknown" : "not-executed";
      const failure: Failure = { code: codeOfStatus(status), message: body!.trim(), outcome };
      return send(this.#inner, { ...failureReply(failure), status });
    }
    try {
      const reply = readReply(openBytes(body, 4), this.#target);
      if (reply.status !== 200 || this.#target!.method.kind !== "stream")
        return send(this.#inner, reply);
      this.#inner.addHeader("content-type", JSON_LINES_TYPE);
      this.#inner.respond(200, lastLine(reply));
    } catch (error) {
      send(this.#inner, tooMuch(error));
    }
  }

  /** Gets whole frames of a streamed result. */
  write(frames: Uint8Array): void {
    if (!this.hasResponded) this.#inner.addHeader("content-type", JSON_LINES_TYPE);
    let text = "";
    try {
      for (let at = 0; at < frames.length;) {
        const [kind, start] = [int32At(frames, at), at + FRAME_HEADER_BYTES];
        const reader = openBytes(frames, start, (at = start + int32At(frames, at + 8)));
        if (kind >= 0) text += lastLine(readReply(reader, this.#target));
        else if (kind === ITEM) {
          reader.int(); // the call's serial
          text += `${JSON.stringify({ item: readItem(reader, this.#target!.form.result.items) })}\n`;
        }
      }
    } catch {
      return this.abort();
    }
    // A ping becomes a space, which keeps proxies from closing a quiet stream and which parsers skip.
    this.#inner.write(encoder.encode(text || " "));
  }

  end(): void {
    this.#inner.end();
  }

  abort(): void {
    this.#inner.abort();
  }
}

function lastLine({ error }: JsonReply): string {
  return `${JSON.stringify(error === undefined ? { end: true } : { error })}\n`;
}

/** JSON takes more room than Avro, and may pass the engine's limit on a string or on the stack. */
function tooMuch(error: unknown): JsonReply {
  const message = `the server cannot send its answer as JSON: ${textOf(error)}`;
  return failureReply({ code: "INTERNAL", message, outcome: "executed" });
}
