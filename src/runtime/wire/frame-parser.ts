/** Netty framing: a serial, a count of buffers, then a length and bytes for each buffer. */
import { LimitError } from "../../codec/limits.js";
import { allocateBytes, copyBytes } from "../base/platform.js";
import { concat, fillWith, int32At } from "./bytes.js";

export const FRAME_HEADER_BYTES = 12;

/** Whether the chunk holds only this frame, so that values may be views of it and show no other call. */
export function isOneFrame(chunk: Uint8Array, frameSize: number): boolean {
  return chunk.length <= FRAME_HEADER_BYTES + frameSize;
}

/** The peer broke the protocol, so its connection cannot go on. */
export class ProtocolViolation extends Error {
  override name = "ProtocolViolation";
}

/** If `onFrame` throws, its transport closes with that error. */
export interface FrameReader {
  /** The frame's buffers, joined. Nothing writes to `bytes` again. */
  onFrame(serial: number, bytes: Uint8Array, start: number, end: number): void;
  /** No more frames are at hand for now. */
  onFramesEnd(): void;
}

/** Finds the frames in chunks that may be cut anywhere. Memory follows what arrives, not what is announced. */
export class FrameParser {
  maxFrameBytes: number;
  /** Bytes of the frame in progress, its headers included. */
  heldBytes = 0;
  /** Whole frames so far. */
  frameCount = 0;
  #isStopped = false;
  #expecting: "serial" | "count" | "length" | "bytes" = "serial";
  /** The integer being read, and how many bytes of it or of the buffer are missing. */
  #word = 0;
  #missing = 4;
  #serial = 0;
  #buffersLeft = 0;
  #announced = 0;
  #parts: Uint8Array[] = [];
  /** Takes the place of the parts, once the frame's size is known and a quarter of it has come. */
  #whole: Uint8Array | undefined = undefined;

  constructor(maxFrameBytes: number) {
    this.maxFrameBytes = maxFrameBytes;
  }

  /**
   * Throws as soon as the bytes cannot be a frame within the limits.
   * @param isLent The chunk's memory is reused once this returns, so what is kept must be copied.
   */
  push(chunk: Uint8Array, reader: FrameReader, isLent = false): void {
    for (let at = 0; at < chunk.length && !this.#isStopped;) {
      const start = at + FRAME_HEADER_BYTES;
      if (this.heldBytes === 0 && start <= chunk.length && int32At(chunk, at + 4) === 1) {
        const length = int32At(chunk, at + 8);
        // The usual frame is one buffer within one chunk, and is used where it lies.
        if (length >= 0 && length <= this.maxFrameBytes && length <= chunk.length - start) {
          if (isLent) return this.push(copyBytes(at > 0 ? chunk.subarray(at) : chunk), reader);
          this.frameCount++;
          reader.onFrame(int32At(chunk, at), chunk, start, start + length);
          at = start + length;
          continue;
        }
      }
      if (this.#expecting === "bytes") at = this.#takeBytes(chunk, at, isLent);
      else at = this.#takeWordByte(chunk, at);
      if (this.#missing === 0) this.#advance(reader);
    }
  }

  stop(): void {
    this.#isStopped = true;
    this.#parts = [];
    this.#whole = undefined;
    this.heldBytes = 0;
  }

  #takeWordByte(chunk: Uint8Array, at: number): number {
    this.#word = (this.#word << 8) | chunk[at]!;
    this.#missing--;
    this.heldBytes++;
    return at + 1;
  }

  #takeBytes(chunk: Uint8Array, at: number, isLent: boolean): number {
    const count = Math.min(this.#missing, chunk.length - at);
    const part = chunk.subarray(at, at + count);
    const offset = this.#announced - this.#missing;
    if (this.#shouldPreallocate(count)) (this.#whole ??= this.#allocateFrame()).set(part, offset);
    else this.#parts.push(isLent ? copyBytes(part) : part);
    this.#missing -= count;
    this.heldBytes += count;
    // Each part costs an object, so a frame that trickles in is joined now and then.
    if (this.#parts.length > 64 + this.heldBytes / 512) this.#parts = [concat(this.#parts)];
    return at + count;
  }

  #shouldPreallocate(comingBytes: number): boolean {
    return this.#buffersLeft === 1 && this.#missing - comingBytes <= 0.75 * this.#announced;
  }

  /** Copying each part while the next is on its way makes a 1 MiB call a tenth faster. */
  #allocateFrame(): Uint8Array {
    return fillWith(allocateBytes(this.#announced), this.#parts.splice(0));
  }

  #advance(reader: FrameReader): void {
    const word = this.#word;
    switch (this.#expecting) {
      case "serial":
        this.#serial = word;
        return this.#expect("count", 4);
      case "count":
        // Java cuts a message into buffers of 8 KiB, and adds a few for its parts.
        if (word < 1 || word > 1024 + this.maxFrameBytes / 1024) {
          throw new ProtocolViolation(`not an Avro frame: it announces ${word} buffers`);
        }
        this.#buffersLeft = word;
        return this.#expect("length", 4);
      case "length":
        if (word < 0 || (this.#announced += word) > this.maxFrameBytes) {
          const limit = `${this.maxFrameBytes} bytes (maxMessageBytes)`;
          throw new LimitError(`a frame announces more than the limit of ${limit}`);
        }
        if (word > 0) return this.#expect("bytes", word);
    }
    if (--this.#buffersLeft > 0) this.#expect("length", 4);
    else this.#deliver(reader);
  }

  #expect(what: "serial" | "count" | "length" | "bytes", byteCount: number): void {
    this.#expecting = what;
    this.#missing = byteCount;
  }

  #deliver(reader: FrameReader): void {
    const bytes = this.#whole ?? this.#allocateFrame();
    this.#whole = undefined;
    this.#announced = this.heldBytes = 0;
    this.#expect("serial", 4);
    this.frameCount++;
    reader.onFrame(this.#serial, bytes, 0, bytes.length);
  }
}
