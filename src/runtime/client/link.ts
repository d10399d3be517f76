import type { Protocol } from "../../codec/protocol.js";
import { writeBytes } from "../../codec/writer-pool.js";
import type { Address } from "../address.js";
import { Deadlines } from "../deadlines.js";
import { List } from "../list.js";
import {
  currentContext,
  performance,
  runDetached,
  startTimer,
  stopTimer,
  type Timer,
} from "../platform.js";
import { EARLY_REFUSAL_MS } from "../wire/envelope.js";
import { codecFailure, notExecuted, textOf, toError, type Failure } from "../rpc-error.js";
import type { ClientSettings } from "../settings.js";
import { Waiters } from "../waiting.js";
import { Batch } from "../wire/batch.js";
import { watchSignal } from "./abort-watch.js";
import type { ClientCall } from "./call.js";
import type { Connection, ConnectionOwner } from "./connection.js";
import { backoffMs, RetryPolicy } from "./retry.js";

/** What a waiting call costs in memory, beyond its parameters. */
const CALL_OVERHEAD = 256;
/** An ask has a caller who waits and a deadline, so it is allowed more than a tell. */
const ASK_ALLOWANCE = 4;

export interface LinkHost {
  readonly settings: ClientSettings;
  /** No call may start. */
  readonly isClosed: boolean;
  /** The links that have a call or a connection, which closing must wait for. */
  readonly activeLinks: Set<Link>;
}

export interface Target {
  readonly protocol: Protocol;
  readonly address: Address;
  readonly dial: (link: Link) => Connection;
  /** Returns true if it has taken back a call that its server failed, to try another. */
  readonly divert?: (call: ClientCall, failure: Failure) => boolean;
}

/** The calls to one address, in order: dials, holds what cannot be sent yet, and retries. */
export class Link implements ConnectionOwner {
  readonly settings: ClientSettings;
  readonly target: Target;
  /** Why the last connection failed. */
  lastError: Error | undefined = undefined;
  readonly #host: LinkHost;
  readonly #calls = new Deadlines<ClientCall>();
  readonly #waiting = new List<ClientCall>();
  readonly #retries = new RetryPolicy();
  readonly #connections = new Set<Connection>();
  #current: Connection | undefined = undefined;
  #waitingBytes = 0;
  #failureCount = 0;
  #redialAt = 0;
  #redialTimer: Timer | undefined = undefined;
  readonly #onFlushed = new Waiters();
  readonly #onClosed = new Waiters();

  constructor(host: LinkHost, target: Target) {
    this.#host = host;
    this.settings = host.settings;
    this.target = target;
  }

  /** Throws a `Failure` if the call is refused at once. Otherwise the call will settle. */
  start(call: ClientCall, args: unknown[]): void {
    this.#admit(call);
    const connection = this.#current;
    const isDirect = this.#waiting.size === 0 && call.upload === undefined && connection?.hasRoom;
    if (isDirect) connection.send(call, args);
    else this.#hold(call, args);
    if (call.isSettled) return;
    this.#calls.add(call);
    this.#retries.onCall();
    if (call.signals.length > 0) for (const signal of call.signals) watchSignal(signal, call);
    if (!isDirect) this.onRoom();
  }

  /** Takes back a call whose attempt was lost. Calls go to the front, so hand back the latest first. */
  retry(call: ClientCall, failure: Failure): void {
    call.connection = undefined;
    if (call.isSettled) return;
    const now = performance.now();
    // A call that crossed a server's notice to leave has had no failure yet, as that is routine.
    const isTurnedAway = failure.outcome === "not-executed" && call.attempts === 1;
    const hasTime = isTurnedAway || this.#retryEnd(call, now) > now;
    if (!hasTime || !this.#retries.allows(call, failure)) return call.fail(failure);
    if (failure.outcome !== "not-executed") call.mayHaveRun = true;
    this.requeue(call);
  }

  /** The server has answered the call with a failure. */
  fail(call: ClientCall, failure: Failure): void {
    // The server gives up on a queued call just ahead of its deadline. The call ends on time.
    const isDue = call.expiry - performance.now() <= EARLY_REFUSAL_MS;
    if (isDue && failure.code === "DEADLINE_EXCEEDED" && failure.outcome === "not-executed") {
      call.connection = undefined;
    } else if (!this.target.divert?.(call, failure)) call.fail(failure);
  }

  requeue(call: ClientCall): void {
    this.#waiting.unshift(call);
    this.#waitingBytes += weightOf(call);
  }

  /** The call has settled. */
  release(call: ClientCall): void {
    this.#calls.remove(call);
    if (call.list === this.#waiting) this.#takeWaiting(call);
    if (this.#calls.size === 0) this.#onIdle();
  }

  /** Resolves once no call is waiting to be sent. */
  flush(): Promise<void> {
    return this.#waiting.size === 0 ? Promise.resolve() : this.#onFlushed.wait();
  }

  /** Resolves once every call has settled and every connection is closed. */
  close(): Promise<void> {
    const closed = this.#onClosed.wait();
    if (this.#calls.size === 0) this.#onIdle();
    return closed;
  }

  abort(): void {
    for (const call of this.#calls.toArray()) call.abandon("CANCELLED", "the service was closed");
    for (const connection of this.#connections) connection.destroy();
  }

  onRoom(): void {
    for (let call; (call = this.#waiting.first);) {
      if (this.#current === undefined) this.#dial();
      if (!this.#current?.hasRoom) return;
      this.#takeWaiting(call);
      call.timeoutMs = call.expiry - performance.now();
      try {
        if (call.timeoutMs > 0) this.#current.send(call);
        else call.expire();
      } catch (failure) {
        call.fail(failure as Failure);
      }
    }
  }

  onReady(): void {
    this.#failureCount = 0;
    this.lastError = undefined;
  }

  onRetired(connection: Connection, failure?: Failure): void {
    if (connection !== this.#current) return;
    this.#current = undefined;
    if (failure !== undefined) this.#onFailure(failure);
  }

  onClosed(connection: Connection): void {
    this.#connections.delete(connection);
    if (this.#calls.size === 0) this.#onIdle();
  }

  #admit(call: ClientCall): void {
    const { method } = call;
    if (this.#host.isClosed) throw notExecuted("UNAVAILABLE", "the service is closed");
    if (call.timeoutMs <= 0) throw notExecuted("DEADLINE_EXCEEDED", `${method.name} has no time`);
    if (call.isAborted) throw call.cancellation("not-executed");
  }

  #hold(call: ClientCall, args: unknown[]): void {
    const limit = this.settings.maxPendingBytes * (call.method.kind === "tell" ? 1 : ASK_ALLOWANCE);
    if (this.#waitingBytes > limit) {
      const problem = `over ${limit} bytes are waiting for ${this.target.address.text}`;
      throw notExecuted("RESOURCE_EXHAUSTED", `${problem} (maxPendingBytes); await flush(stub)`);
    }
    encodePayload(call, args);
    call.asyncContext ??= currentContext();
    this.#waiting.push(call);
    this.#waitingBytes += weightOf(call);
    this.#host.activeLinks.add(this);
  }

  #takeWaiting(call: ClientCall): void {
    this.#waiting.remove(call);
    this.#waitingBytes -= weightOf(call);
    if (this.#waiting.size === 0) this.#onFlushed.wake();
  }

  /** A call's time for retries starts at its first failure. */
  #retryEnd(call: ClientCall, now: number): number {
    call.retryUntil = Math.min(call.retryUntil, call.expiry, now + this.settings.retryForMs);
    return call.retryUntil;
  }

  #dial(): void {
    if (this.#redialTimer !== undefined) return;
    const delay = this.#redialAt - performance.now();
    if (delay > 0) return void (this.#redialTimer = startTimer(this.redial, delay));
    try {
      this.#connections.add((this.#current = runDetached(() => this.target.dial(this))));
    } catch (cause) {
      // Such as a TLS key that cannot be read.
      const message = `cannot connect to ${this.target.address.text}: ${textOf(cause)}`;
      this.#onFailure(notExecuted("INVALID_ARGUMENT", message, cause));
    }
  }

  #onFailure(failure: Failure): void {
    const now = performance.now();
    this.lastError = toError(failure);
    this.#redialAt = now + backoffMs(++this.#failureCount);
    for (const call of this.#waiting.toArray()) {
      const canWait = failure.code === "UNAVAILABLE" && this.#retryEnd(call, now) > this.#redialAt;
      if (!canWait) call.fail({ ...failure, outcome: "not-executed" });
    }
  }

  /** Ends the pause between two dials. */
  readonly redial = (): void => {
    stopTimer(this.#redialTimer);
    this.#redialTimer = undefined;
    this.#redialAt = 0;
    this.onRoom();
  };

  #onIdle(): void {
    // With nobody waiting there is nothing to hold back, and the next call deserves a try at once.
    stopTimer(this.#redialTimer);
    this.#redialTimer = undefined;
    this.#redialAt = this.#failureCount = 0;
    if (!this.#onClosed.isEmpty) for (const connection of this.#connections) connection.end();
    if (this.#connections.size > 0) return;
    this.#host.activeLinks.delete(this);
    this.#onClosed.wake();
  }
}

function weightOf(call: ClientCall): number {
  return call.payloadEnd - call.payloadStart + CALL_OVERHEAD;
}

/** Throws a `Failure`. */
export function encodePayload(call: ClientCall, args: unknown[]): void {
  try {
    const bytes = writeBytes(call.link.settings, call.method.writeRequest, args);
    call.keepPayload(new Batch(bytes), 0, bytes.length);
  } catch (cause) {
    throw codecFailure(cause, "INVALID_ARGUMENT", "not-executed");
  }
}
