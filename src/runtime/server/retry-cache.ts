import { notExecuted } from "../rpc-error.js";
import { randomId } from "../wire/bytes.js";
import { ANY_INCARNATION, RETRY_HORIZON_MS, ticketFrom } from "../wire/once.js";
import type { ServerCall } from "./call.js";
import { replay, sendFailure } from "./responder.js";
import type { Session } from "./session.js";
import { roomFor } from "./shares.js";

/** Far longer than a client resends for, so that an attempt may be slow to arrive. */
const KEEP_MS = 5 * RETRY_HORIZON_MS;
const ENTRY_OVERHEAD = 400;

/** An at-most-once call that has started, and once it has ended, its reply. */
export class CacheEntry {
  readonly keepUntil: number;
  size: number;
  /** Counts bytes against the cache, and against the share of its caller. */
  readonly hold: (bytes: number) => void;
  #reply: Uint8Array | undefined = undefined;
  #run: ServerCall | undefined;
  #retries: ServerCall[] = [];

  constructor(key: string, run: ServerCall, keepUntil: number, hold: (bytes: number) => void) {
    this.#run = run;
    this.keepUntil = keepUntil;
    this.size = key.length + ENTRY_OVERHEAD;
    this.hold = hold;
  }

  get isSettled(): boolean {
    return this.#reply !== undefined;
  }

  settle(reply: Uint8Array): void {
    this.#reply = reply;
    this.#run = undefined;
    this.size += reply.length;
    this.hold(reply.length);
    for (const retry of this.#retries.splice(0)) replay(retry, reply);
  }

  /** A retry gets the first attempt's reply, as soon as there is one. */
  join(retry: ServerCall): void {
    retry.hasRun = true;
    if (this.#reply !== undefined) return replay(retry, this.#reply);
    // A caller who cancels the retry means the run, but one who lost it may come back again.
    retry.onAbort = () => {
      if (retry.connection.isOpen) this.#run?.abort(retry.abortion!.code, retry.abortion!.message);
    };
    this.#retries = [...this.#retries.filter(({ isFinished }) => !isFinished), retry];
  }
}

function callerOf({ peer, terms }: Session): string {
  return peer.principal ?? terms.id!;
}

function keyOf({ peer, binding, terms }: Session, callId: number): string {
  return JSON.stringify([peer.principal, binding.id, terms.id, callId]);
}

/** Hadoop's RetryCache, except that failures are kept too, and that it refuses and never evicts. */
export class RetryCache {
  /** Tells this cache from that of a restarted server, or of another process on the port. */
  readonly incarnation = randomId();
  bytes = 0;
  readonly #maxBytes: number;
  /** The oldest first. */
  readonly #entries = new Map<string, CacheEntry>();
  readonly #bytesByCaller = new Map<string, number>();
  #nextSweep = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Returns whether the call is to run. If not, its reply is seen to. */
  admit(call: ServerCall, now: number): boolean {
    const ticket = ticketFrom(call.metadata);
    const { session } = call;
    if (ticket === undefined || session.terms.id === undefined || call.route.isTell) return true;
    if (ticket.incarnation !== this.incarnation && ticket.incarnation !== ANY_INCARNATION) {
      const message = "the server no longer knows whether the call ran";
      sendFailure(call, { code: "UNAVAILABLE", message, outcome: "unknown" });
      return false;
    }
    if (now >= this.#nextSweep) this.#sweep(now);

    const key = keyOf(session, ticket.callId);
    const earlier = this.#entries.get(key);
    if (earlier !== undefined) earlier.join(call);
    else if (this.#hasRoom(session)) call.cacheEntry = this.#reserve(key, call, now);
    else {
      const problem = "the server's retry cache is full (retryCacheBytes)";
      sendFailure(call, notExecuted("RESOURCE_EXHAUSTED", problem));
    }
    return call.cacheEntry !== undefined;
  }

  /** The caller has the reply, and sent no other attempt. */
  forget(session: Session, callId: number): void {
    this.#drop(keyOf(session, callId));
  }

  #reserve(key: string, call: ServerCall, now: number): CacheEntry {
    const hold = this.#hold.bind(this, callerOf(call.session));
    const entry = new CacheEntry(key, call, now + KEEP_MS, hold);
    this.#entries.set(key, entry);
    hold(entry.size);
    return entry;
  }

  #hasRoom(session: Session): boolean {
    return (
      roomFor(this.#bytesByCaller.get(callerOf(session)) ?? 0, this.#maxBytes - this.bytes) > 0
    );
  }

  #hold(caller: string, change: number): void {
    const held = (this.#bytesByCaller.get(caller) ?? 0) + change;
    if (held > 0) this.#bytesByCaller.set(caller, held);
    else this.#bytesByCaller.delete(caller);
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
    if (!entry?.isSettled) return;
    this.#entries.delete(key);
    entry.hold(-entry.size);
  }
}
