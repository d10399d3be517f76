import type { IncomingMessage, ServerResponse } from "node:http";
import { LimitError, tooLarge, type Limits } from "../../codec/limits.js";
import { textOf } from "../../runtime/base/errors.js";
import type { Pipe, PipeEvents } from "../../runtime/transport/pipe.js";
import type { Batch } from "../../runtime/wire/batch.js";
import { FRAME_HEADER_BYTES } from "../../runtime/wire/frame-parser.js";
import { MAX_HANDSHAKE_BYTES } from "../../runtime/wire/handshake.js";
import type { Traffic } from "../origin.js";
import { CONTENT_TYPE, frameBody, maxBodyBytes, REFUSED_HEADER, unframeBody } from "./framing.js";

export interface HttpExchange {
  /** `body` is there if a parser such as `express.raw` has read the request. */
  readonly request: IncomingMessage & { body?: unknown };
  readonly response: ServerResponse;
}

/** What a frame has before its length: serial 0, and a count of one buffer. */
const FRAME_START = Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 1);

/** The server's end of one HTTP exchange, as a pipe with one frame in and one out. */
export class ExchangePipe implements Pipe {
  heldInput = 0;
  readonly #exchange: HttpExchange;
  readonly #limits: Limits;
  readonly #traffic: Traffic;
  #events!: PipeEvents;
  /** Absent once the request is delivered or refused. */
  #chunks: Uint8Array[] | undefined = [FRAME_START];

  constructor(exchange: HttpExchange, limits: Limits, traffic: Traffic) {
    this.#exchange = exchange;
    this.#limits = limits;
    this.#traffic = traffic;
  }

  get backlog(): number {
    const { response } = this.#exchange;
    return response.destroyed ? 0 : response.writableLength;
  }

  get #maxBytes(): number {
    return maxBodyBytes(this.#limits.maxMessageBytes + MAX_HANDSHAKE_BYTES);
  }

  start(events: PipeEvents): void {
    const { request, response } = this.#exchange;
    this.#events = events;
    response.once("close", () => {
      this.#chunks = undefined;
      events.onClose();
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

  write(batch: Batch): void {
    const { response } = this.#exchange;
    if (response.headersSent || response.destroyed) return;
    const body = frameBody(batch.bytes.subarray(FRAME_HEADER_BYTES));
    batch.release();
    this.#traffic.bytesOut += body.length;
    response.writeHead(200, { "content-type": CONTENT_TYPE, "content-length": body.length });
    response.end(body);
  }

  /** The exchange ends with its one reply. */
  end(): void {}

  destroy(reason?: Error): void {
    const { response } = this.#exchange;
    this.#chunks = undefined;
    this.heldInput = 0;
    if (reason === undefined || response.headersSent) return void response.destroy();
    if (this.#events.isBusy) sendStatus(response, 503, textOf(reason));
    else sendRefusal(response, reason instanceof LimitError ? 413 : 400, textOf(reason));
  }

  #receive(chunk: Uint8Array): void {
    this.#traffic.bytesIn += chunk.length;
    if (this.#chunks === undefined) return;
    const size = (this.heldInput += chunk.length);
    if (size > this.#maxBytes) return this.destroy(tooLarge(this.#limits));
    // Each chunk costs an object, so a body that trickles in is joined now and then.
    if (this.#chunks.push(chunk) > 64 + size / 512) this.#chunks = [Buffer.concat(this.#chunks)];
    this.#events.onProgress();
  }

  /** The body's buffers are joined where they lie, behind the header of a frame. */
  #deliver(): void {
    if (this.#chunks === undefined) return;
    const frame = Buffer.concat(this.#chunks);
    const message = unframeBody(frame.subarray(FRAME_START.length));
    this.#chunks = undefined;
    this.heldInput = 0;
    if (message === undefined)
      return this.destroy(new Error("the body is not a framed Avro message"));
    frame.writeInt32BE(message.length, FRAME_START.length);
    this.#events.onData(frame.subarray(0, FRAME_HEADER_BYTES + message.length));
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
