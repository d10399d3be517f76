import {
  copyContext,
  currentContext,
  EMPTY_CONTEXT,
  startIdleTimer,
  type AsyncContext,
} from "../platform.js";
import { report } from "../report.js";
import { Pacer } from "../streams/pacer.js";
import type { Origin, Transport, TransportEvents } from "../transport/transport.js";
import { GO_AWAY, PING, sendControl } from "../wire/control.js";
import type { Outbox } from "../wire/outbox.js";
import { WINDOW_BYTES } from "../wire/terms.js";
import type { ServerCall } from "./call.js";
import type { Entrance } from "./greeter.js";
import { SLOW_READER } from "./lane.js";
import { CallReader } from "./reader.js";
import type { Server } from "./server.js";
import { leaveSession, type Session } from "./session.js";
import { UnansweredCalls } from "./unanswered-calls.js";
import { UploadCredit } from "./uploads.js";

/** With this much unsent, no more of a connection's calls are started. */
const MAX_BACKLOG = 4 * 2 ** 20;

/** The heap that an item takes while it waits, beside its bytes. */
const ITEM_HEAP_BYTES = 384;
/** How often a connection that was paused for its share looks whether others have made room. */
const SHARE_CHECK_MS = 100;

interface SharedByStreams {
  readonly writers: Pacer;
  readonly readers: Pacer;
  readonly credit: UploadCredit;
}

/** A caller's connection, or one HTTP exchange: its budgets, and how it ends. */
export class ServerConnection implements TransportEvents {
  readonly server: Server;
  readonly outbox: Outbox;
  readonly origin: Origin;
  readonly isPersistent: boolean;
  /** What each call starts from: the context of its HTTP request, or else an empty one. */
  readonly asyncContext: AsyncContext;
  readonly awaitsWrites = false;
  session: Session | undefined = undefined;
  /** It takes no more calls, and closes once those that it has are answered. */
  isLeaving = false;
  isOpen = true;
  /** As the server's total has it. */
  heldBytes = 0;
  readonly #transport: Transport;
  readonly #reader: CallReader;
  readonly #unanswered = new UnansweredCalls();
  #streams: SharedByStreams | undefined = undefined;
  #waitingBytes = 0;
  #itemBytes = 0;
  #isPaused = false;
  #isCheckDue = false;

  constructor(server: Server, transport: Transport, entrance: Entrance) {
    this.server = server;
    this.outbox = transport.outbox;
    this.origin = entrance.origin;
    this.isPersistent = entrance.isPersistent;
    this.asyncContext = entrance.isPersistent ? EMPTY_CONTEXT : currentContext();
    this.#transport = transport;
    this.#reader = new CallReader(this, entrance);
  }

  get isBusy(): boolean {
    return this.#unanswered.size > 0;
  }

  get unansweredCount(): number {
    return this.#unanswered.size;
  }

  /** The memory that is held on its account, with its share of its caller's protocol. */
  get weight(): number {
    const protocol = this.isOpen ? this.session?.protocol : undefined;
    return this.heldBytes + (protocol ? protocol.cost / protocol.users : 0);
  }

  get callCount(): number {
    return this.#reader.callCount;
  }

  get isAuthenticated(): boolean {
    return this.#reader.isAuthenticated;
  }

  get streams(): SharedByStreams {
    return (this.#streams ??= {
      writers: new Pacer(this.isPersistent ? this.#transport : undefined),
      readers: new Pacer(),
      credit: new UploadCredit(this.server),
    });
  }

  establish(open: () => Session, callBytes: number): void {
    this.#transport.establish(callBytes);
    const session = (this.session = open());
    this.outbox.narrow(session.terms.maxMessageBytes);
    if (!this.isOpen) leaveSession(session);
    else if (session.protocol.users++ === 0) this.server.buffer(session.protocol.cost);
  }

  admit(call: ServerCall): void {
    this.#unanswered.add(call);
  }

  callAt(serial: number): ServerCall | undefined {
    return this.#unanswered.at(serial);
  }

  /** The call is answered, or needs no answer. It may be called again. */
  release(call: ServerCall): void {
    const wasUnanswered = call.place >= 0;
    if (wasUnanswered) this.#unanswered.remove(call);
    if (this.#isPaused) this.#regulate();
    if (wasUnanswered && this.isLeaving && !this.isBusy) this.end();
  }

  /** Counts bytes that wait in memory, such as a frame whose caller is being authenticated. */
  holdBytes(change: number): void {
    this.#waitingBytes += change;
    this.#account();
  }

  /** Counts the items of uploads that their handlers have not read. */
  holdItems(bytes: number, items: number): void {
    this.#itemBytes += bytes;
    this.session!.account.holdHeap(items * ITEM_HEAP_BYTES);
    this.holdBytes(bytes);
    if (this.#isPaused) this.#regulate();
  }

  /** Runs the rest of a frame's work, which had to wait. */
  resume(work: () => void): void {
    if (!this.isOpen) return;
    try {
      work();
    } catch (error) {
      this.destroy(error as Error);
    }
    this.onFramesEnd();
  }

  leave(): void {
    if (this.isLeaving) return;
    this.isLeaving = true;
    if (this.session?.hasControl) sendControl(this.outbox, GO_AWAY, this.callCount);
    // An HTTP exchange ends by itself, with a reply that says why.
    if (!this.isBusy && this.isPersistent) this.end();
  }

  end(): void {
    this.#transport.end();
  }

  destroy(reason?: Error): void {
    this.#letGo();
    this.#transport.destroy(reason);
  }

  onFrame(serial: number, bytes: Uint8Array, start: number, end: number): void {
    this.#reader.onFrame(serial, bytes, start, end);
  }

  onFramesEnd(): void {
    this.#reader.onFramesEnd();
    this.server.handler.dispatch();
    this.onPressure();
  }

  onPressure(): void {
    this.#account();
    this.#regulate();
    this.#streams?.writers.review();
    const { session } = this;
    // A lane that other connections share must not wait for one slow reader.
    if (session === undefined || session.binding.mailbox !== undefined || !this.isPersistent)
      return;
    const isBlocked = this.#transport.backlog > MAX_BACKLOG;
    if (isBlocked === ((session.lane.blockers & SLOW_READER) !== 0)) return;
    this.server.setBlocked(session.lane, SLOW_READER, isBlocked);
  }

  onIdle(): void {
    this.leave();
  }

  ping(): boolean {
    const hasControl = this.session?.hasControl ?? false;
    if (hasControl) sendControl(this.outbox, PING);
    return hasControl;
  }

  onClose(reason: Error | undefined): void {
    this.#letGo();
    for (const call of this.#unanswered.toArray()) {
      // Nobody waits for a tell, and a retry may join an at-most-once call that has started.
      const goesOn = call.route.isTell || call.cacheEntry !== undefined;
      if (!goesOn) call.abort("CANCELLED", "the caller's connection was lost");
    }
    this.onPressure();
    this.server.forget(this);
    // The errors of the network itself have a code, and are everyday events.
    if (reason === undefined || "code" in reason) return;
    const { address, port } = this.origin;
    const error = new Error(`closed the connection from ${address}: ${reason.message}`, {
      cause: reason,
    });
    const peer = this.session?.peer ?? { address, port, principal: undefined };
    copyContext(this.asyncContext).runInAsyncScope(() =>
      report(this.server.settings, error, { peer }),
    );
  }

  #letGo(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.#account();
    if (this.session === undefined) return;
    const { protocol } = this.session;
    if (--protocol.users === 0) this.server.buffer(-protocol.cost);
    leaveSession(this.session);
  }

  #account(): void {
    const heldBytes = this.isOpen ? this.#transport.heldBytes + this.#waitingBytes : 0;
    const change = heldBytes - this.heldBytes;
    this.heldBytes = heldBytes;
    if (change !== 0) this.server.buffer(change);
  }

  /** An rpcgen client keeps to its window, so its cancels and credits are not held up by a pause. */
  #regulate(): void {
    const isOverWindow = this.#unanswered.isFull && !this.session!.hasControl;
    const isUnread = this.#transport.backlog > WINDOW_BYTES;
    const isOverShare = this.isOpen && this.#isOverShare();
    this.#isPaused = isOverWindow || isUnread || isOverShare || this.#reader.isAuthenticating;
    this.#transport.setPaused(this.#isPaused);
    if (!isOverShare || this.#isCheckDue) return;
    this.#isCheckDue = true;
    startIdleTimer(() => {
      this.#isCheckDue = false;
      this.#regulate();
    }, SHARE_CHECK_MS);
  }

  /** A refusal would lose a tell or break a stream, so their sender is slowed down instead. */
  #isOverShare(): boolean {
    const account = this.session?.account;
    if (account === undefined || (account.tells === 0 && this.#itemBytes === 0)) return false;
    return account.shouldSlowDown || this.#itemBytes > this.server.freeBufferBytes;
  }
}
