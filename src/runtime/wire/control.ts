/**
 * Control frames, which only peers that agreed on `CONTROL` send. A negative serial gives the kind,
 * and the body starts with a long: the serial of the call that it concerns, unless stated otherwise.
 */
import type { Outbox } from "./outbox.js";

export const PING = -1;
export const PONG = -2;
/** From the server: it takes no more calls. The long is how many it has taken. */
export const GO_AWAY = -3;
/** From the client: abort the call. From the server: send no more items. */
export const CANCEL = -4;
/** One item of a stream follows. */
export const ITEM = -5;
/** From the client: the streamed parameter has no more items. */
export const END = -6;
/** A second long follows: that many more bytes of items may be sent. */
export const CREDIT = -7;

/** A kind that a feature or a later version has added. */
export const isExtension = (kind: number): boolean => kind < CREDIT;

export function sendControl(outbox: Outbox, kind: number, ...longs: number[]): void {
  const writer = outbox.begin(kind);
  for (const value of longs) writer.putSafeLong(value);
  outbox.commitUnchecked();
}
