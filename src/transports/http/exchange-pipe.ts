import { LimitError, tooLarge, type Limits } from "../../codec/limits.js";
import { textOf } from "../../runtime/base/errors.js";
import { allocateBytes } from "../../runtime/base/platform.js";
import type { Pipe, PipeEvents } from "../../runtime/transport/pipe.js";
import type { Batch } from "../../runtime/wire/batch.js";
import { concat, fillWith, int32At } from "../../runtime/wire/bytes.js";
import { FRAME_HEADER_BYTES } from "../../runtime/wire/frame-parser.js";
import { MAX_HANDSHAKE_BYTES } from "../../runtime/wire/handshake.js";
import type { ResponseHeaders, Traffic } from "../origin.js";
import {
  CONTENT_TYPE,
  frameBody,
  maxBodyBytes,
  REFUSED_HEADER,
  setInt32At,
  STREAM_HEAD,
  STREAM_HEADERS,
  unframeBody,
} from "./framing.js";
import type { HttpExchange } from "./handler.js";
import { isHeaderValue } from "./headers.js";

/** What a frame has before its length: serial 0, and a count of one buffer. */
const FRAME_START = Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 1);

/** Those on which the transport, its proofs or its rule for origins rest. Handlers cannot set them. */
const OWN_HEADERS =
  /^(content-(type|length|encoding)|transfer-encoding|te|(proxy-)?connection|keep-alive|upgrade|trailer|server|via|x-accel-.*|access-control-allow-.*|rpcgen-.*)$/;

/** The server's end of one HTTP exchange, as a pipe: one frame in, and out a reply or a stream. */
export class ExchangePipe implements Pipe, ResponseHeaders {
  headers: Headers | undefined = undefined;
  heldInput = 0;
  readonly #exchange: HttpExchange;
  readonly #limits: Limits;
  readonly #traffic: Traffic;
  #events!: PipeEvents;
  /** Absent once the request is delivered or refused. */
  #chunks: Uint8Array[] | undefined = [FRAME_START];
  #isStreaming = false;

  constructor(exchange: HttpExchange, limits: Limits, traffic: Traffic) {
    this.#exchange = exchange;
    this.#limits = limits;
    this.#traffic = traffic;
  }

  get backlog(): number {
    return this.#exchange.backlog;
  }

  get #maxBytes(): number {
    return maxBodyBytes(this.#limits.maxMessageBytes + MAX_HANDSHAKE_BYTES);
  }

  start(events: PipeEvents): void {
    const exchange = this.#exchange;
    this.#events = events;
    const isReadable = exchange.read({
      onChunk: (chunk) => this.#receive(chunk),
      onEnd: () => this.#deliver(),
      onProgress: () => events.onProgress(),
      onClose: () => {
        this.#chunks = undefined;
        this.#isStreaming = false;
        events.onClose();
      },
    });
    if (!isReadable) sendStatus(exchange, 500, "a body parser has consumed the request");
    else if (this.#chunks && Number(exchange.origin.headers!["content-length"]) > this.#maxBytes) {
      this.destroy(tooLarge(this.#limits));
    }
  }

  write(batch: Batch): void {
    const exchange = this.#exchange;
    if (!exchange.hasResponded) this.#addUserHeaders();
    if (!exchange.hasResponded && int32At(batch.bytes, 0) === STREAM_HEAD) {
      this.#isStreaming = true;
      for (const [name, value] of STREAM_HEADERS) exchange.addHeader(name, value);
    }
    if (this.#isStreaming) {
      this.#traffic.bytesOut += batch.bytes.length;
      exchange.write(batch.bytes);
    } else if (!exchange.hasResponded) {
      const body = frameBody([batch.bytes.subarray(FRAME_HEADER_BYTES)]);
      batch.release();
      this.#traffic.bytesOut += body.length;
      exchange.addHeader("content-type", CONTENT_TYPE);
      exchange.respond(200, body);
    }
  }

  end(): void {
    if (this.#isStreaming) this.#exchange.end();
  }

  destroy(reason?: Error): void {
    const exchange = this.#exchange;
    this.#chunks = undefined;
    this.heldInput = 0;
    if (reason === undefined || exchange.hasResponded) return exchange.abort();
    if (this.#events.isBusy) sendStatus(exchange, 503, textOf(reason));
    else sendRefusal(exchange, reason instanceof LimitError ? 413 : 400, textOf(reason));
  }

  #addUserHeaders(): void {
    for (const [name, value] of this.headers ?? []) {
      // Node throws on a control character, which `Headers` lets through.
      if (!OWN_HEADERS.test(name) && isHeaderValue(value)) this.#exchange.addHeader(name, value);
    }
  }

  #receive(chunk: Uint8Array): void {
    this.#traffic.bytesIn += chunk.length;
    if (this.#chunks === undefined) return;
    const size = (this.heldInput += chunk.length);
    if (size > this.#maxBytes) return this.destroy(tooLarge(this.#limits));
    // Each chunk costs an object, so a body that trickles in is joined now and then.
    if (this.#chunks.push(chunk) > 64 + size / 512) this.#chunks = [concat(this.#chunks)];
    this.#events.onProgress();
  }

  /** The body's buffers are joined where they lie, behind the header of a frame. */
  #deliver(): void {
    if (this.#chunks === undefined) return;
    const frame = fillWith(allocateBytes(FRAME_START.length + this.heldInput), this.#chunks);
    const message = unframeBody(frame.subarray(FRAME_START.length));
    this.#chunks = undefined;
    this.heldInput = 0;
    if (message === undefined)
      return this.destroy(new Error("the body is not a framed Avro message"));
    setInt32At(frame, FRAME_START.length, message.length);
    this.#events.onData(frame.subarray(0, FRAME_HEADER_BYTES + message.length));
  }
}

/** Marks the status as ours, since a proxy may give the same one after a call has run. */
export function sendRefusal(exchange: HttpExchange, status: number, text: string): void {
  exchange.addHeader(REFUSED_HEADER, "1");
  sendStatus(exchange, status, text);
}

export function sendStatus(exchange: HttpExchange, status: number, text: string): void {
  exchange.addHeader("content-type", "text/plain; charset=utf-8");
  exchange.addHeader("x-content-type-options", "nosniff");
  exchange.respond(status, `${text}\n`);
}
