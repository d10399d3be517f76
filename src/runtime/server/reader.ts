/** The stage that turns a connection's frames into calls. It reads envelopes, and no parameters. */
import { tooLarge } from "../../codec/limits.js";
import { Reader } from "../../codec/reader.js";
import { performance } from "../platform.js";
import { codecFailure, notExecuted, type Failure } from "../rpc-error.js";
import { CANCEL, FORGET, PING, PONG, sendControl } from "../wire/control.js";
import { readCallHeader } from "../wire/envelope.js";
import { isOneFrame, ProtocolViolation, type FrameListener } from "../wire/frame-parser.js";
import { readHandshakeRequest } from "../wire/handshake.js";
import { ServerCall } from "./call.js";
import type { ServerConnection } from "./connection.js";
import { Greeter, type Entrance, type Greeting } from "./greeter.js";
import { sendBareReply, sendFailure } from "./responder.js";

/** A caller needs two: one that learns that its text is needed, and one with it. */
const MAX_HANDSHAKES = 4;
/** Clients wait for the answer to their handshake. One that does not may send this many frames. */
const MAX_HELD_FRAMES = 64;
const CLOSING = notExecuted("UNAVAILABLE", "the server is closing");

type Frame = Parameters<FrameListener["onFrame"]>;

export class CallReader implements FrameListener {
  /** Frames that were taken as calls. A client counts the same, to know which a closing server has. */
  callCount = 0;
  readonly #connection: ServerConnection;
  readonly #greeter: Greeter;
  readonly #reader = new Reader();
  #handshakeCount = 0;
  /** Frames that came while the caller was being authenticated. */
  #held: Frame[] | undefined = undefined;
  /** One reading of the clock serves all the frames of a chunk. */
  #now = -1;
  /** Calls from an earlier chunk are still queued, so those of this one may wait for long. */
  #isBehind = false;

  constructor(connection: ServerConnection, entrance: Entrance) {
    this.#connection = connection;
    this.#greeter = new Greeter(connection.server, entrance, connection.asyncContext);
  }

  get isAuthenticated(): boolean {
    return this.#greeter.isAuthenticated;
  }

  get isAuthenticating(): boolean {
    return this.#held !== undefined;
  }

  onFrame(serial: number, bytes: Uint8Array, start: number, end: number): void {
    const { session } = this.#connection;
    if (this.#held !== undefined) {
      if (this.#held.push([serial, bytes, start, end]) <= MAX_HELD_FRAMES) return;
      throw new ProtocolViolation("too many frames came before the caller was authenticated");
    }
    const reader = this.#reader.open(bytes, start, end, isOneFrame(bytes, end - start));
    if (session === undefined) this.#readHandshake(serial, reader);
    else if (serial < 0 && session.hasControl) this.#readControl(serial, reader);
    // After GO_AWAY the client takes back the calls that we have not counted.
    else if (!(this.#connection.isLeaving && session.hasControl)) {
      this.callCount++;
      this.#readCall(serial, reader, undefined);
    }
  }

  onFramesEnd(): void {
    this.#reader.close();
    this.#now = -1;
  }

  #readHandshake(serial: number, reader: Reader): void {
    if (++this.#handshakeCount > MAX_HANDSHAKES) throw new ProtocolViolation("too many handshakes");
    const request = readHandshakeRequest(reader);
    const greeting = this.#greeter.greet({ ...request, serial, method: peekMethod(reader) });
    if (!(greeting instanceof Promise)) return this.#onGreeting(serial, reader, greeting);
    const { input, position, end } = reader;
    const held: Frame[] = (this.#held = []);
    this.#connection.holdBytes(input.length);
    void greeting.then((ready) =>
      this.#connection.resume(() => {
        this.#held = undefined;
        this.#connection.holdBytes(-input.length);
        this.#onGreeting(serial, this.#reader.open(input, position, end), ready);
        if (ready.refusal === undefined) for (const frame of held) this.onFrame(...frame);
      }),
    );
  }

  #onGreeting(serial: number, reader: Reader, { response, open, refusal }: Greeting): void {
    const connection = this.#connection;
    if (open !== undefined) {
      connection.establish(open, reader.end - reader.position);
      return this.#readCall(serial, reader, response);
    }
    sendBareReply(connection.outbox, serial, { greeting: response, body: refusal ?? "none" });
    if (refusal !== undefined) connection.end();
  }

  #readCall(serial: number, reader: Reader, greeting: Uint8Array | undefined): void {
    const connection = this.#connection;
    const { server, session } = connection;
    const start = reader.position;
    const size = reader.end - start;
    const { flags, timeoutMs, metadataBytes, name } = readCallHeader(reader);
    if (name === "") return this.#answerPing(serial, greeting);

    const route = session!.routes.find(name);
    const call = new ServerCall(connection, route, reader);
    call.serial = serial;
    call.flags = route.isTell ? 0 : flags; // once acknowledged, it has no serial for items
    if (metadataBytes > 0) {
      call.envelopeBytes = call.start - start;
      call.start = start;
    }
    call.greeting = greeting;
    call.size = size;
    // Java's client hangs up on a reply to a one-way call, but waits for one to a handshake.
    call.owesReply = !route.isOneWay || session!.hasControl || greeting !== undefined;
    if (this.#now < 0) this.#beginChunk();
    call.arrivedAt = this.#now;
    call.deadline = this.#now + timeoutMs;

    const refusal = route.refusal ?? this.#findRefusal(size);
    if (refusal !== undefined) return sendFailure(call, refusal);
    if (this.#isBehind || greeting !== undefined) call.copyOut();
    connection.admit(call);
    server.enqueue(call, metadataBytes);
  }

  #beginChunk(): void {
    const { server, session } = this.#connection;
    server.handler.beginTurn((this.#now = performance.now()));
    this.#isBehind = session!.lane.calls.size > 0;
  }

  #findRefusal(size: number): Failure | undefined {
    const { server, isLeaving, session } = this.#connection;
    if (isLeaving) return server.isDraining ? CLOSING : session!.binding.unavailable;
    // Only a frame with a handshake can have come this far.
    if (size <= server.settings.maxMessageBytes) return undefined;
    return codecFailure(tooLarge(server.settings), "RESOURCE_EXHAUSTED", "not-executed");
  }

  /** A ping skips the queue, so a busy server still answers it. A closing one fails it. */
  #answerPing(serial: number, greeting: Uint8Array | undefined): void {
    const body = this.#findRefusal(0) ?? "success";
    sendBareReply(this.#connection.outbox, serial, { greeting, body });
  }

  /** Kinds that a later version may add are ignored. */
  #readControl(kind: number, reader: Reader): void {
    if (kind === PING) return sendControl(this.#connection.outbox, PONG);
    if (kind > CANCEL || kind < FORGET) return;
    const { server, session } = this.#connection;
    if (kind === FORGET) return server.retryCache?.forget(session!, reader.safeLong());
    const call = this.#connection.callAt(reader.safeLong());
    if (kind === CANCEL) call?.abort("CANCELLED", "the caller cancelled the call");
    else call?.streams?.onControl(kind, reader);
  }
}

/** "" also where no call can be read, which matters only if the handshake is accepted. */
function peekMethod(reader: Reader): string {
  const { position } = reader;
  try {
    return readCallHeader(reader).name;
  } catch {
    return "";
  } finally {
    reader.position = position;
  }
}
