/** A stream's items across threads, under credit. The same in both directions. */
import type { ItemQueue } from "../../runtime/streams/item-queue.js";
import { Pump, type Sink } from "../../runtime/streams/pump.js";
import { post, type Port } from "./messages.js";

/** How far a writer may run ahead of the other thread. */
const WINDOW = 64 * 1024;
/** An item costs this much credit beyond its bytes, which bounds the number of tiny ones. */
const ITEM_OVERHEAD = 512;

export interface ItemRoute {
  readonly port: Port;
  readonly id: number;
}

interface ItemEncoding extends Omit<Sink, "item"> {
  encode(value: unknown, index: number): Uint8Array;
}

export function itemPump({ port, id }: ItemRoute, { encode, ...sink }: ItemEncoding): Pump {
  const item = (value: unknown, index: number): number => {
    const bytes = encode(value, index);
    const cost = bytes.length + ITEM_OVERHEAD;
    post(port, { kind: "item", id, bytes });
    return cost;
  };
  return new Pump({ ...sink, item }, WINDOW);
}

/** Returns a function that takes each item that arrives. Credit goes back as they are read. */
export function itemFeeder(
  { port, id }: ItemRoute,
  queue: ItemQueue,
  decode: (bytes: Uint8Array) => unknown,
): (bytes: Uint8Array) => void {
  let credit = 0;
  return (bytes) =>
    queue.push(() => {
      if ((credit += bytes.length + ITEM_OVERHEAD) >= WINDOW / 4) {
        post(port, { kind: "credit", id, credit });
        credit = 0;
      }
      return decode(bytes);
    });
}
