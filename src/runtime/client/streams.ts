import type { Read } from "../../codec/codec.js";
import type { Reader } from "../../codec/reader.js";
import { codecFailure, toError } from "../base/errors.js";
import { ItemReceiver, itemSender, type ItemDecoding } from "../streams/flow.js";
import { Pacer } from "../streams/pacer.js";
import { Pump, type Sink } from "../streams/pump.js";
import type { Transport } from "../transport/transport.js";
import { CANCEL, CREDIT, END, ITEM, sendControl } from "../wire/control.js";
import type { Outbox } from "../wire/outbox.js";
import type { ClientCall } from "./call.js";
import type { ReplyPlan } from "./server-protocol.js";

/** The streams of one connection's calls. Nothing is set up before the server sends a frame. */
export class ClientStreams {
  readonly pacer: Pacer;
  readonly #outbox: Outbox;
  readonly #receivers = new Map<ClientCall, ItemReceiver>();

  constructor(transport: Transport) {
    this.pacer = new Pacer(transport);
    this.#outbox = transport.outbox;
  }

  onControl(kind: number, call: ClientCall, reader: Reader, { readItem }: ReplyPlan): void {
    call.markStreamed();
    if (kind === ITEM && call.download) this.#receiverOf(call, readItem).receive(reader);
    else if (kind === CREDIT && call.upload) this.#grant(call, reader.safeLong());
    else if (kind === CANCEL) call.uploader?.stop();
  }

  /** The call's serial is free again. */
  detach(call: ClientCall): void {
    this.#receivers.get(call)?.detach();
    this.#receivers.delete(call);
  }

  #receiverOf(call: ClientCall, read: Read): ItemReceiver {
    let receiver = this.#receivers.get(call);
    if (receiver === undefined) {
      const route = { outbox: this.#outbox, serial: call.serial };
      receiver = new ItemReceiver(route, call.download!, resultDecoding(call, read));
      this.#receivers.set(call, receiver);
    }
    return receiver;
  }

  /** The first credit comes when the handler starts, so a call refused before that reads no item. */
  #grant(call: ClientCall, credit: number): void {
    if (call.uploader !== undefined) return call.uploader.grant(credit);
    const route = { outbox: this.#outbox, serial: call.serial };
    const { write, key } = call.method.upload!;
    const end = (): void => sendControl(route.outbox, END, route.serial);
    startUpload(call, { item: itemSender(route, write, key), end }, credit, this.pacer);
  }
}

export function resultDecoding(call: ClientCall, read: Read): ItemDecoding {
  const badItem = (cause: unknown): Error => toError(codecFailure(cause, "INTERNAL", "executed"));
  return { limits: call.link.settings, read, badItem };
}

type UploadSink = Pick<Sink, "item" | "end">;

/** Starts to pull the call's streamed parameter. A fault in it, or in an item, ends the call. */
export function startUpload(
  call: ClientCall,
  sink: UploadSink,
  credit: number,
  pacer?: Pacer,
): void {
  const badItem = (cause: unknown): void => {
    const { code, message } = codecFailure(cause, "INVALID_ARGUMENT", "unknown");
    call.abandon(code, message, cause);
  };
  const error = (cause: unknown): void =>
    call.abandon("CANCELLED", `the stream ${call.method.upload!.key} threw`, cause);
  const pump = (call.uploader = new Pump({ ...sink, badItem, error }, credit, pacer));
  void call.asyncContext!.runInAsyncScope(() => pump.run(call.upload!));
}
