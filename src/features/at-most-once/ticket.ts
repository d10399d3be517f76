/** The metadata by which a server knows the retries of an at-most-once call. */
import type { Metadata } from "../../codec/metadata.js";

/** A client resends a call for no longer than this, and a server remembers it for far longer. */
export const RETRY_HORIZON_MS = 60_000;

export interface OnceTicket {
  /** Unique for the client. Not the serial, which changes with every attempt. */
  readonly callId: number;
  /** The retry cache that the first attempt was sent to. */
  readonly incarnation: string;
}

/** For a call that its client never resends, but a browser may: any cache can take it. */
export const ANY_INCARNATION = "*";

/** A bit of the handshake's `features`: the server keeps a retry cache, whose incarnation is its id. */
export const RETRY_CACHE = 2;
/** A control frame from the client. Its long is the id of a call that can never come again. */
export const FORGET = -8;

const KEY = "rpcgen.once";

export function ticketToMetadata({ incarnation, callId }: OnceTicket): Metadata {
  return { [KEY]: `${incarnation} ${callId}` };
}

export function ticketFrom(metadata: Metadata): OnceTicket | undefined {
  const [incarnation, callId] = metadata[KEY]?.split(" ", 2) ?? [];
  return incarnation && callId ? { incarnation, callId: Number(callId) } : undefined;
}
