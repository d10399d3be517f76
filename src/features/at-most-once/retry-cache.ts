import { NO_METADATA } from "../../codec/metadata.js";
import type { Reader } from "../../codec/reader.js";
import { notExecuted, type Failure } from "../../runtime/base/errors.js";
import { roomFor } from "../../runtime/server/calls/budgets.js";
import type { ServerCall } from "../../runtime/server/calls/call.js";
import type { Guard, Session } from "../../runtime/server/calls/session.js";
import type { Responder } from "../../runtime/server/responder.js";
import type { Capabilities } from "../../runtime/wire/capabilities.js";
import type { Arrival, ResponseHeaders } from "../../transports/origin.js";
import { randomId } from "../../transports/random-id.js";
import { ANY_INCARNATION, FORGET, RETRY_CACHE, RETRY_HORIZON_MS, ticketFrom } from "./ticket.js";

/** Far longer than a client resends for, so that an attempt may be slow to arrive. */
const KEEP_MS = 5 * RETRY_HORIZON_MS;
const ENTRY_OVERHEAD = 400;

const FULL = notExecuted(
  "RESOURCE_EXHAUSTED",
  "the server's retry cache is full (retryCacheBytes)",
);
const FORGOTTEN: Failure = {
  code: "UNAVAILABLE",
  message: "the server no longer knows whether the call ran",
  outcome: "unknown",
};

/** An at-most-once call that has started, and once it has ended, its reply. */
interface CacheEntry {
  readonly caller: string;
  readonly keepUntil: number;
  size: number;
  run: ServerCall | undefined;
  reply: Uint8Array | undefined;
  /** What the handler added to an HTTP response. */
  headers?: [string, string][];
  /** Later attempts that wait for the reply. */
  retries: ServerCall[];
}

/** Hadoop's RetryCache, except that failures are kept too, and that it refuses and never evicts. */
export class RetryCache implements Guard {
  bytes = 0;
  /** Tells this cache from that of a restarted server, or of another process on the port. */
  #incarnation: string | undefined = undefined;
  readonly #maxBytes: number;
  readonly #responder: Responder;
  /** The oldest first. */
  readonly #entries = new Map<string, CacheEntry>();
  readonly #bytesByCaller = new Map<string, number>();
  #nextSweep = 0;

  constructor(maxBytes: number, responder: Responder) {
    this.#maxBytes = maxBytes;
    this.#responder = responder;
  }

  /** For the server's side of the handshake. */
  get capabilities(): Capabilities {
    return { features: RETRY_CACHE, id: (this.#incarnation ??= randomId()) };
  }

  admit(call: ServerCall, now: number): Failure | "taken" | undefined {
    if (call.metadata === NO_METADATA || call.session.capabilities.id === undefined)
      return undefined;
    const ticket = ticketFrom(call.metadata);
    if (ticket === undefined || call.route.isTell) return undefined;
    if (![this.#incarnation, ANY_INCARNATION].includes(ticket.incarnation)) return FORGOTTEN;
    if (now >= this.#nextSweep) this.#sweep(now);

    const key = keyOf(call.session, ticket.callId);
    const earlier = this.#entries.get(key);
    if (earlier !== undefined) {
      this.#join(earlier, call);
      return "taken";
    }
    const held = this.#bytesByCaller.get(callerOf(call.session)) ?? 0;
    if (roomFor(held, this.#maxBytes - this.bytes) <= 0) return FULL;
    this.#reserve(key, call, now);
    return undefined;
  }

  onControl(kind: number, reader: Reader, session: Session): void {
    if (kind === FORGET) this.#drop(keyOf(session, reader.safeLong()));
  }

  #reserve(key: string, run: ServerCall, now: number): void {
    const caller = callerOf(run.session);
    const keepUntil = now + KEEP_MS;
    const entry: CacheEntry = { caller, keepUntil, size: 0, run, reply: undefined, retries: [] };
    this.#entries.set(key, entry);
    this.#hold(entry, key.length + ENTRY_OVERHEAD);
    run.onReply = (reply) => {
      entry.reply = reply;
      entry.run = undefined;
      entry.headers = [...(responseOf(run)?.headers ?? [])];
      this.#hold(entry, reply.length + entry.headers.join().length);
      for (const retry of entry.retries.splice(0)) this.#replay(entry, retry);
    };
  }

  /** A retry gets the first attempt's reply, as soon as there is one. */
  #join(entry: CacheEntry, retry: ServerCall): void {
    retry.markRun();
    if (entry.reply !== undefined) return this.#replay(entry, retry);
    entry.retries = [...entry.retries.filter(({ isFinished }) => !isFinished), retry];
    retry.whenAborted(() => {
      const { code, message } = retry.abortReason!;
      // Cancelling the retry cancels the run. Losing its connection does not, as another may come.
      if (retry.session.connection.isOpen) entry.run?.abort(code, message);
    });
  }

  #replay({ reply, headers = [] }: CacheEntry, retry: ServerCall): void {
    const response = responseOf(retry);
    if (response !== undefined && headers.length > 0) response.headers = new Headers(headers);
    this.#responder.replay(retry, reply!);
  }

  #hold(entry: CacheEntry, change: number): void {
    const held = (this.#bytesByCaller.get(entry.caller) ?? 0) + change;
    if (held > 0) this.#bytesByCaller.set(entry.caller, held);
    else this.#bytesByCaller.delete(entry.caller);
    entry.size += change;
    this.bytes += change;
  }

  #sweep(now: number): void {
    this.#nextSweep = now + 1000;
    for (const [key, { keepUntil }] of this.#entries) {
      if (keepUntil > now) break;
      this.#drop(key);
    }
  }

  /** The entry of a call that still runs is kept. */
  #drop(key: string): void {
    const entry = this.#entries.get(key);
    if (entry?.reply === undefined) return;
    this.#entries.delete(key);
    this.#hold(entry, -entry.size);
  }
}

function responseOf({ session }: ServerCall): ResponseHeaders | undefined {
  return (session.connection.info as Arrival).response;
}

function callerOf({ peer, capabilities }: Session): string {
  return peer.principal ?? capabilities.id!;
}

function keyOf({ peer, binding, capabilities }: Session, callId: number): string {
  return JSON.stringify([peer.principal, binding.id, capabilities.id, callId]);
}
