/** Items as control frames, under credit that the reader grants. The same in both directions. */
import type { Read, Write } from "../../codec/codec.js";
import type { Limits } from "../../codec/limits.js";
import { readBytes } from "../../codec/read-bytes.js";
import type { Reader } from "../../codec/reader.js";
import { copyBytes } from "../base/platform.js";
import { CREDIT, ITEM, sendControl } from "../wire/control.js";
import { ProtocolViolation } from "../wire/frame-parser.js";
import type { Outbox } from "../wire/outbox.js";
import type { ItemQueue } from "./item-queue.js";
import type { Sink } from "./pump.js";

/** How far a writer may run ahead of its reader. */
export const STREAM_WINDOW = 512 * 1024;
/** An item costs this much credit beyond its bytes, which bounds the number of tiny ones. */
export const ITEM_OVERHEAD = 128;

export interface ItemRoute {
  readonly outbox: Outbox;
  readonly serial: number;
}

export function itemSender({ outbox, serial }: ItemRoute, write: Write, key: string): Sink["item"] {
  return (value, index) => {
    const writer = outbox.begin(ITEM);
    try {
      writer.putInt(serial);
      const start = writer.position;
      writer.enter(key);
      write(writer, value, index);
      const size = writer.position - start;
      outbox.commit();
      return size + ITEM_OVERHEAD;
    } catch (error) {
      outbox.abort();
      throw error;
    }
  };
}

export interface ItemDecoding {
  readonly limits: Limits;
  readonly read: Read;
  /** Makes the error that the stream's reader gets for an item that `read` refused. */
  badItem(cause: unknown): Error;
  /** Hears of each change in the items that wait to be read. */
  onHeld?(bytes: number, items: number): void;
}

export function decodeItem(bytes: Uint8Array, decoding: ItemDecoding): unknown {
  const read: Read = (reader, key) => decoding.read(reader, key);
  try {
    return readBytes(decoding.limits, read, bytes, "item", true);
  } catch (cause) {
    throw decoding.badItem(cause);
  }
}

/** Feeds a queue with the items that arrive, and returns credit as they are read. */
export class ItemReceiver {
  readonly queue: ItemQueue;
  /** How far the writer is kept ahead of the reader. With 0, it gets credit only through `grant`. */
  readonly #window: number;
  readonly #decoding: ItemDecoding;
  #route: ItemRoute | undefined;
  /** What the writer has, once all that is on its way has arrived. Its last item may overdraw it. */
  #credit: number;
  #unreadBytes = 0;
  #unreadItems = 0;

  /** The writer must start with `window` as its credit. */
  constructor(route: ItemRoute, queue: ItemQueue, decoding: ItemDecoding, window = STREAM_WINDOW) {
    this.#route = route;
    this.queue = queue;
    this.#decoding = decoding;
    this.#window = this.#credit = window;
  }

  get isOutOfCredit(): boolean {
    return this.#credit <= 0;
  }

  /** Takes the rest of an `ITEM` frame. */
  receive({ input, position, end, ownsInput }: Reader): void {
    if (this.#route === undefined) return;
    if (this.isOutOfCredit) throw new ProtocolViolation("a stream's item was sent without credit");
    const view = input.subarray(position, end);
    // An item must neither keep a chunk of other traffic alive, nor show it.
    const bytes = ownsInput ? view : copyBytes(view);
    this.#credit -= bytes.length + ITEM_OVERHEAD;
    this.#hold(bytes.length + ITEM_OVERHEAD, 1);
    this.queue.push(() => this.#take(bytes));
  }

  /** Raises the writer's credit to this amount. */
  grant(credit: number): void {
    if (this.#route === undefined) return;
    sendControl(this.#route.outbox, CREDIT, this.#route.serial, credit - this.#credit);
    this.#credit = credit;
  }

  /** The call is over and its serial is free, so no more is received or granted. */
  detach(): void {
    this.#hold(-this.#unreadBytes, -this.#unreadItems);
    this.#route = undefined;
  }

  #take(bytes: Uint8Array): unknown {
    if (this.#route !== undefined) this.#hold(-bytes.length - ITEM_OVERHEAD, -1);
    const due = this.#window - this.#unreadBytes;
    if (this.#window > 0 && due - this.#credit >= this.#window / 4) this.grant(due);
    return decodeItem(bytes, this.#decoding);
  }

  #hold(bytes: number, items: number): void {
    this.#unreadBytes += bytes;
    this.#unreadItems += items;
    this.#decoding.onHeld?.(bytes, items);
  }
}
