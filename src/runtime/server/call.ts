import type { Reader } from "../../codec/reader.js";
import type { Timed } from "../deadlines.js";
import type { Linked, List } from "../list.js";
import { copyContext, type AsyncContext } from "../platform.js";
import { notExecuted, type Code, type Failure } from "../rpc-error.js";
import { NO_BYTES } from "../wire/bytes.js";
import { EARLY_REFUSAL_MS } from "../wire/envelope.js";
import { NO_METADATA, type Metadata } from "../wire/metadata.js";
import type { ServerConnection } from "./connection.js";
import { sendFailure } from "./responder.js";
import type { CacheEntry } from "./retry-cache.js";
import type { Route } from "./routes.js";
import { leaveSession, type Session } from "./session.js";
import type { CallStreams } from "./streams.js";

/** A handler may wait for something that never comes. Its memory is free once it has been collected. */
const abandoned = new FinalizationRegistry<Holding>(letGo);

type Holding = Pick<ServerCall, "session" | "heapBytes">;

function letGo({ session, heapBytes }: Holding): void {
  session.account.holdHeap(-heapBytes);
  leaveSession(session);
}

/** One call, from its frame to the end of its handler. */
export class ServerCall implements Timed, Linked<ServerCall> {
  readonly connection: ServerConnection;
  readonly session: Session;
  readonly route: Route;
  serial = 0;
  flags = 0;
  metadata: Metadata = NO_METADATA;
  /** The handshake's response, which a connection's first reply must start with. */
  greeting: Uint8Array | undefined = undefined;

  // The encoded metadata and parameters, until they are decoded.
  bytes: Uint8Array;
  start: number;
  end: number;
  /** From `start` to the parameters; 0 where there is no metadata. */
  envelopeBytes = 0;
  /** What it holds of `maxDecodedBytes`. */
  heapBytes = 0;
  /** Of the whole frame. */
  size = 0;

  // On the clock of `performance.now()`.
  arrivedAt = 0;
  startedAt = -1;
  deadline = Infinity;
  /** The deadline, or while it is queued the end of its wait, if that is sooner. */
  expiry = Infinity;

  /** Its place among the connection's unanswered calls; -1 when not among them. */
  place = -1;
  owesReply = true;
  holdsSlot = false;
  /** The user's handler was called. */
  hasRun = false;
  /** An interceptor, the handler or its stream has not ended, though the call may have. */
  isInUserCode = false;
  isFinished = false;
  /** Why it was cut short. */
  abortion: Failure | undefined = undefined;
  onAbort: (() => void) | undefined = undefined;
  streams: CallStreams | undefined = undefined;
  cacheEntry: CacheEntry | undefined = undefined;

  #asyncContext: AsyncContext | undefined = undefined;

  timerIndex = -1;
  list: List<ServerCall> | undefined = undefined;
  previous: ServerCall | undefined = undefined;
  next: ServerCall | undefined = undefined;

  /** @param reader Stands at the parameters. */
  constructor(connection: ServerConnection, route: Route, reader: Reader) {
    this.connection = connection;
    this.session = connection.session!;
    this.route = route;
    this.bytes = reader.input;
    this.start = reader.position;
    this.end = reader.end;
  }

  /** `Protocol.method`. */
  get label(): string {
    return `${this.session.binding.protocol.name}.${this.route.method.name}`;
  }

  /** The one in which all user code for this call runs. */
  get asyncContext(): AsyncContext {
    return (this.#asyncContext ??= copyContext(this.connection.asyncContext));
  }

  set asyncContext(context: AsyncContext) {
    this.#asyncContext = context;
  }

  holdHeap(change: number): void {
    this.heapBytes += change;
    this.session.account.holdHeap(change);
  }

  /** A handler that goes on after its call still holds its arguments, so they count until it ends. */
  releaseHeap(): void {
    if (!this.isInUserCode) return letGo(this);
    abandoned.register(this, { session: this.session, heapBytes: this.heapBytes }, this);
  }

  leaveUserCode(): void {
    this.isInUserCode = false;
    if (this.isFinished && abandoned.unregister(this)) letGo(this);
  }

  /** A small call that waits must not keep a chunk of other traffic alive, which no budget counts. */
  copyOut(): void {
    const { bytes, start, end } = this;
    if ((end - start) * 2 >= bytes.length) return;
    this.bytes = new Uint8Array(bytes.subarray(start, end));
    this.start = 0;
    this.end = end - start;
  }

  expire(): void {
    if (this.expiry >= this.deadline - EARLY_REFUSAL_MS) {
      return this.abort("DEADLINE_EXCEEDED", `${this.route.method.name} ran out of time`);
    }
    const problem = "no handler was free in time (maxQueueWaitMs)";
    sendFailure(this, notExecuted("RESOURCE_EXHAUSTED", problem));
  }

  /** Ends the call without waiting for its handler, whose signal is aborted. */
  abort(code: Code, message: string): void {
    if (this.isFinished) return;
    this.abortion = { code, message, outcome: this.hasRun ? "unknown" : "not-executed" };
    sendFailure(this, this.abortion);
    this.onAbort?.();
  }

  /** Runs `listener` now if it has been aborted already. */
  whenAborted(listener: () => void): void {
    const earlier = this.onAbort;
    if (this.abortion !== undefined) return listener();
    this.onAbort = (): void => {
      earlier?.();
      listener();
    };
  }

  /** Releases every budget. It may be called again. */
  finish(): void {
    if (this.isFinished) return;
    this.isFinished = true;
    this.bytes = NO_BYTES;
    this.streams?.close();
    this.connection.server.release(this);
    this.connection.release(this);
  }
}
