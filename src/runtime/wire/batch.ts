import { leaveSpare } from "../../codec/spare-buffer.js";
import { releaseWriter } from "../../codec/writer-pool.js";
import type { Writer } from "../../codec/writer.js";
import { copyBytes } from "../base/platform.js";
import { NO_BYTES } from "./bytes.js";

// A copy frees the writer at once, but its fresh memory costs a page fault for every 4 KiB. So a large
// batch borrows the writer's buffer instead, and so does a medium one that will soon be released.
export const LARGE_BATCH_BYTES = 256 * 1024;
const MEDIUM_BYTES = 4096;

/** The bytes of one write. Calls point into it, in case they must be sent again. */
export class Batch {
  bytes: Uint8Array;
  /** The writer whose buffer `bytes` is part of, if they are no copy. */
  #lender: Writer | undefined = undefined;
  #holders = 0;

  constructor(bytes = NO_BYTES) {
    this.bytes = bytes;
  }

  /** Takes what was written. A borrowed writer goes back to the pool once nobody holds the batch. */
  fill(writer: Writer, willRelease: () => boolean): void {
    const { position: size, buffer } = writer;
    const isLarge = size > Math.max(LARGE_BATCH_BYTES, buffer.length / 2);
    const isMedium = size > Math.max(MEDIUM_BYTES, buffer.length / 4) && size <= LARGE_BATCH_BYTES;
    this.bytes = new Uint8Array(writer.view.buffer, 0, size);
    if (isLarge || (isMedium && this.#holders === 0 && willRelease())) this.#lender = writer;
    else this.bytes = copyBytes(this.bytes);
    if (this.#lender === undefined) releaseWriter(writer);
  }

  /** `bytes` stay as they are until `release`. A holder that cannot know when it is done omits that. */
  hold(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    if (--this.#holders > 0 || this.#lender === undefined) return;
    if (!releaseWriter(this.#lender)) leaveSpare(this.#lender.buffer);
    this.#lender = undefined;
    this.bytes = NO_BYTES;
  }
}
