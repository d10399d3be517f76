import type { Limits } from "../../codec/limits.js";
import type { Batch } from "../wire/batch.js";
import type { Capabilities } from "../wire/capabilities.js";
import { PING, sendControl } from "../wire/control.js";
import { FrameParser, type FrameReader } from "../wire/frame-parser.js";
import { MAX_HANDSHAKE_BYTES } from "../wire/handshake.js";
import { Outbox } from "../wire/outbox.js";
import type { Pipe, PipeEvents } from "./pipe.js";
import { Watchdog, type Activity, type Timeouts } from "./watchdog.js";

/** The shortest failure and any control frame fit in this, however low the limit on messages. */
const MIN_FRAME_LIMIT = 512;

export interface TransportEvents extends Activity, Pick<PipeEvents, "awaitsWrites" | "onClose"> {
  /** `backlog` or `heldBytes` may have changed. */
  onPressure(): void;
}

/** Frames over a pipe. It finds them in the input, batches the output, and watches the peer. */
export class Transport implements PipeEvents {
  readonly outbox: Outbox;
  readonly parser: FrameParser;
  isEstablished = false;
  /** The peer is rpcgen, and takes control frames. */
  hasControl = false;
  isPaused = false;
  /** No more frames are delivered or written. */
  isEnding = false;
  bytesIn = 0;
  readonly #pipe: Pipe;
  readonly #limits: Limits;
  #reader!: FrameReader;
  #events!: TransportEvents;
  #watchdog: Watchdog | undefined = undefined;

  constructor(pipe: Pipe, limits: Limits) {
    this.#pipe = pipe;
    this.#limits = limits;
    this.parser = new FrameParser(limits.maxMessageBytes + MAX_HANDSHAKE_BYTES);
    this.outbox = new Outbox(limits, this.#write.bind(this), () => pipe.willRelease === true);
  }

  get backlog(): number {
    return this.#pipe.backlog;
  }

  get bytesTaken(): number {
    return this.outbox.bytesFlushed - this.backlog;
  }

  /** All the memory that it holds: the backlog, and a frame that is still arriving. */
  get heldBytes(): number {
    return this.backlog + this.parser.heldBytes + (this.#pipe.heldInput ?? 0);
  }

  get awaitsWrites(): boolean {
    return this.#events.awaitsWrites;
  }

  get isBusy(): boolean {
    return this.#events.isBusy || !this.outbox.isEmpty;
  }

  /** @param timeouts Without them, nothing closes a pipe that has stalled. */
  start(reader: FrameReader, events: TransportEvents, timeouts: Timeouts | undefined): void {
    this.#reader = reader;
    this.#events = events;
    this.#watchdog = timeouts && new Watchdog(timeouts, this, events);
    this.#pipe.start(this);
  }

  /** The handshake is over, so frames no longer get extra room for a protocol's text. */
  establish(peer: Capabilities, hasControl: boolean): void {
    this.isEstablished = true;
    this.hasControl = hasControl;
    this.parser.maxFrameBytes = Math.max(this.#limits.maxMessageBytes, MIN_FRAME_LIMIT);
    const { maxMessageBytes = Infinity } = peer;
    if (maxMessageBytes < this.#limits.maxMessageBytes)
      this.outbox.limits = { ...this.#limits, maxMessageBytes };
  }

  ping(): boolean {
    if (this.hasControl) sendControl(this.outbox, PING);
    return this.hasControl;
  }

  setPaused(isPaused: boolean): void {
    if (isPaused !== this.isPaused) this.#pipe.setPaused?.((this.isPaused = isPaused));
  }

  /** Closes once all that was written has gone out. No frame is delivered after this. */
  end(): void {
    if (this.isEnding) return;
    this.outbox.flush();
    this.isEnding = true;
    this.parser.stop();
    // Closing a socket with input unread would reset it, and could lose our last replies.
    this.setPaused(false);
    this.#pipe.end();
  }

  destroy(reason?: Error): void {
    this.isEnding = true;
    this.parser.stop();
    this.#pipe.destroy(reason);
  }

  onData(chunk: Uint8Array, isLent = false): void {
    this.bytesIn += chunk.length;
    try {
      this.parser.push(chunk, this.#reader, isLent);
    } catch (error) {
      this.destroy(error as Error);
    }
    this.#reader.onFramesEnd();
  }

  onProgress(): void {
    this.#events.onPressure();
  }

  onClose(reason?: Error): void {
    this.isEnding = true;
    this.#watchdog?.stop();
    this.parser.stop();
    this.outbox.flush();
    this.#events.onClose(reason);
  }

  #write(batch: Batch): void {
    if (this.isEnding) return;
    this.#pipe.write(batch);
    if (this.backlog > 0) this.#events.onPressure();
  }
}
