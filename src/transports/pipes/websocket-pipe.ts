import { notExecuted, toError } from "../../runtime/base/errors.js";
import { startIdleTimer, startTimer, stopTimer, type Timer } from "../../runtime/base/platform.js";
import type { PipeEvents } from "../../runtime/transport/pipe.js";
import type { Traffic } from "../origin.js";
import { MessagePipe } from "./message-pipe.js";

/** The standard WebSocket, or that of the `ws` package, which has the optional members. */
export interface AnyWebSocket {
  binaryType: string;
  readonly readyState: number;
  readonly bufferedAmount?: number;
  send(bytes: Uint8Array, onWritten?: () => void): void;
  close(code?: number): void;
  addEventListener(type: string, listener: (event: SocketEvent) => void): void;
  pause?(): void;
  resume?(): void;
  terminate?(): void;
}

interface SocketEvent {
  readonly data?: unknown;
  readonly code?: number;
  readonly error?: Error;
}

const CONNECTING = 0;
const OPEN = 1;
/** The code with which a socket is closed for its page's origin. Pages may send only 4000 and up. */
export const ORIGIN_REFUSED = 4403;
/** Proxies and edge hosts limit a message's size, and a peer shows progress only between messages. */
const MESSAGE_BYTES = 256 * 1024;
/** A standard WebSocket has no event for a shrinking `bufferedAmount`. */
const POLL_MS = 4;
/** How long a peer has to answer a close, once it has all our bytes. `ws` would wait for 30 s. */
const LINGER_MS = 1000;

export function originRefusal(): Error {
  const problem = "the page's origin is not the server's own, nor in its allowedOrigins";
  return toError(notExecuted("PERMISSION_DENIED", problem));
}

/** Binary messages as a stream of bytes. Where one message ends means nothing. */
export class WebSocketPipe extends MessagePipe {
  readonly #socket: AnyWebSocket;
  /** What was written before the socket opened. */
  readonly #early: Uint8Array[] = [];
  #poll: Timer | undefined = undefined;
  #linger: Timer | undefined = undefined;

  constructor(socket: AnyWebSocket, traffic?: Traffic) {
    super(traffic);
    this.#socket = socket;
  }

  get backlog(): number {
    return this.isClosed ? 0 : (this.#socket.bufferedAmount ?? 0);
  }

  start(events: PipeEvents): void {
    const socket = this.#socket;
    this.events = events;
    if (socket.binaryType !== "nodebuffer") socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => {
      for (const bytes of this.#early.splice(0)) this.send(bytes);
    });
    socket.addEventListener("message", ({ data }) => {
      this.receive(data);
      // A hidden tab's timers are slow, but its messages are not.
      if (this.#poll !== undefined) this.#onProgress();
    });
    socket.addEventListener("error", ({ error }) => this.destroy(error));
    socket.addEventListener("close", ({ code }) => {
      this.destroy(code === ORIGIN_REFUSED ? originRefusal() : undefined);
    });
    if (socket.readyState > OPEN) this.destroy();
  }

  setPaused(isPaused: boolean): void {
    if (isPaused) this.#socket.pause?.();
    else this.#socket.resume?.();
  }

  end(): void {
    if (this.isClosed) return;
    this.#socket.close(1000);
    this.#awaitClose();
  }

  protected send(bytes: Uint8Array): void {
    const socket = this.#socket;
    if (socket.readyState === CONNECTING) return void this.#early.push(bytes);
    if (socket.readyState !== OPEN) return;
    for (let at = 0; at < bytes.length; at += MESSAGE_BYTES) {
      const message = bytes.length > MESSAGE_BYTES ? bytes.subarray(at, at + MESSAGE_BYTES) : bytes;
      if (socket.pause) socket.send(message, this.#onProgress);
      else socket.send(message);
    }
    if (!socket.pause) this.#poll ??= startIdleTimer(this.#onPoll, POLL_MS);
  }

  protected release(): void {
    const socket = this.#socket;
    stopTimer(this.#poll);
    stopTimer(this.#linger);
    if (socket.readyState > OPEN && !socket.pause) return;
    if (socket.terminate) socket.terminate();
    else socket.close();
  }

  #awaitClose(): void {
    const isSent = this.backlog === 0;
    this.#linger = startTimer(() => (isSent ? this.destroy() : this.#awaitClose()), LINGER_MS);
  }

  readonly #onProgress = (): void => {
    if (!this.isClosed) this.events!.onProgress();
  };

  readonly #onPoll = (): void => {
    this.#poll = this.backlog > 0 ? startIdleTimer(this.#onPoll, POLL_MS) : undefined;
    this.#onProgress();
  };
}
