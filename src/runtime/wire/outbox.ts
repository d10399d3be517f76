import type { Limits } from "../../codec/limits.js";
import { acquireWriter } from "../../codec/writer-pool.js";
import type { Writer } from "../../codec/writer.js";
import { nextTick } from "../base/platform.js";
import { Batch } from "./batch.js";
import { FRAME_HEADER_BYTES } from "./frame-parser.js";

// One write for many frames saves system calls. A cap on it lets the peer work on one batch while
// we encode the next, which nearly doubles the rate of small calls.
const BATCH_FRAMES = 48;
const BATCH_BYTES = 32 * 1024;

/** Encodes frames in place, and writes them in batches. It holds no buffer while it is empty. */
export class Outbox {
  limits: Limits;
  /** The batch that the frame in progress belongs to. */
  batch = new Batch();
  bytesFlushed = 0;
  readonly #write: (batch: Batch) => void;
  readonly #willRelease: () => boolean;
  #writer: Writer | undefined = undefined;
  #frameStart = -1;
  #frameCount = 0;
  #isScheduled = false;

  /** @param write Gets a held batch, which it may release once it is done with the bytes. */
  constructor(limits: Limits, write: (batch: Batch) => void, willRelease = () => false) {
    this.limits = limits;
    this.#write = write;
    this.#willRelease = willRelease;
  }

  get isEmpty(): boolean {
    return this.#writer === undefined;
  }

  /** Starts a frame, which `commit` or `abort` must end. */
  begin(serial: number): Writer {
    if (this.#frameStart >= 0) throw new Error("a getter made a call while its value was encoded");
    const writer = (this.#writer ??= acquireWriter(this.limits));
    const at = (this.#frameStart = writer.open().reserve(FRAME_HEADER_BYTES));
    writer.limits = this.limits;
    writer.view.setInt32(at, serial);
    writer.view.setInt32(at + 4, 1);
    writer.position = at + FRAME_HEADER_BYTES;
    return writer.open();
  }

  /**
   * Returns the size of the frame's body. If that is over a limit it throws, and `abort` is due.
   * @param isLast No other frame is expected soon. Waiting a tick for one costs a lone call 2 to 6%.
   */
  commit(isLast = false): number {
    this.#writer!.finish();
    return this.commitUnchecked(isLast);
  }

  /** For the runtime's own short frames, which must go out however low the limits are. */
  commitUnchecked(isLast = false): number {
    const writer = this.#writer!;
    const size = writer.position - this.#frameStart - FRAME_HEADER_BYTES;
    writer.view.setInt32(this.#frameStart + 8, size);
    this.#frameStart = -1;
    if (isLast || ++this.#frameCount >= BATCH_FRAMES || writer.position >= BATCH_BYTES)
      this.flush();
    else this.#schedule();
    return size;
  }

  abort(): void {
    this.#writer!.position = this.#frameStart;
    this.#frameStart = -1;
    this.#schedule();
  }

  flush(): void {
    const writer = this.#writer;
    if (writer === undefined || this.#frameStart >= 0) return;
    const { batch } = this;
    batch.fill(writer, this.#willRelease);
    this.#writer = undefined;
    this.#frameCount = 0;
    this.batch = new Batch();
    this.bytesFlushed += batch.bytes.length;
    if (batch.bytes.length > 0) this.#write(batch.hold());
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    nextTick(this.#flushLater);
  }

  readonly #flushLater = (): void => {
    this.#isScheduled = false;
    this.flush();
  };
}
