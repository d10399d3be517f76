import { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { isBytes } from "../../codec/values.js";
import { entryOf, List, type Entry } from "../../runtime/base/list.js";
import { nextTick, startTimer, stopTimer } from "../../runtime/base/platform.js";
import type { Pipe, PipeEvents } from "../../runtime/transport/pipe.js";
import { LARGE_BATCH_BYTES, type Batch } from "../../runtime/wire/batch.js";
import { NO_BYTES } from "../../runtime/wire/bytes.js";
import { ProtocolViolation } from "../../runtime/wire/frame-parser.js";
import type { Traffic } from "../origin.js";
import type { WrapPipe } from "../pipes/open-pipe.js";
import { LENT_DATA } from "./sockets.js";

/** How long a peer has to close its side, once it has all our bytes. */
const LINGER_MS = 1000;
/** A write shows no progress until it is done, so a slow reader is given one piece at a time. */
const PIECE_BYTES = LARGE_BATCH_BYTES;

interface Piece {
  readonly bytes: Uint8Array;
  /** On a batch's last piece. */
  readonly toRelease: Batch | undefined;
}

/** A TCP, TLS or Unix socket, or any other stream of bytes. */
export class SocketPipe implements Pipe {
  readonly #socket: Duplex;
  readonly #isSocket: boolean;
  readonly #traffic: Traffic;
  /** Output that the socket has not been given yet. */
  readonly #pieces = new List<Entry<Piece>>();
  #pieceBytes = 0;
  /** A write was not done at once, as none is over TLS. */
  #hasLagged = false;
  #isEnding = false;
  #isClosed = false;
  #events!: PipeEvents;
  #closeReason: Error | undefined = undefined;

  constructor(socket: Duplex, traffic: Traffic = { bytesIn: 0, bytesOut: 0 }) {
    this.#socket = socket;
    this.#isSocket = isRealSocket(socket);
    this.#traffic = traffic;
  }

  get backlog(): number {
    return this.#socket.destroyed ? 0 : this.#socket.writableLength + this.#pieceBytes;
  }

  get willRelease(): boolean {
    return this.#isSocket && this.backlog === 0;
  }

  start(events: PipeEvents): void {
    this.#events = events;
    if (this.#socket.closed) return nextTick(this.#onClose);
    this.#socket
      .on("data", (chunk: unknown) => {
        if (!isBytes(chunk)) return this.destroy(new ProtocolViolation("the stream gave no bytes"));
        this.#traffic.bytesIn += chunk.length;
        // A stream in memory may answer within our write, before the call is on record as sent.
        if (this.#isSocket) events.onData(chunk);
        else nextTick(() => events.onData(chunk));
      })
      .on(LENT_DATA, (lent: Uint8Array) => {
        this.#traffic.bytesIn += lent.length;
        events.onData(lent, true);
      })
      .on("error", (error) => this.destroy((this.#closeReason ??= error)))
      // The peer is gone for good, so do not wait for it to take what is left.
      .on("end", () => this.destroy())
      .on("close", this.#onClose)
      .resume();
    if (this.#socket.readableEnded) this.destroy();
  }

  write(batch: Batch): void {
    const { bytes } = batch;
    if (!this.#socket.writable) return;
    this.#traffic.bytesOut += bytes.length;
    if (this.#pieceBytes === 0 && this.#socket.writableLength + bytes.length <= PIECE_BYTES) {
      return this.#writeWhole(batch);
    }
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      const toRelease = at + PIECE_BYTES >= bytes.length ? batch : undefined;
      this.#pieces.push(entryOf({ bytes: bytes.subarray(at, at + PIECE_BYTES), toRelease }));
    }
    this.#pieceBytes += bytes.length;
    this.#feed();
  }

  setPaused(isPaused: boolean): void {
    if (isPaused) this.#socket.pause();
    else this.#socket.resume();
  }

  end(): void {
    this.#isEnding = true;
    this.#feed();
  }

  destroy(reason?: Error): void {
    const socket = this.#socket;
    if (!socket.destroyed) this.#closeReason = reason;
    // Another stream may never say that it has closed, or say so with an error.
    if (!this.#isSocket) nextTick(this.#onClose);
    if (!socket.destroyed) socket.on("error", () => {}).destroy();
  }

  /** A callback costs a tick, up to 5% of a lone call. A write that is done at once needs none. */
  #writeWhole(batch: Batch): void {
    const socket = this.#socket;
    if (this.#hasLagged || this.#events.awaitsWrites) return this.#writeThen(batch.bytes, batch);
    socket.write(batch.bytes);
    if (socket.writableLength === 0) return this.#release(batch);
    this.#hasLagged = true;
    this.#writeThen(NO_BYTES, batch);
  }

  #writeThen(bytes: Uint8Array, toRelease: Batch | undefined): void {
    this.#socket.write(bytes, (error) => {
      if (error || this.#socket.destroyed) return;
      this.#release(toRelease);
      if (this.#pieceBytes > 0) this.#feed();
      this.#events.onProgress();
    });
  }

  /** A socket copies what it is given, where another stream may hand on the bytes themselves. */
  #release(batch: Batch | undefined): void {
    if (this.#isSocket) batch?.release();
  }

  #feed(): void {
    const socket = this.#socket;
    while (this.#pieceBytes > 0 && socket.writable && socket.writableLength < PIECE_BYTES) {
      const { bytes, toRelease } = this.#pieces.shift()!.value;
      this.#pieceBytes -= bytes.length;
      this.#writeThen(bytes, toRelease);
    }
    if (!this.#isEnding || this.#pieceBytes > 0 || !socket.writable) return;
    socket.end(() => {
      if (socket.destroyed) return;
      const timer = startTimer(() => this.destroy(), LINGER_MS);
      socket.once("close", () => stopTimer(timer));
    });
  }

  readonly #onClose = (): void => {
    if (this.#isClosed) return;
    this.#isClosed = true;
    while (this.#pieces.shift());
    this.#events?.onClose(this.#closeReason); // absent if it was refused before its start
  };
}

/** A subclass that writes in its own way, as a mock does, is a stream like any other. */
function isRealSocket(stream: Duplex): boolean {
  const { write, _write } = Socket.prototype;
  return stream instanceof Socket && stream.write === write && stream._write === _write;
}

export const wrapDuplex: WrapPipe = (given, traffic) =>
  "write" in given && "read" in given ? new SocketPipe(given as Duplex, traffic) : undefined;
