import type { Metadata } from "../../codec/metadata.js";
import type { Method } from "../../codec/method.js";
import { writeBytes } from "../../codec/writer-pool.js";
import type { Timed } from "../base/deadlines.js";
import { codecFailure, toError, type Code, type Failure, type Outcome } from "../base/errors.js";
import type { Linked, List } from "../base/list.js";
import { performance, type AsyncContext } from "../base/platform.js";
import type { ItemQueue } from "../streams/item-queue.js";
import type { Pump, Source } from "../streams/pump.js";
import { Batch } from "../wire/batch.js";
import { NO_BYTES } from "../wire/bytes.js";
import type { CallEnvelope } from "../wire/envelope.js";
import { unwatchSignal, watchSignal, type Watch } from "./abort-watch.js";
import type { Connection } from "./connection.js";
import type { Link } from "./link.js";

export interface CallSettings {
  readonly timeoutMs: number | undefined;
  readonly deadline: number | undefined;
  /** Not joined by `AbortSignal.any`, which holds its sources weakly and leaks on a lasting one. */
  readonly signals: readonly AbortSignal[];
  readonly metadata: Metadata;
}

/** Lets the server that it was made for recognise a resend, and so not run the call again. */
export interface Ticket {
  readonly metadata: Metadata;
}

/** One call, through all its attempts. It settles once. */
export class ClientCall implements CallEnvelope, Timed, Linked<ClientCall> {
  readonly link: Link;
  readonly method: Method;
  readonly signals: readonly AbortSignal[];
  readonly expiry: number;
  /** The caller's, where user code may run for the call later: a source, `fetch` or `onError`. */
  asyncContext: AsyncContext | undefined = undefined;
  resolve!: (value: unknown) => void;
  reject!: (error: unknown) => void;

  // The envelope of the next attempt.
  flags = 0;
  timeoutMs: number;
  ownMetadata: Metadata;

  // The encoded parameters. Arguments are read once, so a retry sends what the first attempt did.
  payload: Batch | undefined = undefined;
  payloadStart = 0;
  payloadEnd = 0;

  // The attempt in progress, as its connection knows it.
  serial = -1;
  /** How many calls the connection had sent before it. */
  sequence = 0;
  size = 0;

  upload: Source | undefined = undefined;
  uploader: Pump | undefined = undefined;
  download: ItemQueue | undefined = undefined;

  timerIndex = -1;
  list: List<ClientCall> | undefined = undefined;
  previous: ClientCall | undefined = undefined;
  next: ClientCall | undefined = undefined;

  #connection: Connection | undefined = undefined;
  #watches: Watch[] | undefined = undefined;
  #attempts = 0;
  #retryUntil = Infinity;
  #ticket: Ticket | undefined = undefined;
  #mayHaveRun = false;
  #hasStreamed = false;
  #isSettled = false;

  constructor(link: Link, method: Method, options: CallSettings) {
    const { timeoutMs, deadline } = options;
    const hasDefault = method.kind === "ask" && method.upload === undefined;
    this.link = link;
    this.method = method;
    this.signals = options.signals;
    this.ownMetadata = options.metadata;
    this.timeoutMs =
      deadline === undefined
        ? (timeoutMs ?? (hasDefault ? link.settings.timeoutMs : Infinity))
        : Math.min(timeoutMs ?? Infinity, deadline - Date.now());
    this.expiry = performance.now() + this.timeoutMs;
  }

  /** The one that carries the attempt in progress. */
  get connection(): Connection | undefined {
    return this.#connection;
  }

  get metadata(): Metadata {
    return this.#ticket ? { ...this.ownMetadata, ...this.#ticket.metadata } : this.ownMetadata;
  }

  get ticket(): Ticket | undefined {
    return this.#ticket;
  }

  get attempts(): number {
    return this.#attempts;
  }

  /** An earlier attempt may have run, so the outcome can no longer be "not-executed". */
  get mayHaveRun(): boolean {
    return this.#mayHaveRun;
  }

  /** Items have moved, so the call cannot start again. */
  get hasStreamed(): boolean {
    return this.#hasStreamed;
  }

  get isSettled(): boolean {
    return this.#isSettled;
  }

  get isAborted(): boolean {
    return this.signals.length > 0 && this.signals.some(({ aborted }) => aborted);
  }

  watchSignals(): void {
    this.#watches = this.signals.map((signal) => watchSignal(signal, this));
  }

  beginAttempt(connection: Connection): void {
    this.#connection = connection;
    this.#attempts++;
  }

  /** @param wasSent False where no byte left, so that it does not count as an attempt. */
  endAttempt(outcome: Outcome, wasSent = true): void {
    this.#connection = undefined;
    if (outcome !== "not-executed") this.#mayHaveRun = true;
    if (!wasSent) this.#attempts--;
  }

  /** Once an attempt may have run, the ticket that it had stays. */
  setTicket(ticket: Ticket | undefined): void {
    if (!this.#mayHaveRun) this.#ticket = ticket;
  }

  /** When retries stop. Their time starts at the first failure. */
  retryEnd(now: number): number {
    const end = Math.min(this.expiry, now + this.link.settings.retryForMs);
    return (this.#retryUntil = Math.min(this.#retryUntil, end));
  }

  markMayHaveRun(): void {
    this.#mayHaveRun = true;
  }

  markStreamed(): void {
    this.#hasStreamed = true;
  }

  /** For a call that cannot be written straight into a batch. Throws an `RpcError`. */
  encodePayload(args: unknown[]): void {
    try {
      const bytes = writeBytes(this.link.settings, this.method.writeRequest, args);
      this.keepPayload(new Batch(bytes), 0, bytes.length);
    } catch (cause) {
      throw toError(codecFailure(cause, "INVALID_ARGUMENT", "not-executed"));
    }
  }

  keepPayload(batch: Batch, start: number, end: number): void {
    this.payload?.release();
    this.payload = batch.hold();
    this.payloadStart = start;
    this.payloadEnd = end;
  }

  /** The view may outlive the call, so its batch is held for good. */
  viewPayload(): Uint8Array {
    return this.payload?.hold().bytes.subarray(this.payloadStart, this.payloadEnd) ?? NO_BYTES;
  }

  succeed(value: unknown): void {
    if (this.#settle()) this.resolve(value);
  }

  /** For a declared error. */
  throw(error: unknown): void {
    if (this.#settle()) this.reject(error);
  }

  fail(failure: Failure): void {
    const isInDoubt = this.#mayHaveRun && failure.outcome === "not-executed";
    if (!this.#settle()) return;
    this.reject(toError(isInDoubt ? { ...failure, outcome: "unknown" } : failure));
  }

  /** Stops waiting for the reply, and tells the server so. */
  abandon(code: Code, message: string, cause?: unknown): void {
    if (this.#isSettled) return;
    const connection = this.#connection;
    connection?.abandon(this);
    this.download?.clear();
    this.fail({ code, message, cause, outcome: connection ? "unknown" : "not-executed" });
  }

  expire(): void {
    const cause = this.#connection ? undefined : this.link.lastError;
    this.abandon("DEADLINE_EXCEEDED", `${this.method.name} ran out of time`, cause);
  }

  abort(): void {
    const { code, message, cause } = this.cancellation("unknown");
    this.abandon(code, message, cause);
  }

  /** What the aborted signal means for the call. */
  cancellation(outcome: Outcome): Failure {
    const cause: unknown = this.signals.find(({ aborted }) => aborted)?.reason;
    // A handler's signal carries the reason of its own call, which an onward call shares.
    const isDeadline = (cause as Partial<Failure> | undefined)?.code === "DEADLINE_EXCEEDED";
    const code = isDeadline ? "DEADLINE_EXCEEDED" : "CANCELLED";
    return { code, message: `${this.method.name} was cancelled`, outcome, cause };
  }

  #settle(): boolean {
    if (this.#isSettled) return false;
    this.#isSettled = true;
    this.#watches?.forEach((watch, at) => unwatchSignal(this.signals[at]!, watch));
    this.uploader?.stop();
    this.link.release(this);
    this.payload?.release();
    this.payload = undefined;
    return true;
  }
}
