import type { Method } from "../../codec/method.js";
import type { Timed } from "../deadlines.js";
import type { Linked, List } from "../list.js";
import { performance, type AsyncContext } from "../platform.js";
import { toError, type Code, type Failure, type Outcome } from "../rpc-error.js";
import type { ItemQueue } from "../streams/item-queue.js";
import type { Pump, Source } from "../streams/pump.js";
import type { Batch } from "../wire/batch.js";
import { NO_BYTES } from "../wire/bytes.js";
import type { CallEnvelope } from "../wire/envelope.js";
import type { Metadata } from "../wire/metadata.js";
import { unwatchSignal, type Abortable } from "./abort-watch.js";
import type { CallSettings } from "./call-options.js";
import type { Connection } from "./connection.js";
import type { Link } from "./link.js";

/** One call, through all its attempts. It settles once. */
export class ClientCall implements CallEnvelope, Timed, Linked<ClientCall>, Abortable {
  readonly link: Link;
  readonly method: Method;
  readonly signals: readonly AbortSignal[];
  readonly expiry: number;
  isSettled = false;
  /** The caller's, where user code may run for the call later: a source, `fetch` or `onError`. */
  asyncContext: AsyncContext | undefined = undefined;

  // The envelope of the next attempt.
  flags = 0;
  timeoutMs: number;
  metadata: Metadata;

  // The encoded parameters. Arguments are read once, so a retry sends what the first attempt did.
  payload: Batch | undefined = undefined;
  payloadStart = 0;
  payloadEnd = 0;

  // The attempt in progress.
  connection: Connection | undefined = undefined;
  serial = -1;
  /** How many calls its connection had sent before it. */
  sequence = 0;
  size = 0;

  attempts = 0;
  retryUntil = Infinity;
  /** An earlier attempt was lost, so the outcome can no longer be "not-executed". */
  mayHaveRun = false;
  /** For an at-most-once call that a retry cache has been told of. */
  once: { callId: number; incarnation: string; resendUntil: number } | undefined = undefined;

  upload: Source | undefined = undefined;
  uploader: Pump | undefined = undefined;
  download: ItemQueue | undefined = undefined;
  /** Items have moved, so the call cannot start again. */
  hasStreamed = false;

  timerIndex = -1;
  list: List<ClientCall> | undefined = undefined;
  previous: ClientCall | undefined = undefined;
  next: ClientCall | undefined = undefined;

  resolve!: (value: unknown) => void;
  reject!: (error: unknown) => void;

  constructor(link: Link, method: Method, options: CallSettings) {
    const { timeoutMs, deadline } = options;
    const hasDefault = method.kind === "ask" && method.upload === undefined;
    this.link = link;
    this.method = method;
    this.signals = options.signals;
    this.metadata = options.metadata;
    this.timeoutMs =
      deadline === undefined
        ? (timeoutMs ?? (hasDefault ? link.settings.timeoutMs : Infinity))
        : Math.min(timeoutMs ?? Infinity, deadline - Date.now());
    this.expiry = performance.now() + this.timeoutMs;
  }

  get isAborted(): boolean {
    return this.signals.length > 0 && this.signals.some(isAborted);
  }

  /** The view may outlive the call, so its batch is held for good. */
  viewPayload(): Uint8Array {
    return this.payload?.hold().bytes.subarray(this.payloadStart, this.payloadEnd) ?? NO_BYTES;
  }

  keepPayload(batch: Batch, start: number, end: number): void {
    this.payload?.release();
    this.payload = batch.hold();
    this.payloadStart = start;
    this.payloadEnd = end;
  }

  succeed(value: unknown): void {
    if (this.#settle()) this.resolve(value);
  }

  /** For a declared error. */
  throw(error: unknown): void {
    if (this.#settle()) this.reject(error);
  }

  fail(failure: Failure): void {
    const isInDoubt = this.mayHaveRun && failure.outcome === "not-executed";
    if (this.#settle())
      this.reject(toError(isInDoubt ? { ...failure, outcome: "unknown" } : failure));
  }

  /** Stops waiting for the reply, and tells the server so. */
  abandon(code: Code, message: string, cause?: unknown): void {
    if (this.isSettled) return;
    const { connection } = this;
    connection?.abandon(this);
    this.download?.clear();
    this.fail({ code, message, cause, outcome: connection ? "unknown" : "not-executed" });
  }

  expire(): void {
    const cause = this.connection ? undefined : this.link.lastError;
    this.abandon("DEADLINE_EXCEEDED", `${this.method.name} ran out of time`, cause);
  }

  abort(): void {
    const { code, message, cause } = this.cancellation("unknown");
    this.abandon(code, message, cause);
  }

  /** What the aborted signal means for the call. */
  cancellation(outcome: Outcome): Failure {
    const cause: unknown = this.signals.find(isAborted)?.reason;
    // A handler's signal carries the reason of its own call, which an onward call shares.
    const isDeadline = (cause as Partial<Failure> | undefined)?.code === "DEADLINE_EXCEEDED";
    const code = isDeadline ? "DEADLINE_EXCEEDED" : "CANCELLED";
    return { code, message: `${this.method.name} was cancelled`, outcome, cause };
  }

  #settle(): boolean {
    if (this.isSettled) return false;
    this.isSettled = true;
    if (this.signals.length > 0) for (const signal of this.signals) unwatchSignal(signal, this);
    this.uploader?.stop();
    this.link.release(this);
    this.payload?.release();
    this.payload = undefined;
    return true;
  }
}

function isAborted(signal: AbortSignal): boolean {
  return signal.aborted;
}
