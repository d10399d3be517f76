import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { LastParsed } from "../../codec/words.js";
import type { ReceivedRequest } from "../../runtime/wire/handshake.js";
import { originOf, type Origin } from "../origin.js";
import type { ExchangeEvents, HttpExchange } from "./handler.js";

export type HttpHandler = (request: IncomingMessage, response: ServerResponse) => void;

/** Enough for credentials that hold a signed token. */
const MAX_KEPT_HANDSHAKE_BYTES = 2048;

const LIST_HEADERS = ["vary", "set-cookie", "cache-control"];

const lastHandshakes = new WeakMap<Socket, LastParsed<ReceivedRequest>>();

/** An exchange of `node:http`, or of a framework on it. */
export class NodeExchange implements HttpExchange {
  readonly method: string;
  readonly url: string;
  readonly origin: Origin;
  /** `body` is there if a parser such as `express.raw` has read the request. */
  readonly #request: IncomingMessage & { body?: unknown; originalUrl?: string };
  readonly #response: ServerResponse;
  #onProgress: (() => void) | undefined = undefined;

  constructor(request: IncomingMessage, response: ServerResponse) {
    this.method = request.method!;
    this.url = request.url!;
    this.origin = originOf(request.socket, request.headers);
    this.#request = request;
    this.#response = response;
  }

  get backlog(): number {
    return this.#response.destroyed ? 0 : this.#response.writableLength;
  }

  get hasResponded(): boolean {
    return this.#response.headersSent || this.#response.destroyed;
  }

  get lastHandshake(): LastParsed<ReceivedRequest> {
    const { socket } = this.#request;
    let last = lastHandshakes.get(socket);
    if (!last) lastHandshakes.set(socket, (last = new LastParsed(MAX_KEPT_HANDSHAKE_BYTES)));
    return last;
  }

  get originalUrl(): string | undefined {
    return this.#request.originalUrl;
  }

  get parsedBody(): unknown {
    return this.#request.body;
  }

  addHeader(name: string, value: string): void {
    if (LIST_HEADERS.includes(name)) this.#response.appendHeader(name, value);
    else this.#response.setHeader(name, value);
  }

  read({ onChunk, onEnd, onProgress, onClose }: ExchangeEvents): boolean {
    const request = this.#request;
    this.#onProgress = onProgress;
    this.#response.on("close", onClose);
    if (!request.readableEnded) request.on("data", onChunk).on("end", onEnd);
    else if (request.body instanceof Uint8Array) {
      onChunk(request.body);
      onEnd();
    } else return false;
    return true;
  }

  respond(status: number, body?: Uint8Array | string): void {
    this.#response.statusCode = status;
    this.#response.end(body);
  }

  write(bytes: Uint8Array): void {
    this.#response.write(bytes, this.#onProgress);
  }

  end(): void {
    this.#response.end();
  }

  abort(): void {
    this.#response.destroy();
  }
}
