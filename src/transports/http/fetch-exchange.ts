import { nextMicrotask, nextTurn } from "../../runtime/base/platform.js";
import { originOfRequest, type Origin } from "../origin.js";
import { ownBytes } from "./framing.js";
import { serveExchange } from "./handler.js";
import type { ExchangeEvents, HttpExchange, HttpServing } from "./handler.js";

/** workerd passes the last two. Without its context, a handler is dropped with its request. */
export type FetchHandler = (
  request: Request,
  env?: unknown,
  context?: { waitUntil(work: Promise<unknown>): void },
) => Promise<Response>;

interface Answer {
  readonly status: number;
  readonly body: ConstructorParameters<typeof Response>[0];
}

/** How much of a streamed response may wait for its reader before the stream reports no progress. */
const HIGH_WATER_BYTES = 256 * 1024;

export function fetchHandlerOf(serving: HttpServing): FetchHandler {
  return async (request, _env, context) => {
    if (typeof request?.headers?.get !== "function")
      throw new TypeError("fetchHandler takes a Request");
    const exchange = new FetchExchange(request);
    serveExchange(exchange, serving);
    context?.waitUntil?.(exchange.finished());
    return exchange.response;
  };
}

/** An exchange of a host that takes `(Request) => Response`. */
class FetchExchange implements HttpExchange {
  readonly method: string;
  readonly url: string;
  readonly origin: Origin;
  readonly response: Promise<Response>;
  hasResponded = false;
  readonly #request: Request;
  readonly #headers = new Headers();
  readonly #closed: Promise<void>;
  readonly #handled: Promise<unknown>;
  #hasStarted = false;
  #onClosed!: () => void;
  #resolve!: (answer: Answer) => void;
  #start!: (invoke: () => unknown) => void;
  #events: ExchangeEvents | undefined = undefined;
  /** Absent before a streamed response begins, and after it has ended. */
  #stream: ReadableStreamDefaultController<Uint8Array> | undefined = undefined;

  constructor(request: Request) {
    this.method = request.method;
    this.url = new URL(request.url).pathname;
    this.origin = originOfRequest(request);
    this.#request = request;
    this.#closed = new Promise((resolve) => (this.#onClosed = resolve));
    // Whoever settles a promise, what waits for it goes on as the request that made it.
    const answered = new Promise<Answer>((done) => (this.#resolve = done));
    const started = new Promise<() => unknown>((start) => (this.#start = start));
    this.#handled = started.then((invoke) => invoke());
    this.response = answered.then(({ status, body }) => {
      return new Response(body, { status, headers: this.#headers });
    });
  }

  readonly runInRequest = (invoke: () => unknown): void => {
    this.#hasStarted = true;
    this.#start(invoke);
  };

  /** A tell's handler goes on after the response, and any handler after its caller has left. */
  async finished(): Promise<void> {
    await this.#closed;
    if (this.#hasStarted) await this.#handled;
    await new Promise<void>(nextTurn); // for the `finally` of a stream
  }

  get backlog(): number {
    return this.#stream ? HIGH_WATER_BYTES - this.#stream.desiredSize! : 0;
  }

  addHeader(name: string, value: string): void {
    this.#headers.append(name, value);
  }

  read(events: ExchangeEvents): boolean {
    const { signal, bodyUsed, body } = this.#request;
    this.#events = events;
    signal.addEventListener("abort", () => this.abort());
    if (bodyUsed || body?.locked) return false;
    if (signal.aborted) this.abort();
    else this.#readBody(events).catch(() => this.abort());
    return true;
  }

  respond(status: number, body?: Uint8Array<ArrayBuffer> | string): void {
    this.#begin(status, typeof body === "object" ? ownBytes(body) : body);
    this.#close();
  }

  write(bytes: Uint8Array): void {
    if (!this.hasResponded) this.#begin(200, this.#openStream());
    // A copy, as the host may keep it, and a small batch shares its buffer with others.
    this.#stream?.enqueue(new Uint8Array(bytes));
  }

  end(): void {
    const stream = this.#stream;
    this.#close();
    stream?.close();
  }

  abort(): void {
    if (!this.hasResponded) this.#begin(503, "the call was broken off\n");
    // Closed and not failed, which hosts would log. Its client misses the last frame all the same.
    this.end();
  }

  async #readBody(events: ExchangeEvents): Promise<void> {
    const reader = this.#request.body?.getReader();
    for (let read; reader && !this.hasResponded && !(read = await reader.read()).done;) {
      events.onChunk(read.value as Uint8Array);
    }
    events.onEnd();
  }

  #begin(status: number, body: Answer["body"]): void {
    this.hasResponded = true;
    this.#resolve({ status, body });
  }

  #openStream(): ReadableStream<Uint8Array> {
    return new ReadableStream<Uint8Array>(
      {
        start: (controller) => void (this.#stream = controller),
        pull: () => this.#events?.onProgress(),
        cancel: () => this.#close(),
      },
      { highWaterMark: HIGH_WATER_BYTES, size: ({ length }) => length },
    );
  }

  #close(): void {
    const events = this.#events;
    this.#events = this.#stream = undefined;
    if (events) nextMicrotask(events.onClose);
    this.#onClosed();
  }
}
