import type { Peer } from "../../../codec/method.js";
import type { LastParsed } from "../../../codec/words.js";
import { notExecuted, type Failure } from "../../base/errors.js";
import type { Linked, List } from "../../base/list.js";
import { copyContext, currentContext, EMPTY_CONTEXT, startIdleTimer } from "../../base/platform.js";
import type { AsyncContext } from "../../base/platform.js";
import type { Transport, TransportEvents } from "../../transport/transport.js";
import type { Timeouts } from "../../transport/watchdog.js";
import { CONTROL, LASTING, type Capabilities } from "../../wire/capabilities.js";
import { GO_AWAY, sendControl } from "../../wire/control.js";
import { ProtocolViolation } from "../../wire/frame-parser.js";
import type { ReceivedRequest } from "../../wire/handshake.js";
import type { Outbox } from "../../wire/outbox.js";
import { CallWindow, WINDOW_BYTES, WINDOW_CALLS } from "../../wire/window.js";
import type { Budgets } from "./budgets.js";
import type { ServerCall } from "./call.js";
import { ConnectionStreams } from "./connection-streams.js";
import { SLOW_READER } from "./lane.js";
import { releaseSession, type Replies, type Session, type SessionParts } from "./session.js";

/** With this much unsent, no more of a connection's calls are started. */
const MAX_BACKLOG = 4 * 2 ** 20;
/** The heap that an item takes while it waits, beside its bytes. */
const ITEM_HEAP_BYTES = 384;
/** How often a connection that was paused for its share looks whether others have made room. */
const SHARE_CHECK_MS = 100;

/** How a caller came in. */
export interface AcceptInfo {
  readonly address: string;
  readonly port: number;
  /** A connection, and not one HTTP exchange. */
  readonly isPersistent: boolean;
  /** In place of the server's. */
  readonly timeouts?: Timeouts;
  /** Runs the call as its own request, as an edge host forbids I/O across requests. */
  readonly runInRequest?: ((invoke: () => unknown) => void) | undefined;
  /** Kept by an HTTP socket, whose requests mostly repeat one handshake. */
  readonly lastHandshake?: LastParsed<ReceivedRequest> | undefined;
  readonly onClosed?: () => void;
}

/** The listener, as its connections see it. */
export interface ConnectionHost {
  readonly budgets: Budgets;
  /** Counts bytes against `maxBufferedBytes`. It may destroy any connection, this one too. */
  buffer(change: number): void;
  onClosed(connection: ServerConnection, reason: Error | undefined): void;
}

/** A caller's connection, or one HTTP exchange: its unanswered calls, its memory, and how it ends. */
export class ServerConnection implements TransportEvents, Linked<ServerConnection> {
  readonly transport: Transport;
  readonly outbox: Outbox;
  readonly info: AcceptInfo;
  /** What each call starts from: the context of its HTTP request, or else an empty one. */
  readonly asyncContext: AsyncContext;
  readonly unanswered = new CallWindow<ServerCall>();
  readonly awaitsWrites = false;
  session: Session | undefined = undefined;
  /** Frames that were taken as calls. A client counts the same, to know which a closing server has. */
  callCount = 0;
  /** Once set, it refuses calls with this, and closes when those that it has are answered. */
  drainReason: Failure | undefined = undefined;
  isOpen = true;
  // A gate sets these: who the caller is, that it has yet to prove so, and that its input must wait.
  principal: string | undefined = undefined;
  isUnauthenticated = false;
  isGated = false;
  list: List<ServerConnection> | undefined = undefined;
  previous: ServerConnection | undefined = undefined;
  next: ServerConnection | undefined = undefined;
  readonly #host: ConnectionHost;
  #streams: ConnectionStreams | undefined = undefined;
  /** As the server's total has it. */
  #bufferedBytes = 0;
  #waitingBytes = 0;
  #itemBytes = 0;
  #isCheckDue = false;

  constructor(transport: Transport, info: AcceptInfo, host: ConnectionHost) {
    this.transport = transport;
    this.outbox = transport.outbox;
    this.info = info;
    this.asyncContext = info.isPersistent ? EMPTY_CONTEXT : currentContext();
    this.#host = host;
  }

  get peer(): Peer {
    const { address, port } = this.info;
    return Object.freeze({ address, port, principal: this.principal });
  }

  get isBusy(): boolean {
    return this.unanswered.size > 0;
  }

  /** Its buffered bytes, plus its share of the caller's protocol. */
  get weight(): number {
    const shared = this.isOpen ? this.session?.shared : undefined;
    return this.#bufferedBytes + (shared ? shared.cost / shared.connections : 0);
  }

  get streams(): ConnectionStreams {
    return (this.#streams ??= new ConnectionStreams(this.#host.budgets, this.transport));
  }

  /** For user code that belongs to the connection, and to none of its calls. */
  runInContext<T>(work: () => T): T {
    return copyContext(this.asyncContext).runInAsyncScope(work);
  }

  establish(parts: SessionParts, capabilities: Capabilities, replies: Replies): void {
    const own = { connection: this, replies, peer: this.peer, capabilities, refCount: 1 };
    // After a spread, V8 would give each session a shape of its own: 5% of an HTTP call.
    const session = (this.session = Object.assign(parts, own));
    const hasControl = this.info.isPersistent && (capabilities.features & CONTROL) !== 0;
    this.transport.establish(capabilities, hasControl);
    if (!this.isOpen) releaseSession(session);
    else if (parts.shared.connections++ === 0) this.#host.buffer(parts.shared.cost);
  }

  /** An rpcgen client's serials are small and unique, so they serve as indexes in the window. */
  admit(call: ServerCall): void {
    const window = this.unanswered;
    const index = this.transport.hasControl ? call.serial : window.nextIndex;
    const isFree = index >= 0 && index <= WINDOW_CALLS && window.isOpen && !window.get(index);
    if (this.transport.hasControl && !isFree) {
      throw new ProtocolViolation("a call is outside its connection's window");
    }
    window.add((call.windowIndex = index), call);
  }

  /** The call is answered, or needs no answer. It may be called again. */
  release(call: ServerCall): void {
    const wasUnanswered = call.windowIndex >= 0;
    if (wasUnanswered) this.unanswered.take(call.windowIndex);
    call.windowIndex = -1;
    if (this.transport.isPaused) this.#updatePause();
    const isLast = this.drainReason !== undefined || !this.info.isPersistent;
    if (wasUnanswered && isLast && !this.isBusy) this.transport.end();
  }

  /** Counts bytes that wait in memory, such as a frame whose caller is being authenticated. */
  holdBytes(change: number): void {
    this.#waitingBytes += change;
    this.#updateBufferedBytes();
  }

  /** Counts the items of uploads that their handlers have not read. */
  holdItems(bytes: number, items: number): void {
    this.#itemBytes += bytes;
    this.session!.account.holdHeap(items * ITEM_HEAP_BYTES);
    this.holdBytes(bytes);
    if (this.transport.isPaused) this.#updatePause();
  }

  drain(reason: Failure): void {
    if (this.drainReason !== undefined) return;
    this.drainReason = reason;
    if (this.transport.hasControl) sendControl(this.outbox, GO_AWAY, this.callCount);
    // An HTTP exchange ends by itself, with a reply that says why.
    if (!this.isBusy && this.info.isPersistent) this.transport.end();
  }

  destroy(reason?: Error): void {
    this.#releaseMemory();
    this.transport.destroy(reason);
  }

  onPressure(): void {
    this.#updateBufferedBytes();
    this.#updatePause();
    this.#streams?.writers.review();
    if (this.session === undefined || this.session.isLaneShared) return;
    this.session.lane.setBlocked(SLOW_READER, this.transport.backlog > MAX_BACKLOG);
  }

  onIdle(): void {
    if (this.session!.capabilities.features & LASTING) this.transport.ping();
    else this.drain(notExecuted("UNAVAILABLE", "the connection was idle, and is closing"));
  }

  onClose(reason?: Error): void {
    this.#releaseMemory();
    for (const call of this.unanswered.toArray()) {
      const goesOn = call.route.isTell || call.onReply !== undefined;
      if (!goesOn) call.abort("CANCELLED", "the caller's connection was lost");
    }
    this.onPressure();
    this.#host.onClosed(this, reason);
    this.info.onClosed?.();
  }

  #releaseMemory(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.#updateBufferedBytes();
    if (this.session === undefined) return;
    if (--this.session.shared.connections === 0) this.#host.buffer(-this.session.shared.cost);
    releaseSession(this.session);
  }

  #updateBufferedBytes(): void {
    const bytes = this.isOpen ? this.transport.heldBytes + this.#waitingBytes : 0;
    const change = bytes - this.#bufferedBytes;
    this.#bufferedBytes = bytes;
    if (change !== 0) this.#host.buffer(change);
  }

  /** An rpcgen client keeps to its window, so its cancels and credits are not held up by a pause. */
  #updatePause(): void {
    const isOverWindow = !this.unanswered.isOpen && !this.transport.hasControl;
    const isUnread = this.transport.backlog > WINDOW_BYTES;
    const isOverShare = this.isOpen && this.#isOverShare();
    this.transport.setPaused(isOverWindow || isUnread || isOverShare || this.isGated);
    if (!isOverShare || this.#isCheckDue) return;
    this.#isCheckDue = true;
    startIdleTimer(() => ((this.#isCheckDue = false), this.#updatePause()), SHARE_CHECK_MS);
  }

  /** A refusal would lose a tell or break a stream, so their sender is slowed down instead. */
  #isOverShare(): boolean {
    const account = this.session?.account;
    if (account === undefined || (account.tells === 0 && this.#itemBytes === 0)) return false;
    const { settings, bufferedBytes } = this.#host.budgets;
    return account.shouldSlowDown || this.#itemBytes > settings.maxBufferedBytes - bufferedBytes;
  }
}
