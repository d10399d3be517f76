import type { Batch } from "../wire/batch.js";

/** Carries bytes to and from one peer, in order. It is all that a new transport has to implement. */
export interface Pipe {
  /** Bytes that were written, and that the peer has not yet taken. */
  readonly backlog: number;
  /** Input that the pipe holds, and has not yet passed to `onData`. */
  readonly heldInput?: number;
  /** It would release a batch soon, so even a medium one may borrow memory. */
  readonly willRelease?: boolean;
  /** No event comes before this. */
  start(events: PipeEvents): void;
  /** The bytes stay as they are unless the pipe releases the batch, which lets them be reused. */
  write(batch: Batch): void;
  /** A pipe that cannot stop its input omits this, and `maxBufferedBytes` bounds its peer instead. */
  setPaused?(isPaused: boolean): void;
  /** Closes once all that was written has gone out. */
  end(): void;
  /** Closes now. */
  destroy(reason?: Error): void;
}

export interface PipeEvents {
  /** @param isLent The pipe reuses the chunk's memory once this returns. */
  onData(chunk: Uint8Array, isLent?: boolean): void;
  /** The backlog has shrunk, or `heldInput` has grown. */
  onProgress(): void;
  /** Called once, and never from within a method of the pipe. */
  onClose(reason?: Error): void;
  /** If false, a write that was done at once needs no `onProgress`. */
  readonly awaitsWrites: boolean;
  /** Whether a call is unanswered, or its reply is still to be written. */
  readonly isBusy: boolean;
}
