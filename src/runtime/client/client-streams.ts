import type { Reader } from "../../codec/reader.js";
import { codecFailure, toError } from "../rpc-error.js";
import { decodeItem, ItemReceiver, itemSender } from "../streams/flow.js";
import { Pacer } from "../streams/pacer.js";
import type { Transport } from "../transport/transport.js";
import { CANCEL, CREDIT, END, ITEM, sendControl } from "../wire/control.js";
import type { Outbox } from "../wire/outbox.js";
import type { ClientCall } from "./call.js";
import type { ServerProtocol } from "./server-protocol.js";
import { startUpload } from "./upload.js";

/** The streams of one connection's calls. Nothing is set up before the server sends a frame. */
export class ClientStreams {
  readonly pacer: Pacer;
  readonly #outbox: Outbox;
  readonly #server: ServerProtocol;
  readonly #receivers = new Map<ClientCall, ItemReceiver>();

  constructor(transport: Transport, server: ServerProtocol) {
    this.pacer = new Pacer(transport);
    this.#outbox = transport.outbox;
    this.#server = server;
  }

  onControl(kind: number, call: ClientCall, reader: Reader): void {
    call.hasStreamed = true;
    if (kind === ITEM && call.download !== undefined) this.#receiverOf(call).receive(reader);
    else if (kind === CREDIT && call.upload !== undefined) this.#grant(call, reader.safeLong());
    else if (kind === CANCEL) call.uploader?.stop();
  }

  /** The call's serial is free again. */
  detach(call: ClientCall): void {
    this.#receivers.get(call)?.detach();
    this.#receivers.delete(call);
  }

  #receiverOf(call: ClientCall): ItemReceiver {
    let receiver = this.#receivers.get(call);
    if (receiver === undefined) {
      const codec = {
        read: this.#server.planFor(call.method).readItem,
        limits: call.link.settings,
      };
      receiver = new ItemReceiver({ outbox: this.#outbox, serial: call.serial }, call.download!, {
        decode(bytes) {
          try {
            return decodeItem(bytes, codec);
          } catch (cause) {
            throw toError(codecFailure(cause, "INTERNAL", "executed"));
          }
        },
      });
      this.#receivers.set(call, receiver);
    }
    return receiver;
  }

  /** The first credit comes when the handler starts, so a refused call leaves its source untouched. */
  #grant(call: ClientCall, credit: number): void {
    if (call.uploader !== undefined) return call.uploader.grant(credit);
    const route = { outbox: this.#outbox, serial: call.serial };
    const { write, key } = call.method.upload!;
    const end = (): void => sendControl(route.outbox, END, route.serial);
    startUpload(call, { item: itemSender(route, write, key), end }, credit, this.pacer);
  }
}
