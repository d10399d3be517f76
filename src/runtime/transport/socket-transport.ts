import { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Limits } from "../../codec/limits.js";
import { List, type Linked } from "../list.js";
import { startTimer, stopTimer } from "../platform.js";
import type { Batch } from "../wire/batch.js";
import { NO_BYTES } from "../wire/bytes.js";
import { FrameParser } from "../wire/frame-parser.js";
import { MAX_HANDSHAKE_BYTES } from "../wire/handshake.js";
import { Outbox, PIECE_BYTES } from "../wire/outbox.js";
import { LENT_DATA } from "./sockets.js";
import type { Transport, TransportEvents } from "./transport.js";
import { Watchdog, type Timeouts, type Vitals } from "./watchdog.js";

/** How long a peer has to close its side, once it has all our bytes. */
const LINGER_MS = 1000;
/** The shortest failure and any control frame fit in this, however low the limit on messages. */
const MIN_FRAME_LIMIT = 512;

/** A write shows no progress until it is done, so a slow reader is given one piece at a time. */
interface Piece extends Linked<Piece> {
  readonly bytes: Uint8Array;
  /** On a batch's last piece. */
  readonly toRelease: Batch | undefined;
}

export interface Traffic {
  bytesIn: number;
  bytesOut: number;
}

/** Netty frames over a TCP or TLS socket, or any other stream of bytes. */
export class SocketTransport implements Transport, Vitals {
  readonly outbox: Outbox;
  isEstablished = false;
  isPaused = false;
  bytesIn = 0;
  writesDone = 0;
  readonly #socket: Duplex;
  readonly #settings: Limits & Timeouts;
  readonly #traffic: Traffic;
  readonly #parser: FrameParser;
  /** Output that the socket has not been given yet. */
  readonly #pieces = new List<Piece>();
  #pieceBytes = 0;
  /** A write was not done at once, as none is over TLS. */
  #hasLagged = false;
  #isEnding = false;
  #events!: TransportEvents;
  #closeReason: Error | undefined = undefined;

  constructor(
    socket: Duplex,
    settings: Limits & Timeouts,
    traffic: Traffic = { bytesIn: 0, bytesOut: 0 },
  ) {
    this.#socket = socket;
    this.#settings = settings;
    this.#traffic = traffic;
    this.#parser = new FrameParser(settings.maxMessageBytes + MAX_HANDSHAKE_BYTES);
    this.outbox = new Outbox(settings, (batch) => this.#write(batch));
  }

  get backlog(): number {
    return this.#socket.destroyed ? 0 : this.#socket.writableLength + this.#pieceBytes;
  }

  get partialBytes(): number {
    return this.#parser.heldBytes;
  }

  get heldBytes(): number {
    return this.backlog + this.partialBytes;
  }

  get frameCount(): number {
    return this.#parser.frameCount;
  }

  start(events: TransportEvents): void {
    const watchdog = new Watchdog(this.#settings, this, events);
    this.#events = events;
    this.#socket
      .on("data", (chunk: Uint8Array) => this.#receive(chunk))
      .on(LENT_DATA, (lent: Uint8Array) => {
        this.#receive(this.#parser.copies(lent.length) ? lent : Buffer.from(lent));
      })
      .on("error", (error) => (this.#closeReason ??= error))
      // The peer is gone for good, so do not wait for it to take what is left.
      .on("end", () => this.destroy())
      .on("close", () => {
        watchdog.stop();
        this.#parser.stop();
        this.outbox.flush();
        while (this.#pieces.shift());
        events.onClose(this.#closeReason);
      });
  }

  establish(): void {
    this.isEstablished = true;
    this.#parser.maxFrameBytes = Math.max(this.#settings.maxMessageBytes, MIN_FRAME_LIMIT);
  }

  setPaused(isPaused: boolean): void {
    if (isPaused === this.isPaused) return;
    this.isPaused = isPaused;
    if (isPaused) this.#socket.pause();
    else this.#socket.resume();
  }

  end(): void {
    if (this.#isEnding || !this.#socket.writable) return;
    this.outbox.flush();
    this.#isEnding = true;
    this.#parser.stop();
    // Closing with input unread would reset the connection, and could lose our last replies.
    this.setPaused(false);
    this.#feed();
  }

  destroy(reason?: Error): void {
    if (!this.#socket.destroyed) this.#closeReason = reason;
    this.#parser.stop();
    this.#socket.destroy();
  }

  #receive(chunk: Uint8Array): void {
    this.bytesIn += chunk.length;
    this.#traffic.bytesIn += chunk.length;
    try {
      this.#parser.push(chunk, this.#events);
    } catch (error) {
      this.destroy(error as Error);
    }
    this.#events.onFramesEnd();
  }

  #write(batch: Batch): void {
    const { bytes } = batch;
    if (this.#isEnding || !this.#socket.writable) return;
    this.#traffic.bytesOut += bytes.length;
    if (this.#pieceBytes === 0 && this.#socket.writableLength + bytes.length <= PIECE_BYTES) {
      this.#writeWhole(bytes);
    } else this.#writeInPieces(batch);
    if (this.backlog > 0) this.#events.onPressure();
  }

  #writeInPieces(batch: Batch): void {
    const { length } = batch.bytes;
    // A socket copies what it is given, where a local pipe hands on the bytes themselves.
    const isCopiedOut = this.#socket instanceof Socket;
    for (let at = 0; at < length; at += PIECE_BYTES) {
      const bytes = batch.bytes.subarray(at, at + PIECE_BYTES);
      const toRelease = isCopiedOut && at + PIECE_BYTES >= length ? batch : undefined;
      this.#pieces.push({
        bytes,
        toRelease,
        list: undefined,
        previous: undefined,
        next: undefined,
      });
    }
    this.#pieceBytes += length;
    this.#feed();
  }

  /** A callback costs a tick, up to 5% of a lone call. A write that is done at once needs none. */
  #writeWhole(bytes: Uint8Array): void {
    const socket = this.#socket;
    if (this.#hasLagged || this.#events.awaitsWrites)
      return void socket.write(bytes, this.#onWritten);
    socket.write(bytes);
    if (socket.writableLength === 0) return void this.writesDone++;
    this.#hasLagged = true;
    socket.write(NO_BYTES, this.#onWritten);
  }

  #feed(): void {
    const socket = this.#socket;
    while (this.#pieceBytes > 0 && socket.writable && socket.writableLength < PIECE_BYTES) {
      const { bytes, toRelease } = this.#pieces.shift()!;
      this.#pieceBytes -= bytes.length;
      socket.write(bytes, (error) => {
        if (!error) toRelease?.release();
        this.#onWritten(error);
      });
    }
    if (!this.#isEnding || this.#pieceBytes > 0 || !socket.writable) return;
    socket.end(() => {
      if (socket.destroyed) return;
      const timer = startTimer(() => this.destroy(), LINGER_MS);
      socket.once("close", () => stopTimer(timer));
    });
  }

  readonly #onWritten = (error?: Error | null): void => {
    if (error || this.#socket.destroyed) return;
    this.writesDone++;
    if (this.#pieceBytes > 0) this.#feed();
    this.#events.onPressure();
  };
}
