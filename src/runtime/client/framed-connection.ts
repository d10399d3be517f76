import { Reader } from "../../codec/reader.js";
import type { Writer } from "../../codec/writer.js";
import { List } from "../list.js";
import { nextMicrotask, performance, runDetached } from "../platform.js";
import { report } from "../report.js";
import { codecFailure, notExecuted, toError, type Failure } from "../rpc-error.js";
import type { Transport, TransportEvents } from "../transport/transport.js";
import { CANCEL, CREDIT, GO_AWAY, PING, PONG, sendControl } from "../wire/control.js";
import { STREAMS_PARAMETER, STREAMS_RESULT, UsualEnvelopes } from "../wire/envelope.js";
import { isOneFrame } from "../wire/frame-parser.js";
import { CONTROL, RETRY_CACHE } from "../wire/terms.js";
import { CallWindow } from "./call-window.js";
import type { ClientCall } from "./call.js";
import { ClientStreams } from "./client-streams.js";
import type { Connection, ConnectionOwner, ConnectionSetup } from "./connection.js";
import { readRefusal, type Welcome } from "./introduction.js";
import { describeLoss } from "./loss.js";
import { OnceTickets } from "./once-tickets.js";
import { Opening } from "./opening.js";
import type { ServerProtocol } from "./server-protocol.js";
import { gatherUpload } from "./upload.js";

/** A foreign server answers a tell only if it fails, so tells share a serial that no ask can have. */
const FOREIGN_TELL = 65_535;
/** Beyond this, calls wait where they can still be cancelled, and control frames can pass them. */
const MAX_BACKLOG = 8 * 2 ** 20;
/** A deadline that was passed on from a handler's context has been rounded on its way. */
const CLOCK_SLACK_MS = 5;

interface Session {
  readonly server: ServerProtocol;
  /** The server is rpcgen. */
  readonly hasControl: boolean;
  readonly streams: ClientStreams;
  readonly tickets: OnceTickets;
}

/** Calls over one persistent transport. */
export class FramedConnection implements Connection, TransportEvents {
  callCount = 0;
  readonly #transport: Transport;
  readonly #owner: ConnectionOwner;
  readonly #setup: ConnectionSetup;
  readonly #opening: Opening;
  readonly #envelopes: UsualEnvelopes;
  readonly #reader = new Reader();
  readonly #window = new CallWindow();
  /** Tells to a foreign server, until the socket has taken them. */
  readonly #unwritten = new List<ClientCall>();
  #session: Session | undefined = undefined;
  #abandonedCount = 0;
  #isRetired = false;

  constructor(transport: Transport, owner: ConnectionOwner, setup: ConnectionSetup) {
    this.#transport = transport;
    this.#owner = owner;
    this.#setup = setup;
    this.#envelopes = new UsualEnvelopes(setup.settings.timeoutMs);
    this.#reader.limits = setup.settings;
    transport.start(this);
    this.#opening = new Opening(transport.outbox, setup.introduction);
  }

  get hasRoom(): boolean {
    return (
      this.#session !== undefined &&
      this.#window.isOpen &&
      this.#unwritten.size < this.#window.maxCalls &&
      this.#transport.backlog < MAX_BACKLOG
    );
  }

  /** An rpcgen server answers abandoned calls too, so silence after them calls for a ping. */
  get isBusy(): boolean {
    return this.#window.size > (this.#session?.hasControl ? 0 : this.#abandonedCount);
  }

  /** A tell to a foreign server ends when it is written. */
  get awaitsWrites(): boolean {
    return !this.#session?.hasControl;
  }

  send(call: ClientCall, args?: unknown[]): void {
    const { server, hasControl, tickets } = this.#session!;
    const { method } = call;
    const { takesStream } = server.planFor(method);
    if (call.upload !== undefined && !(hasControl && takesStream)) return gatherUpload(call);
    if (hasControl && (call.upload ?? call.download) !== undefined) {
      call.flags = (call.upload ? STREAMS_PARAMETER : 0) | (call.download ? STREAMS_RESULT : 0);
    } else {
      call.flags = 0;
      if (method.retry === "atMostOnce" && method.kind === "ask") tickets.issue(call);
    }
    const getsReply = hasControl || method.kind !== "tell";
    call.serial = getsReply ? this.#window.nextSerial : FOREIGN_TELL;
    this.#write(call, args);
    call.connection = this;
    call.sequence = this.callCount++;
    call.attempts++;
    if (getsReply) this.#window.add(call);
    else this.#unwritten.push(call);
  }

  abandon(call: ClientCall): void {
    if (call.serial === FOREIGN_TELL) return;
    this.#abandonedCount++;
    if (this.#session!.hasControl) {
      // The server has the deadline too, and should see that as the reason.
      const isExpired = performance.now() >= call.expiry - CLOCK_SLACK_MS;
      if (!isExpired) sendControl(this.#transport.outbox, CANCEL, call.serial);
    } else if (!this.#window.isOpen) {
      // A foreign server may never answer, and its abandoned calls would hold the window for good.
      this.#retire();
      nextMicrotask(() => this.#owner.onRoom());
    }
    if (this.#isRetired) this.#endIfDone();
  }

  drain(): void {
    this.#retire();
    this.#endIfDone();
  }

  end(): void {
    this.#retire();
    if (this.#session === undefined) this.#transport.destroy();
    else this.#transport.end();
  }

  destroy(): void {
    this.#transport.destroy();
  }

  onFrame(serial: number, bytes: Uint8Array, start: number, end: number): void {
    const reader = this.#reader.open(bytes, start, end, isOneFrame(bytes, end - start));
    const session = this.#session;
    if (session === undefined) return this.#onHandshake(reader);
    if (serial < 0) return this.#onControl(session, serial, reader);
    const call = this.#window.take(serial);
    if (call === undefined) return this.#onStrayReply(serial, reader);
    if (call.flags !== 0) session.streams.detach(call);
    if (call.once !== undefined) session.tickets.onAnswered(call);
    if (call.isSettled) this.#abandonedCount--;
    else session.server.settle(call, reader);
  }

  onFramesEnd(): void {
    this.#reader.close();
    if (this.#isRetired) this.#endIfDone();
    this.#owner.onRoom();
  }

  onPressure(): void {
    const { backlog, outbox } = this.#transport;
    this.#session?.streams.pacer.review();
    if (backlog >= MAX_BACKLOG) return;
    for (let tell; backlog === 0 && (tell = this.#unwritten.first);) {
      if (tell.payload === outbox.batch) break;
      this.#unwritten.remove(tell);
      tell.succeed(undefined);
    }
    if (this.#isRetired) this.#endIfDone();
    // Not at once: this may be the middle of a `send`.
    if (backlog > 0) nextMicrotask(() => this.#owner.onRoom());
    else this.#owner.onRoom();
  }

  onIdle(): void {
    this.end();
  }

  ping(): boolean {
    const hasControl = this.#session?.hasControl ?? false;
    if (hasControl) sendControl(this.#transport.outbox, PING);
    return hasControl;
  }

  onClose(reason: Error | undefined): void {
    const failure = describeLoss(this.#setup.address, this.#session !== undefined, reason);
    this.#retire(failure);
    this.#handBack(0, { ...failure, outcome: "unknown" });
    this.#session?.streams.pacer.review();
    this.#owner.onClosed(this);
    this.#owner.onRoom();
  }

  #write(call: ClientCall, args: unknown[] | undefined): void {
    const { outbox } = this.#transport;
    let writer: Writer | undefined;
    try {
      writer = outbox.begin(call.serial);
      this.#envelopes.write(writer, call, call.method);
      const start = writer.position;
      if (args === undefined) writer.putRaw(call.viewPayload());
      else call.method.writeRequest(writer, args);
      call.keepPayload(outbox.batch, start, writer.position);
      call.size = outbox.commit(this.#window.isOneByOne && call.method.kind === "ask");
    } catch (cause) {
      if (writer !== undefined) outbox.abort();
      throw codecFailure(cause, "INVALID_ARGUMENT", "not-executed");
    }
  }

  #onHandshake(reader: Reader): void {
    const result = this.#opening.onReply(reader);
    if (result === undefined) return;
    if ("code" in result) {
      this.#retire(result);
      this.#transport.destroy();
    } else this.#establish(result);
  }

  #establish({ server, terms }: Welcome): void {
    const { outbox } = this.#transport;
    const { maxMessageBytes, features, id } = terms;
    outbox.narrow(maxMessageBytes);
    this.#window.narrow(terms);
    this.#transport.establish(0);
    this.#session = {
      server,
      hasControl: (features & CONTROL) !== 0,
      streams: new ClientStreams(this.#transport, server),
      tickets: new OnceTickets(outbox, features & RETRY_CACHE ? id : undefined),
    };
    this.#owner.onReady(this);
  }

  #onControl({ hasControl, streams }: Session, kind: number, reader: Reader): void {
    if (!hasControl || kind === PONG || kind < CREDIT) return; // a later version may add kinds
    if (kind === PING) return sendControl(this.#transport.outbox, PONG);
    if (kind === GO_AWAY) {
      this.#retire();
      this.#transport.outbox.flush();
      const failure = notExecuted("UNAVAILABLE", `${this.#setup.address} is closing`);
      return this.#handBack(reader.safeLong(), failure);
    }
    const call = this.#window.get(reader.safeLong());
    if (call !== undefined && !call.isSettled) streams.onControl(kind, call, reader);
  }

  #onStrayReply(serial: number, reader: Reader): void {
    const refusal = serial === FOREIGN_TELL ? readRefusal(reader) : undefined;
    if (refusal === undefined) return;
    const message = `${this.#setup.address} failed a one-way call: ${refusal.message}`;
    const error = toError({ ...refusal, message, outcome: "unknown" });
    runDetached(() => report(this.#setup.settings, error, {}));
  }

  /** Returns the calls from that place in the sequence on to their links, which may retry them. */
  #handBack(firstSequence: number, failure: Failure): void {
    const calls = [...this.#window.toArray(), ...this.#unwritten.toArray()]
      .filter(({ sequence }) => sequence >= firstSequence)
      .sort((a, b) => b.sequence - a.sequence);
    for (const call of calls) {
      if (call.serial === FOREIGN_TELL) this.#unwritten.remove(call);
      else if (this.#window.take(call.serial)!.isSettled) this.#abandonedCount--;
      this.#session!.streams.detach(call);
      call.link.retry(call, failure);
    }
  }

  #retire(failure?: Failure): void {
    this.#isRetired = true;
    this.#owner.onRetired(this, failure);
  }

  #endIfDone(): void {
    if (this.#window.size === this.#abandonedCount && this.#unwritten.size === 0) this.end();
  }
}
