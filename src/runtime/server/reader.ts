import { tooLarge } from "../../codec/limits.js";
import { Reader } from "../../codec/reader.js";
import { LastParsed } from "../../codec/words.js";
import { codecFailure, type Failure } from "../base/errors.js";
import { performance } from "../base/platform.js";
import { CANCEL, GO_AWAY, isExtension, PING, PONG, sendControl } from "../wire/control.js";
import { readCallHeader } from "../wire/envelope.js";
import { isOneFrame, ProtocolViolation, type FrameReader } from "../wire/frame-parser.js";
import { readHandshakeRequest } from "../wire/handshake.js";
import type { CallQueue } from "./call-queue.js";
import { ServerCall, type Envelope } from "./calls/call.js";
import type { ServerConnection } from "./calls/connection.js";
import { answerHandshake, type Router } from "./calls/handshake.js";
import { sendBareReply, type Responder } from "./responder.js";

/** A caller needs two: one that learns that its text is needed, and one with it. */
const MAX_HANDSHAKES = 4;
const MAX_KEPT_ENVELOPE_BYTES = 64;

/**
 * Stage 2: turns one connection's frames into calls, and offers them to the `CallQueue`. It settles
 * the handshake and reads envelopes, but leaves the parameters as bytes.
 */
export class CallReader implements FrameReader {
  readonly #connection: ServerConnection;
  readonly #router: Router;
  readonly #queue: CallQueue;
  readonly #responder: Responder;
  readonly #reader = new Reader();
  /** Skipping an envelope that repeats saves 5% of a small call's time. */
  readonly #last = new LastParsed<Envelope>(MAX_KEPT_ENVELOPE_BYTES);
  #handshakeCount = 0;
  /** One reading of the clock serves all the calls of a chunk. It is -1 until the first. */
  #arrivedAt = -1;
  /** Calls from an earlier chunk are still queued, so those of this one may wait for long. */
  #isBehind = false;

  constructor(caller: ServerConnection, router: Router, queue: CallQueue, responder: Responder) {
    this.#connection = caller;
    this.#router = router;
    this.#queue = queue;
    this.#responder = responder;
  }

  onFrame(serial: number, bytes: Uint8Array, start: number, end: number): void {
    const connection = this.#connection;
    const reader = this.#reader.open(bytes, start, end, isOneFrame(bytes, end - start));
    if (connection.session === undefined) this.#readHandshake(serial, reader);
    else if (serial < 0 && connection.transport.hasControl) this.#readControl(serial, reader);
    // After GO_AWAY the client takes back the calls that we have not counted.
    else if (!(connection.drainReason && connection.transport.hasControl)) {
      connection.callCount++;
      this.#readCall(serial, reader);
    }
  }

  onFramesEnd(): void {
    const arrivedAt = this.#arrivedAt;
    this.#reader.close();
    this.#arrivedAt = -1;
    if (arrivedAt >= 0) this.#connection.session!.lane.executor.dispatch(arrivedAt);
    this.#connection.onPressure();
  }

  #readHandshake(serial: number, reader: Reader): void {
    if (++this.#handshakeCount > MAX_HANDSHAKES) throw new ProtocolViolation("too many handshakes");
    const connection = this.#connection;
    const { settings } = this.#queue.budgets;
    const request = readHandshakeRequest(reader, connection.info.lastHandshake);
    const hello = { request, connection, serial, call: reader };
    const { response, open, refusal } = answerHandshake(hello, this.#router, settings);
    if (open === undefined) {
      sendBareReply(connection.outbox, serial, response, refusal);
      if (refusal !== undefined) connection.transport.end();
      return;
    }
    const sizeError = reader.end - reader.position > settings.maxMessageBytes && tooLarge(settings);
    // Over HTTP a call that is over the limit is refused by status, like one that is far over it.
    if (sizeError && !connection.info.isPersistent) throw sizeError;
    connection.establish(open(), request.capabilities, this.#responder);
    if (!connection.isOpen) return; // its protocol did not fit into maxBufferedBytes
    const failure = sizeError
      ? codecFailure(sizeError, "RESOURCE_EXHAUSTED", "not-executed")
      : undefined;
    this.#readCall(serial, reader, response, failure);
  }

  #readCall(serial: number, reader: Reader, handshake?: Uint8Array, refusal?: Failure): void {
    const connection = this.#connection;
    const session = connection.session!;
    const envelope = this.#last.skip(reader) ?? this.#readEnvelope(reader, handshake);
    refusal = connection.drainReason ?? refusal;
    // A ping skips the queue, so a busy server still answers it.
    if (!envelope) return sendBareReply(connection.outbox, serial, handshake, refusal ?? "ok");

    if (this.#arrivedAt < 0) {
      this.#arrivedAt = performance.now();
      this.#isBehind = session.lane.calls.size > 0;
    }
    const call = new ServerCall(session, envelope, serial, reader, this.#arrivedAt);
    refusal = call.route.refusal ?? refusal;
    if (refusal !== undefined) return this.#responder.sendFailure(call, refusal);
    if (this.#isBehind || handshake !== undefined) call.copyOut();
    connection.admit(call);
    this.#queue.offer(call);
  }

  /** Returns `undefined` for a ping. */
  #readEnvelope(reader: Reader, handshake: Uint8Array | undefined): Envelope | undefined {
    const start = reader.position;
    const { name, flags, timeoutMs, metadataBytes } = readCallHeader(reader);
    if (name === "") return undefined;
    const route = this.#connection.session!.routes(name);
    const size = reader.position - start;
    const envelope = { route, flags, timeoutMs, metadataBytes, size, handshake };
    if (!handshake && !route.refusal && !metadataBytes) this.#last.keep(reader, start, envelope);
    return envelope;
  }

  #readControl(kind: number, reader: Reader): void {
    const { outbox, unanswered } = this.#connection;
    const session = this.#connection.session!;
    if (kind === PING) sendControl(outbox, PONG);
    else if (isExtension(kind)) {
      for (const guard of session.guards) guard.onControl?.(kind, reader, session);
    } else if (kind !== PONG && kind !== GO_AWAY) {
      const call = unanswered.get(reader.safeLong());
      if (kind === CANCEL) call?.abort("CANCELLED", "the caller cancelled the call");
      else call?.streams?.onControl(kind, reader);
    }
  }
}
