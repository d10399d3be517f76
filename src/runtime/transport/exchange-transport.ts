import type { IncomingMessage, ServerResponse } from "node:http";
import { LimitError, tooLarge, type Limits } from "../../codec/limits.js";
import { textOf } from "../rpc-error.js";
import type { Batch } from "../wire/batch.js";
import { FRAME_HEADER_BYTES } from "../wire/frame-parser.js";
import { MAX_HANDSHAKE_BYTES } from "../wire/handshake.js";
import {
  CONTENT_TYPE,
  frameBody,
  maxBodyBytes,
  REFUSED_HEADER,
  unframeBody,
} from "../wire/http-framing.js";
import { Outbox } from "../wire/outbox.js";
import type { Traffic } from "./socket-transport.js";
import type { Transport, TransportEvents } from "./transport.js";

export interface HttpExchange {
  /** `body` is there if a parser such as `express.raw` has read the request. */
  readonly request: IncomingMessage & { body?: unknown };
  readonly response: ServerResponse;
}

/** The server's end of one HTTP exchange: one frame in, and one out. */
export class ExchangeTransport implements Transport {
  readonly outbox: Outbox;
  readonly #exchange: HttpExchange;
  readonly #limits: Limits;
  readonly #traffic: Traffic;
  #events!: TransportEvents;
  /** Absent once the request is delivered or refused. */
  #chunks: Uint8Array[] | undefined = [];
  /** The request's bytes, until the queue's budget takes them over. */
  #size = 0;

  constructor(exchange: HttpExchange, limits: Limits, traffic: Traffic) {
    this.#exchange = exchange;
    this.#limits = limits;
    this.#traffic = traffic;
    this.outbox = new Outbox(limits, (batch) => this.#respond(batch));
  }

  get backlog(): number {
    const { response } = this.#exchange;
    return response.destroyed ? 0 : response.writableLength;
  }

  get heldBytes(): number {
    return this.backlog + this.#size;
  }

  get #maxBytes(): number {
    return maxBodyBytes(this.#limits.maxMessageBytes + MAX_HANDSHAKE_BYTES);
  }

  start(events: TransportEvents): void {
    const { request, response } = this.#exchange;
    this.#events = events;
    response.once("close", () => {
      this.#chunks = undefined;
      events.onClose(undefined);
    });
    if (Number(request.headers["content-length"]) > this.#maxBytes) {
      this.destroy(tooLarge(this.#limits));
    } else if (!request.readableEnded) {
      request.on("data", (chunk: Uint8Array) => this.#receive(chunk));
      request.on("end", () => this.#deliver());
    } else if (request.body instanceof Uint8Array) {
      this.#receive(request.body);
      this.#deliver();
    } else sendStatus(response, 500, "a body parser has consumed the request");
  }

  /** A request whose call is over the limit is refused by status, like one that is far over it. */
  establish(callBytes: number): void {
    this.#size = 0;
    if (callBytes > this.#limits.maxMessageBytes) throw tooLarge(this.#limits);
  }

  setPaused(): void {}

  end(): void {
    this.outbox.flush();
  }

  destroy(reason?: Error): void {
    const { response } = this.#exchange;
    this.#chunks = undefined;
    this.#size = 0;
    this.outbox.flush();
    if (reason === undefined || response.headersSent) return void response.destroy();
    if (this.#events.isBusy) sendStatus(response, 503, textOf(reason));
    else sendRefusal(response, reason instanceof LimitError ? 413 : 400, textOf(reason));
  }

  #receive(chunk: Uint8Array): void {
    this.#traffic.bytesIn += chunk.length;
    if (this.#chunks === undefined) return;
    if ((this.#size += chunk.length) > this.#maxBytes) return this.destroy(tooLarge(this.#limits));
    // Each chunk costs an object, so a body that trickles in is joined now and then.
    if (this.#chunks.push(chunk) > 64 + this.#size / 512)
      this.#chunks = [Buffer.concat(this.#chunks)];
    this.#events.onPressure();
  }

  #deliver(): void {
    if (this.#chunks === undefined) return;
    const message = unframeBody(Buffer.concat(this.#chunks));
    this.#chunks = undefined;
    try {
      if (message === undefined) throw new Error("the body is not a framed Avro message");
      this.#events.onFrame(0, message, 0, message.length);
    } catch (error) {
      this.destroy(error as Error);
    }
    this.#events.onFramesEnd();
  }

  #respond(batch: Batch): void {
    const { response } = this.#exchange;
    if (response.headersSent || response.destroyed) return;
    const body = frameBody(batch.bytes.subarray(FRAME_HEADER_BYTES));
    batch.release();
    this.#traffic.bytesOut += body.length;
    response.writeHead(200, { "content-type": CONTENT_TYPE, "content-length": body.length });
    response.end(body);
    this.#events.onPressure();
  }
}

/** Marks the status as ours, since a proxy may give the same one after a call has run. */
export function sendRefusal(response: ServerResponse, status: number, text: string): void {
  sendStatus(response.setHeader(REFUSED_HEADER, "1"), status, text);
}

export function sendStatus(response: ServerResponse, status: number, text: string): void {
  const headers = {
    "content-type": "text/plain; charset=utf-8",
    "x-content-type-options": "nosniff",
  };
  response.writeHead(status, headers).end(`${text}\n`);
}
