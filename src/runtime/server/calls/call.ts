import { NO_METADATA, withoutReservedKeys, type Metadata } from "../../../codec/metadata.js";
import type { Reader } from "../../../codec/reader.js";
import type { Timed } from "../../base/deadlines.js";
import { CALL_ENDED, notExecuted, toError, type Code, type Failure } from "../../base/errors.js";
import type { Linked, List } from "../../base/list.js";
import { copyContext, currentContext, type AsyncContext } from "../../base/platform.js";
import type { ErrorSource } from "../../base/report.js";
import { EARLY_REFUSAL_MS, type CallHeader } from "../../wire/envelope.js";
import type { Route } from "./routes.js";
import { releaseSession, type Session } from "./session.js";

/** What a call's envelope says. Calls with the same envelope share one. */
export interface Envelope extends Omit<CallHeader, "name"> {
  readonly route: Route;
  /** From the start of the call to its parameters. */
  readonly size: number;
  /** The handshake's response, which the reply to a connection's first call must start with. */
  readonly handshake: Uint8Array | undefined;
}

type HeapCharge = Pick<ServerCall, "session" | "heapBytes">;

/** A handler may wait for something that never comes. Its memory is free once it has been collected. */
const orphanedHandlers = new FinalizationRegistry<HeapCharge>(releaseCharge);

function releaseCharge({ session, heapBytes }: HeapCharge): void {
  session.account.holdHeap(-heapBytes);
  releaseSession(session);
}

/** One call, from its frame to the end of its handler. Times are on `performance.now()`'s clock. */
export class ServerCall implements Timed, Linked<ServerCall> {
  readonly session: Session;
  readonly route: Route;
  readonly serial: number;
  readonly envelope: Envelope;
  /** Of the envelope and the parameters. */
  readonly size: number;
  readonly arrivedAt: number;
  /** The deadline, or while it is queued the end of its wait, if that is sooner. */
  expiry: number;
  startedAt = -1;
  /** When its handler's promise had settled, if it gave one. */
  settledAt = -1;

  // The request stays encoded until the call starts.
  bytes: Uint8Array;
  start: number;
  metadata: Metadata = NO_METADATA;

  // What it holds until it is finished.
  heapBytes = 0;
  holdsSlot = false;
  /** In its connection's window; -1 once it is answered. */
  windowIndex = -1;
  timerIndex = -1;
  list: List<ServerCall> | undefined = undefined;
  previous: ServerCall | undefined = undefined;
  next: ServerCall | undefined = undefined;

  streams: { onControl(kind: number, reader: Reader): void; close(): void } | undefined = undefined;
  /** For whoever invokes the handler. */
  context: unknown = undefined;
  /** Set by a guard that wants the reply's bytes. The call then outlives its connection. */
  onReply: ((reply: Uint8Array) => void) | undefined = undefined;

  #owesReply: boolean;
  /** An interceptor may run the handler more than once. */
  #runs = 0;
  /** A handler, the code around it or its stream has not ended, though the call may have. */
  #isInUserCode = false;
  #isFinished = false;
  #abortReason: Failure | undefined = undefined;
  #onAbort: (() => void) | undefined = undefined;
  #asyncContext: AsyncContext | undefined = undefined;

  /** @param reader Stands at the parameters. */
  constructor(session: Session, envelope: Envelope, serial: number, reader: Reader, now: number) {
    const { route, handshake } = envelope;
    this.session = session;
    this.envelope = envelope;
    this.route = route;
    this.serial = serial;
    this.bytes = reader.input;
    this.start = reader.position - envelope.size;
    this.size = reader.end - this.start;
    this.arrivedAt = now;
    this.expiry = now + envelope.timeoutMs;
    // Java's client hangs up on a reply to a one-way call, but waits for one to a handshake.
    this.#owesReply =
      !route.isOneWay || session.connection.transport.hasControl || handshake !== undefined;
  }

  get deadline(): number {
    return this.arrivedAt + this.envelope.timeoutMs;
  }

  /** For `onError`. */
  get source(): ErrorSource {
    const { binding, peer } = this.session;
    const method = `${binding.protocol.name}.${this.route.method.name}`;
    return { method, peer, metadata: withoutReservedKeys(this.metadata) };
  }

  /** The one in which all user code for this call runs. */
  get asyncContext(): AsyncContext {
    return (this.#asyncContext ??= copyContext(this.session.connection.asyncContext));
  }

  get owesReply(): boolean {
    return this.#owesReply;
  }

  get hasRun(): boolean {
    return this.#runs > 0;
  }

  get isFinished(): boolean {
    return this.#isFinished;
  }

  get abortReason(): Failure | undefined {
    return this.#abortReason;
  }

  /** Due just before the handler is called. Throws if the caller has been told that it did not run. */
  markRun(): void {
    if (this.#isFinished && !this.hasRun) throw toError(this.#abortReason ?? CALL_ENDED);
    this.#runs++;
  }

  /** Takes back one `markRun`, on proof that the handler was not called after all. */
  unmarkRun(): void {
    this.#runs--;
  }

  markAnswered(): void {
    this.#owesReply = false;
  }

  holdHeap(change: number): void {
    this.heapBytes += change;
    this.session.account.holdHeap(change);
  }

  /** A small call that waits must not keep a chunk of other traffic alive, which no budget counts. */
  copyOut(): void {
    if (this.size * 2 >= this.bytes.length) return;
    this.bytes = new Uint8Array(this.bytes.subarray(this.start, this.start + this.size));
    this.start = 0;
  }

  /** Sets how long it may be queued: until just before its deadline, so that its caller hears. */
  limitWait(maxWaitMs: number): void {
    const { timeoutMs } = this.envelope;
    const waitMs = timeoutMs - Math.min(timeoutMs / 4, EARLY_REFUSAL_MS);
    this.expiry =
      this.arrivedAt + (waitMs < maxWaitMs || this.route.skipsQueueLimits ? waitMs : maxWaitMs);
  }

  /** Returns false if it has waited too long, and has been refused. */
  endWait(now: number): boolean {
    if (now >= this.expiry) this.expire();
    else this.expiry = this.deadline;
    return !this.#isFinished;
  }

  enterUserCode(now: number): void {
    this.startedAt = now;
    this.#isInUserCode = true;
  }

  /** For an interceptor that lets the call go on. What it added to the async context stays. */
  proceed(): void {
    this.abortIfVetoed();
    this.#asyncContext = currentContext();
  }

  leaveUserCode(): void {
    this.#isInUserCode = false;
    if (this.#isFinished && orphanedHandlers.unregister(this)) releaseCharge(this);
  }

  /** A handler that goes on after its call still holds its arguments, so they count until it ends. */
  releaseHeap(): void {
    if (!this.#isInUserCode) return releaseCharge(this);
    orphanedHandlers.register(this, { session: this.session, heapBytes: this.heapBytes }, this);
  }

  expire(): void {
    if (this.expiry >= this.arrivedAt + (this.envelope.timeoutMs - EARLY_REFUSAL_MS)) {
      return this.abort("DEADLINE_EXCEEDED", `${this.route.method.name} ran out of time`);
    }
    const problem = "no handler was free in time (maxQueueWaitMs)";
    this.session.replies.sendFailure(this, notExecuted("RESOURCE_EXHAUSTED", problem));
  }

  abortIfVetoed(): void {
    const { binding } = this.session;
    if (binding.isVetoed) this.abort("UNAVAILABLE", binding.unavailable.message);
  }

  /** Ends the call without waiting for its handler, whose signal is aborted. */
  abort(code: Code, message: string): void {
    if (this.#isFinished) return;
    this.#abortReason = { code, message, outcome: this.hasRun ? "unknown" : "not-executed" };
    this.session.replies.sendFailure(this, this.#abortReason);
    this.#onAbort?.();
  }

  /** Runs `listener` now if it has been aborted already. */
  whenAborted(listener: () => void): void {
    const earlier = this.#onAbort;
    if (this.#abortReason !== undefined) listener();
    else this.#onAbort = () => (earlier?.(), listener());
  }

  /** For the responder, once. */
  finish(): void {
    this.#isFinished = true;
    this.streams?.close();
  }
}
