import type { Limits } from "../../codec/limits.js";
import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import { Deadlines } from "../base/deadlines.js";
import { failureOf, notExecuted, toError, type Failure } from "../base/errors.js";
import { List } from "../base/list.js";
import { currentContext, performance, runDetached } from "../base/platform.js";
import { startTimer, stopTimer, type Timer } from "../base/platform.js";
import type { Report } from "../base/report.js";
import { Waiters, waitUntil } from "../base/waiting.js";
import { EARLY_REFUSAL_MS } from "../wire/envelope.js";
import type { ClientCall } from "./call.js";
import { describeBadDial, type Connection, type ConnectionOwner } from "./connection.js";
import { backoffMs, RetryPolicy } from "./retry.js";

/** What a waiting call costs in memory, beyond its parameters. */
const CALL_OVERHEAD = 256;
/** An ask has a caller who waits and a deadline, so it is allowed more than a tell. */
const ASK_ALLOWANCE = 4;

export interface LinkSettings extends Limits {
  readonly timeoutMs: number;
  readonly retryForMs: number;
  readonly maxPendingBytes: number;
  readonly report: Report;
}

export interface LinkHost {
  readonly settings: LinkSettings;
  /** No call may start. */
  readonly isClosed: boolean;
  /** The links that have a call or a connection, which closing must wait for. */
  readonly activeLinks: Set<Link>;
}

export interface Destination {
  readonly protocol: Protocol;
  readonly address: { readonly text: string; readonly host: string };
  readonly dial: (link: Link) => Connection;
  /** Hears of each call as it is made. */
  readonly onStart?: ((call: ClientCall) => void) | undefined;
  /** Returns true if it has taken back a call that its server failed, to try another. */
  readonly failOver?: (call: ClientCall, failure: Failure) => boolean;
}

/** The calls to one address, in order: dials, holds what cannot be sent yet, and retries. */
export class Link implements ConnectionOwner {
  readonly settings: LinkSettings;
  readonly destination: Destination;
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

  constructor(host: LinkHost, destination: Destination) {
    this.#host = host;
    this.settings = host.settings;
    this.destination = destination;
  }

  /** Throws an `RpcError` if the call is refused at once. Otherwise the call will settle. */
  start(call: ClientCall, args: unknown[]): void {
    const refusal = this.#findRefusal(call);
    if (refusal !== undefined) throw toError(refusal);
    this.destination.onStart?.(call);
    const connection = this.#current;
    const isDirect = this.#waiting.size === 0 && call.upload === undefined && connection?.hasRoom;
    if (isDirect) connection.send(call, args);
    else this.#hold(call, args);
    if (call.isSettled) return;
    this.#calls.add(call);
    this.#retries.onCall();
    if (call.signals.length > 0) call.watchSignals();
    if (!isDirect) this.onRoom();
  }

  /** Takes back a call whose attempt was lost. Calls go to the front, so hand back the latest first. */
  retry(call: ClientCall, failure: Failure): void {
    call.endAttempt(failure.outcome);
    if (call.isSettled) return;
    const now = performance.now();
    // A first attempt that raced with GO_AWAY never ran. Resend it without starting the retry timer.
    const isTurnedAway = failure.outcome === "not-executed" && call.attempts === 1;
    const hasTime = isTurnedAway || call.retryEnd(now) > now;
    if (hasTime && this.#retries.allows(call, failure)) this.requeue(call);
    else call.fail(failure);
  }

  onFailureReply(call: ClientCall, failure: Failure): void {
    // The server refuses a queued call just before its deadline. Its own timer is to fail it.
    const isDue = !call.hasStreamed && call.expiry - performance.now() <= EARLY_REFUSAL_MS;
    if (isDue && failure.code === "DEADLINE_EXCEEDED" && failure.outcome === "not-executed") {
      call.endAttempt("not-executed");
    } else if (!this.destination.failOver?.(call, failure)) call.fail(failure);
  }

  requeue(call: ClientCall): void {
    this.#waiting.insertAfter(call, undefined);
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

  /** Calls may finish until `end`, and are then cancelled. Resolves once every connection is closed. */
  async close(end: number): Promise<void> {
    const closed = this.#onClosed.wait();
    if (this.#calls.size === 0) this.#onIdle();
    await waitUntil(end, closed);
    for (const call of this.#calls.toArray()) call.abandon("CANCELLED", "the service was closed");
    for (const connection of this.#connections) connection.destroy();
    // A timer keeps the process alive until the sockets, which do not, have closed.
    await waitUntil(Infinity, closed);
  }

  report(method: Method, error: unknown): void {
    this.settings.report(error, { method: `${this.destination.protocol.name}.${method.name}` });
  }

  onRoom(): void {
    for (let call; (call = this.#waiting.first);) {
      if (this.#current === undefined) this.dial();
      if (!this.#current?.hasRoom) return this.#current?.onWaiting?.();
      this.#takeWaiting(call);
      call.timeoutMs = call.expiry - performance.now();
      try {
        if (call.timeoutMs > 0) this.#current.send(call);
        else call.expire();
      } catch (error) {
        call.fail(failureOf(error));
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

  #findRefusal(call: ClientCall): Failure | undefined {
    const { method, timeoutMs } = call;
    if (this.#host.isClosed) return notExecuted("UNAVAILABLE", "the service is closed");
    if (timeoutMs <= 0) return notExecuted("DEADLINE_EXCEEDED", `${method.name} has no time`);
    return call.isAborted ? call.cancellation("not-executed") : undefined;
  }

  #hold(call: ClientCall, args: unknown[]): void {
    const limit = this.settings.maxPendingBytes * (call.method.kind === "tell" ? 1 : ASK_ALLOWANCE);
    if (this.#waitingBytes > limit) {
      const problem = `over ${limit} bytes are waiting for ${this.destination.address.text}`;
      const message = `${problem} (maxPendingBytes); await flush(stub)`;
      throw toError(notExecuted("RESOURCE_EXHAUSTED", message));
    }
    call.encodePayload(args);
    call.asyncContext ??= currentContext();
    this.#waiting.push(call);
    this.#waitingBytes += weightOf(call);
  }

  #takeWaiting(call: ClientCall): void {
    this.#waiting.remove(call);
    this.#waitingBytes -= weightOf(call);
    if (this.#waiting.size === 0) this.#onFlushed.wake();
  }

  /** Opens a connection, unless it must back off first. The first call does this by itself. */
  dial(): void {
    this.#host.activeLinks.add(this);
    if (this.#redialTimer !== undefined) return;
    const delay = this.#redialAt - performance.now();
    if (delay > 0) return void (this.#redialTimer = startTimer(this.redial, delay));
    try {
      this.#connections.add((this.#current = runDetached(() => this.destination.dial(this))));
    } catch (cause) {
      this.#onFailure(describeBadDial(this.destination.address.text, cause));
    }
  }

  #onFailure(failure: Failure): void {
    const now = performance.now();
    this.lastError = toError(failure);
    this.#redialAt = now + backoffMs(++this.#failureCount);
    for (const call of this.#waiting.toArray()) {
      const canWait = failure.code === "UNAVAILABLE" && call.retryEnd(now) > this.#redialAt;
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
    // No calls are left, so reset the backoff.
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
