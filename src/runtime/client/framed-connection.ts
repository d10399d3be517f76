import { defaultLimits } from "../../codec/limits.js";
import type { Metadata } from "../../codec/metadata.js";
import { Reader } from "../../codec/reader.js";
import type { Writer } from "../../codec/writer.js";
import { codecFailure, failureOf, notExecuted, RpcError, toError } from "../base/errors.js";
import type { Failure } from "../base/errors.js";
import { List } from "../base/list.js";
import { nextMicrotask, performance, runDetached } from "../base/platform.js";
import type { Pipe } from "../transport/pipe.js";
import { Transport, type TransportEvents } from "../transport/transport.js";
import type { Timeouts } from "../transport/watchdog.js";
import { CONTROL, type Capabilities } from "../wire/capabilities.js";
import { CANCEL, GO_AWAY, isExtension, PING, PONG, sendControl } from "../wire/control.js";
import {
  EnvelopeWriter,
  PING_MESSAGE,
  STREAMS_PARAMETER,
  STREAMS_RESULT,
} from "../wire/envelope.js";
import { isOneFrame, type FrameReader } from "../wire/frame-parser.js";
import type { Outbox } from "../wire/outbox.js";
import { CallWindow } from "../wire/window.js";
import type { ClientCall } from "./call.js";
import { describeLoss, type Connection, type ConnectionOwner } from "./connection.js";
import { readRefusal, rejectedProtocol } from "./handshake.js";
import type { ClientHandshake, Disclosure, HandshakeReply } from "./handshake.js";
import type { LinkSettings } from "./link.js";
import type { ServerProtocol } from "./server-protocol.js";
import { ClientStreams } from "./streams.js";

/** A foreign server answers a tell only if it fails, so tells share a serial that no ask can have. */
const FOREIGN_TELL = 65_535;
/** Beyond this, calls wait where they can still be cancelled, and control frames can pass them. */
const MAX_BACKLOG = 8 * 2 ** 20;
/** A deadline that was passed on from a handler's context has been rounded on its way. */
const CLOCK_SLACK_MS = 5;

/** Gives calls a `ticket` for one server. Calls with a stream get none. */
export interface TicketIssuer {
  /** Before each attempt. Throws an `RpcError` if the call must not be sent to this server. */
  issue(call: ClientCall): void;
  /** A call that has a ticket got its reply. */
  onAnswered(call: ClientCall): void;
}

export interface ConnectionSetup {
  /** For messages. */
  readonly address: string;
  readonly settings: LinkSettings & Timeouts;
  readonly handshake: ClientHandshake;
  /** A function is asked for each connection, and rejects with an `RpcError`. */
  readonly credentials?: Metadata | (() => Promise<Metadata>) | undefined;
  /** Takes a call whose streamed parameter this server needs as an array. */
  readonly gather: (call: ClientCall) => void;
  readonly ticketsFor?: (server: Capabilities, outbox: Outbox) => TicketIssuer;
}

/** Calls over one pipe that stays open. */
export class FramedConnection implements Connection, FrameReader, TransportEvents {
  callCount = 0;
  readonly #transport: Transport;
  readonly #owner: ConnectionOwner;
  readonly #setup: ConnectionSetup;
  readonly #envelopes = new EnvelopeWriter();
  readonly #streams: ClientStreams;
  readonly #reader = new Reader();
  /** An abandoned call stays here until its reply comes, so that it is not taken for another's. */
  readonly #window = new CallWindow<ClientCall>();
  /** Tells to a foreign server, until the pipe has taken them. */
  readonly #unwritten = new List<ClientCall>();
  /** Set once the handshake is over. */
  #server: ServerProtocol | undefined = undefined;
  #tickets: TicketIssuer | undefined = undefined;
  #onHandshake: (reader: Reader) => void = () => this.destroy();
  #abandonedCount = 0;
  /** The last call was the only one in flight, and so the next is likely to be. */
  #wasAlone = false;
  #isCongested = false;
  #isRetired = false;

  constructor(pipe: Pipe, owner: ConnectionOwner, setup: ConnectionSetup) {
    this.#transport = new Transport(pipe, setup.settings);
    this.#owner = owner;
    this.#setup = setup;
    this.#streams = new ClientStreams(this.#transport);
    this.#reader.limits = setup.settings;
    this.#transport.start(this, this, setup.settings);
    const { credentials } = setup;
    const greet = (fresh?: Metadata): void => this.#shakeHands("hash", fresh);
    if (typeof credentials !== "function") greet(credentials);
    else credentials().then(greet, (error) => this.#transport.destroy(error));
  }

  get hasRoom(): boolean {
    return (
      this.#server !== undefined &&
      !this.#transport.isEnding &&
      this.#window.isOpen &&
      this.#unwritten.size < this.#window.maxCalls &&
      !this.#isCongested
    );
  }

  /** An rpcgen server answers abandoned calls too, so silence after them calls for a ping. */
  get isBusy(): boolean {
    return this.#window.size > (this.#transport.hasControl ? 0 : this.#abandonedCount);
  }

  /** A tell to a foreign server ends when it is written. */
  get awaitsWrites(): boolean {
    return !this.#transport.hasControl;
  }

  send(call: ClientCall, args?: unknown[]): void {
    const { method, upload, download } = call;
    const { hasControl } = this.#transport;
    const { takesStream } = this.#server!.planFor(method);
    if (upload !== undefined && !(hasControl && takesStream)) return this.#setup.gather(call);
    const streams = (upload ? STREAMS_PARAMETER : 0) | (download ? STREAMS_RESULT : 0);
    call.flags = hasControl ? streams : 0;
    if (call.flags === 0 && method.retry !== undefined) this.#tickets?.issue(call);
    const getsReply = hasControl || method.kind !== "tell";
    const isAlone = this.#window.size === 0;
    call.serial = getsReply ? this.#window.nextIndex : FOREIGN_TELL;
    this.#write(call, args, isAlone && this.#wasAlone && method.kind === "ask");
    this.#wasAlone = isAlone;
    call.beginAttempt(this);
    call.sequence = this.callCount++;
    if (getsReply) this.#window.add(call.serial, call);
    else this.#unwritten.push(call);
  }

  abandon(call: ClientCall): void {
    if (call.serial === FOREIGN_TELL) return;
    this.#abandonedCount++;
    if (this.#transport.hasControl) {
      // The server has the deadline too, and should see that as the reason.
      const isExpired = performance.now() >= call.expiry - CLOCK_SLACK_MS;
      if (!isExpired) sendControl(this.#transport.outbox, CANCEL, call.serial);
    } else if (!this.#window.isOpen) {
      // A foreign server may never answer, and its abandoned calls would hold the window for good.
      this.#retire();
      nextMicrotask(() => this.#owner.onRoom());
    }
    this.#endIfDone();
  }

  drain(): void {
    this.#retire();
    this.#endIfDone();
  }

  end(): void {
    this.#retire();
    if (this.#server === undefined) this.#transport.destroy();
    else this.#transport.end();
  }

  destroy(): void {
    this.#transport.destroy();
  }

  onFrame(serial: number, bytes: Uint8Array, start: number, end: number): void {
    const reader = this.#reader.open(bytes, start, end, isOneFrame(bytes, end - start));
    if (this.#server === undefined) return this.#onHandshake(reader);
    if (serial < 0) return this.#onControl(serial, reader);
    const call = this.#window.take(serial);
    if (call === undefined) return this.#onStrayReply(serial, reader);
    if (call.flags !== 0) this.#streams.detach(call);
    if (call.ticket !== undefined) this.#tickets!.onAnswered(call);
    if (call.isSettled) this.#abandonedCount--;
    else this.#server.settle(call, reader);
  }

  onFramesEnd(): void {
    this.#reader.close();
    this.#endIfDone();
    this.#owner.onRoom();
  }

  onPressure(): void {
    const { backlog, outbox } = this.#transport;
    this.#streams.pacer.review();
    if ((this.#isCongested = backlog >= MAX_BACKLOG)) return;
    while (backlog === 0 && this.#unwritten.size > 0) {
      if (this.#unwritten.first!.payload === outbox.batch) break;
      this.#unwritten.shift()!.succeed(undefined);
    }
    this.#endIfDone();
    // Not at once: this may be the middle of a `send`.
    if (backlog > 0) nextMicrotask(() => this.#owner.onRoom());
    else this.#owner.onRoom();
  }

  onIdle(): void {
    this.end();
  }

  onClose(reason?: Error): void {
    const failure =
      reason instanceof RpcError
        ? failureOf(reason) // the server refused the handshake
        : describeLoss(this.#setup.address, this.#server !== undefined, reason);
    this.#retire(failure);
    this.#handBack(0, { ...failure, outcome: "unknown" });
    this.#streams.pacer.review();
    this.#owner.onClosed(this);
    this.#owner.onRoom();
  }

  #write(call: ClientCall, args: unknown[] | undefined, isLast: boolean): void {
    const { outbox } = this.#transport;
    let writer: Writer | undefined;
    try {
      writer = outbox.begin(call.serial);
      this.#envelopes.write(writer, call, call.method);
      const start = writer.position;
      if (args === undefined) writer.putRaw(call.viewPayload());
      else call.method.writeRequest(writer, args);
      call.keepPayload(outbox.batch, start, writer.position);
      call.size = outbox.commit(isLast);
    } catch (cause) {
      if (writer !== undefined) outbox.abort();
      throw toError(codecFailure(cause, "INVALID_ARGUMENT", "not-executed"));
    }
  }

  /** It rides on a ping, since what a call may carry depends on the server's answer. */
  #shakeHands(shows: Disclosure, credentials: Metadata | undefined): void {
    const { outbox } = this.#transport;
    const writer = outbox.begin(0);
    writer.limits = defaultLimits; // a protocol may be longer than any message
    const read = this.#setup.handshake.write(writer, shows, credentials);
    writer.putRaw(PING_MESSAGE);
    outbox.commitUnchecked();
    this.#onHandshake = (reader) => {
      const reply = read(reader);
      if (!reply.isAccepted && shows === "hash") this.#shakeHands("text", credentials);
      else this.#establish(reply, reader);
    };
  }

  #establish({ isAccepted, server, capabilities, mismatch }: HandshakeReply, reader: Reader): void {
    const refusal = isAccepted ? (readRefusal(reader) ?? mismatch) : rejectedProtocol(reader);
    if (refusal !== undefined) throw toError(refusal);
    this.#transport.establish(capabilities, (capabilities.features & CONTROL) !== 0);
    this.#window.narrow(capabilities);
    this.#tickets = this.#setup.ticketsFor?.(capabilities, this.#transport.outbox);
    this.#server = server;
    this.#owner.onReady(this);
  }

  #onControl(kind: number, reader: Reader): void {
    const { hasControl, outbox } = this.#transport;
    if (!hasControl || kind === PONG || isExtension(kind)) return;
    if (kind === PING) return sendControl(outbox, PONG);
    if (kind === GO_AWAY) {
      this.#retire();
      outbox.flush();
      const failure = notExecuted("UNAVAILABLE", `${this.#setup.address} is closing`);
      return this.#handBack(reader.safeLong(), failure);
    }
    const call = this.#window.get(reader.safeLong());
    if (call === undefined || call.isSettled) return;
    this.#streams.onControl(kind, call, reader, this.#server!.planFor(call.method));
  }

  #onStrayReply(serial: number, reader: Reader): void {
    const refusal = serial === FOREIGN_TELL ? readRefusal(reader) : undefined;
    if (refusal === undefined) return;
    const { address, settings } = this.#setup;
    const message = `${address} failed a one-way call: ${refusal.message}`;
    runDetached(() => settings.report(toError({ ...refusal, message, outcome: "unknown" }), {}));
  }

  /** Returns the calls from that place in the sequence on to their links, which may retry them. */
  #handBack(firstSequence: number, failure: Failure): void {
    const calls = [...this.#window.toArray(), ...this.#unwritten.toArray()]
      .filter(({ sequence }) => sequence >= firstSequence)
      .sort((a, b) => b.sequence - a.sequence);
    for (const call of calls) {
      if (call.serial === FOREIGN_TELL) this.#unwritten.remove(call);
      else if (this.#window.take(call.serial)!.isSettled) this.#abandonedCount--;
      this.#streams.detach(call);
      call.link.retry(call, failure);
    }
  }

  #retire(failure?: Failure): void {
    this.#isRetired = true;
    this.#owner.onRetired(this, failure);
  }

  #endIfDone(): void {
    if (!this.#isRetired) return;
    if (this.#window.size === this.#abandonedCount && this.#unwritten.size === 0) this.end();
  }
}
