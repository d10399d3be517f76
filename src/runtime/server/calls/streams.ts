import type { Limits } from "../../../codec/limits.js";
import type { Reader } from "../../../codec/reader.js";
import { CALL_ENDED, codecFailure, RpcError, toError } from "../../base/errors.js";
import { ItemReceiver, itemSender, STREAM_WINDOW, type ItemDecoding } from "../../streams/flow.js";
import { ItemQueue } from "../../streams/item-queue.js";
import { isSource, notASource, Pump } from "../../streams/pump.js";
import { CANCEL, CREDIT, END, ITEM, sendControl } from "../../wire/control.js";
import { STREAMS_PARAMETER, STREAMS_RESULT } from "../../wire/envelope.js";
import type { ServerCall } from "./call.js";
import { FIRST_WINDOW, ITEMS_IN_A_ROW } from "./connection-streams.js";
import type { ServerConnection } from "./connection.js";
import type { ItemEncoder } from "./session.js";

/** One call's streamed parameter and streamed result. A plain Avro peer has arrays for them. */
export class CallStreams implements ItemDecoding {
  readonly limits: Limits;
  readonly #call: ServerCall;
  readonly #connection: ServerConnection;
  #receiver: ItemReceiver | undefined = undefined;
  #pump: Pump | undefined = undefined;
  #encoder: ItemEncoder | undefined = undefined;
  #isPrefetching = false;
  #awaitsCredit = false;
  #lastWindow = 0;
  #largeItems = 0;
  #lastItemBytes = 0;

  constructor(call: ServerCall, limits: Limits) {
    this.limits = limits;
    this.#call = call;
    this.#connection = call.session.connection;
  }

  /** What the handler gets for its streamed parameter. @param items Those in the request itself. */
  openUpload(items: unknown[]): AsyncIterable<unknown> {
    const { serial } = this.#call;
    const { outbox, streams } = this.#connection;
    const onStop = (): void => {
      if (!this.#call.isFinished) sendControl(outbox, CANCEL, serial);
    };
    const queue = new ItemQueue({ onStop, onEmpty: () => this.#askForItems() }, streams.readers);
    if (this.#has(STREAMS_PARAMETER)) {
      this.#isPrefetching = streams.beginPrefetch();
      const window = this.#isPrefetching ? STREAM_WINDOW : 0;
      this.#receiver = new ItemReceiver({ outbox, serial }, queue, this, window);
      sendControl(outbox, CREDIT, serial, window);
    } else queue.end(items);
    return queue;
  }

  /** A handler is taken to hold one item at a time, so each takes the last one's place in the budget. */
  read(reader: Reader): unknown {
    const call = this.#call;
    reader.budget = { heapRoom: call.session.account.heapRoom + this.#lastItemBytes };
    const item = call.route.readItem!(reader, "item");
    if (!call.isFinished) call.holdHeap(reader.decodedBytes - this.#lastItemBytes);
    this.#lastItemBytes = reader.decodedBytes;
    this.#largeItems = reader.end >= FIRST_WINDOW ? this.#largeItems + 1 : 0;
    return item;
  }

  badItem(cause: unknown): Error {
    const { code, message } = codecFailure(cause, "INVALID_ARGUMENT", "executed");
    return new RpcError(code, `${this.#call.route.method.upload!.key}: ${message}`, { cause });
  }

  onHeld(bytes: number, items: number): void {
    this.#connection.holdItems(bytes, items);
  }

  /** Sends the items of what the handler returned, then the reply. */
  download(source: unknown): Promise<void> | void {
    const call = this.#call;
    const { replies } = call.session;
    const badItem = (cause: unknown): void => replies.sendBadValue(call, cause);
    if (!isSource(source)) {
      call.leaveUserCode();
      return badItem(notASource("result", source));
    }
    const isStreamed = call.isFinished || this.#has(STREAMS_RESULT);
    this.#encoder = isStreamed ? itemsAsFrames(call) : call.session.plainItemEncoder(call);
    const { item, writeRest } = this.#encoder;
    const end = (): void => replies.sendResult(call, undefined, writeRest);
    const error = (thrown: unknown): void => replies.sendError(call, thrown);
    const sink = { item, badItem, end, error, lateError: error };
    const credit = isStreamed ? STREAM_WINDOW : Infinity;
    const pump = (this.#pump = new Pump(sink, credit, this.#connection.streams.writers));
    if (call.isFinished) pump.stop();
    const running = call.asyncContext.runInAsyncScope(() => pump.run(source));
    return running.then(() => call.leaveUserCode());
  }

  onControl(kind: number, reader: Reader): void {
    if (kind === ITEM) this.#receiver?.receive(reader);
    else if (kind === END) this.#receiver?.queue.end();
    else if (kind === CREDIT) this.#pump?.grant(reader.safeLong());
  }

  /** The call has finished. An upload that is cut short must not look complete. */
  close(): void {
    this.#pump?.stop();
    this.#encoder?.close?.();
    if (this.#isPrefetching) this.#connection.streams.endPrefetch();
    this.#receiver?.detach();
    this.#receiver?.queue.fail(toError(this.#call.abortReason ?? CALL_ENDED));
  }

  #has(flag: number): boolean {
    const { route, flags } = this.#call.envelope;
    // Once acknowledged, a tell has no serial for items.
    return this.#connection.transport.hasControl && !route.isTell && (flags & flag) !== 0;
  }

  #askForItems(): void {
    if (this.#isPrefetching || this.#awaitsCredit || !this.#receiver?.isOutOfCredit) return;
    this.#awaitsCredit = true;
    // A handler holds its last item until the next comes, so large ones keep the turn for a while.
    if (this.#largeItems >= ITEMS_IN_A_ROW) this.#largeItems = 0;
    this.#connection.streams.askForCredit(this.#largeItems > 0, (maxWindow) => {
      this.#awaitsCredit = false;
      this.#lastWindow = Math.min(2 * this.#lastWindow || FIRST_WINDOW, maxWindow);
      this.#receiver!.grant(this.#lastWindow);
      return this.#lastWindow;
    });
  }
}

/** The reply then holds an empty array. */
export function itemsAsFrames({ serial, route, session }: ServerCall): ItemEncoder {
  const { outbox } = session.connection;
  const item = itemSender({ outbox, serial }, route.method.writeResponse, "result");
  return { item, writeRest: (writer) => writer.putByte(0) };
}
