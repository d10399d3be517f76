import type { Write } from "../../codec/codec.js";
import { describeValue } from "../../codec/describe.js";
import type { Reader } from "../../codec/reader.js";
import { Writer } from "../../codec/writer.js";
import { codecFailure, RpcError, toError } from "../rpc-error.js";
import {
  decodeItem,
  ItemReceiver,
  itemSender,
  STREAM_WINDOW,
  type ItemDecoding,
} from "../streams/flow.js";
import { ItemQueue } from "../streams/item-queue.js";
import { isSource, Pump } from "../streams/pump.js";
import { CANCEL, CREDIT, END, ITEM, sendControl } from "../wire/control.js";
import { STREAMS_PARAMETER, STREAMS_RESULT } from "../wire/envelope.js";
import type { ServerCall } from "./call.js";
import { sendBadValue, sendError, sendResult } from "./responder.js";

const writeNoItems: Write = (writer) => writer.putByte(0);

/** One call's streamed parameter and streamed result. A plain Avro peer has arrays in their place. */
export class CallStreams {
  readonly #call: ServerCall;
  #receiver: ItemReceiver | undefined = undefined;
  #pump: Pump | undefined = undefined;
  #gatheredBytes = 0;
  #isPrefetching = false;
  #lastWindow = 0;
  #lastItemBytes = 0;

  constructor(call: ServerCall) {
    this.#call = call;
  }

  get heapRoom(): number {
    return this.#call.session.account.heapRoom + this.#lastItemBytes;
  }

  /** A handler is taken to hold one item at a time. */
  onDecoded(bytes: number): void {
    if (this.#call.isFinished) return;
    this.#call.holdHeap(bytes - this.#lastItemBytes);
    this.#lastItemBytes = bytes;
  }

  /** What the handler gets for its streamed parameter. @param items Those in the request itself. */
  openUpload(items: unknown[]): AsyncIterable<unknown> {
    const { connection, serial } = this.#call;
    const { outbox, streams } = connection;
    const onStop = (): void => {
      if (!this.#call.isFinished) sendControl(outbox, CANCEL, serial);
    };
    const queue = new ItemQueue({ onStop, onEmpty: () => this.#askForItems() }, streams.readers);
    if (!this.#has(STREAMS_PARAMETER)) {
      queue.end(items);
      return queue;
    }
    this.#isPrefetching = streams.credit.reserve();
    const window = this.#isPrefetching ? STREAM_WINDOW : 0;
    const decoding: ItemDecoding = {
      decode: (bytes) => this.#decodeItem(bytes),
      onHeld: (bytes, count) => connection.holdItems(bytes, count),
    };
    this.#receiver = new ItemReceiver({ outbox, serial }, queue, decoding, window);
    sendControl(outbox, CREDIT, serial, window);
    return queue;
  }

  #askForItems(): void {
    if (this.#isPrefetching || !this.#receiver?.isOutOfCredit) return;
    this.#lastWindow = this.#call.connection.streams.credit.nextWindow(this.#lastWindow);
    this.#receiver.grant(this.#lastWindow);
  }

  #decodeItem(bytes: Uint8Array): unknown {
    const { route, connection } = this.#call;
    try {
      return decodeItem(bytes, { read: route.readItem!, limits: connection.server.settings }, this);
    } catch (cause) {
      const { code, message } = codecFailure(cause, "INVALID_ARGUMENT", "executed");
      throw new RpcError(code, `${route.method.upload!.key}: ${message}`, { cause });
    }
  }

  /** Sends the items of what the handler returned, then the reply. */
  download(source: unknown): void {
    const call = this.#call;
    if (!isSource(source)) {
      const problem = `result: expected an AsyncIterable, got ${describeValue(source)}`;
      call.leaveUserCode();
      return sendBadValue(call, new TypeError(problem));
    }
    const isStreamed = this.#has(STREAMS_RESULT);
    const { send, end } = isStreamed ? this.#streamer() : this.#gatherer();
    const item = (value: unknown, index: number): number => {
      try {
        return send(value, index);
      } catch (cause) {
        sendBadValue(call, cause);
        return 0;
      }
    };
    const error = (thrown: unknown): void => sendError(call, thrown);
    const sink = { item, end, error, lateError: error };
    const credit = isStreamed ? STREAM_WINDOW : Infinity;
    const pump = (this.#pump = new Pump(sink, credit, call.connection.streams.writers));
    if (call.isFinished) pump.stop();
    void call.asyncContext.runInAsyncScope(() => pump.run(source)).then(() => call.leaveUserCode());
  }

  onControl(kind: number, reader: Reader): void {
    if (kind === ITEM) this.#receiver?.receive(reader);
    else if (kind === END) this.#receiver?.queue.end();
    else if (kind === CREDIT) this.#pump?.grant(reader.safeLong());
  }

  /** The call has finished. An upload that is cut short must not look complete. */
  close(): void {
    const { abortion, connection } = this.#call;
    this.#pump?.stop();
    connection.holdBytes(-this.#gatheredBytes);
    if (this.#isPrefetching) connection.streams.credit.release();
    if (this.#receiver === undefined) return;
    const { queue } = this.#receiver;
    this.#receiver.detach();
    queue.fail(
      toError(
        abortion ?? { code: "CANCELLED", message: "the call has ended", outcome: "executed" },
      ),
    );
  }

  #has(flag: number): boolean {
    return this.#call.session.hasControl && (this.#call.flags & flag) !== 0;
  }

  #streamer(): ItemEncoder {
    const call = this.#call;
    const route = { outbox: call.connection.outbox, serial: call.serial };
    const send = itemSender(route, call.route.method.writeResponse, "result");
    return { send, end: () => sendResult(call, undefined, writeNoItems) };
  }

  /** Items are encoded as they come, so that an endless source stops at the size limit. */
  #gatherer(): ItemEncoder {
    const call = this.#call;
    const items = new Writer();
    items.limits = call.connection.outbox.limits;
    const send = (value: unknown, index: number): number => {
      items.enterItems(1, "result");
      call.route.method.writeResponse(items, value, index);
      items.leave();
      items.finish();
      const growth = items.position - this.#gatheredBytes;
      this.#gatheredBytes = items.position;
      call.connection.holdBytes(growth);
      return 0;
    };
    // Each item is a block of its own, as the count is not known in advance.
    const writeAll: Write = (writer) => {
      writer.putRaw(items.buffer.subarray(0, items.position));
      writer.putByte(0);
    };
    return { send, end: () => sendResult(call, undefined, writeAll) };
  }
}

interface ItemEncoder {
  /** Returns the credit that the item used, or throws the encoder's error. */
  send(value: unknown, index: number): number;
  end(): void;
}
