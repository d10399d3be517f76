import { close, open, read } from "node:fs";
import { promisify } from "node:util";
import { describeValue } from "../../codec/describe.js";
import { DecodeError } from "../../codec/index.js";
import { isBytes } from "../../codec/values.js";
import { checkBytes } from "../checks.js";

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A path, a stream of bytes, or all of them. */
export type FileSource = string | URL | Uint8Array | Chunks;

const READ_BYTES = 2 ** 20;

/** Takes exact counts of bytes off a stream. */
export class Input {
  /** How many bytes have been taken. */
  offset = 0;
  readonly #chunks: AsyncGenerator<Uint8Array>;
  #chunk: Uint8Array = new Uint8Array(0);
  #taken = 0;
  #buffer = Buffer.alloc(0);

  constructor(source: FileSource) {
    this.#chunks = chunksOf(source);
  }

  async hasMore(): Promise<boolean> {
    while (this.#taken === this.#chunk.length) {
      const next = await this.#chunks.next();
      if (next.done) return false;
      checkBytes(next.value);
      this.#chunk = next.value;
      this.#taken = 0;
    }
    return true;
  }

  /** Fewer only at the end. The next call overwrites them, so a large file leaves little garbage. */
  async takeUpTo(count: number): Promise<Buffer> {
    if (count > this.#buffer.length) this.#buffer = Buffer.alloc(count + (count >> 3));
    let length = 0;
    while (length < count && (await this.hasMore())) {
      const part = this.#chunk.subarray(this.#taken, this.#taken + count - length);
      this.#buffer.set(part, length);
      this.#taken += part.length;
      length += part.length;
    }
    this.offset += length;
    return this.#buffer.subarray(0, length);
  }

  async text(length: number, encoding: BufferEncoding): Promise<string> {
    const bytes = await this.takeUpTo(length);
    if (bytes.length < length) throw this.cutShort();
    return bytes.toString(encoding);
  }

  /** Rounded beyond 2^53, which is past every limit. */
  async long(): Promise<number> {
    let zigzag = 0n;
    for (let shift = 0n; shift < 64n; shift += 7n) {
      if (!(await this.hasMore())) throw this.cutShort();
      const byte = this.#chunk[this.#taken++]!;
      this.offset++;
      zigzag |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return Number((zigzag >> 1n) ^ -(zigzag & 1n));
    }
    throw new DecodeError("a long takes more than 10 bytes");
  }

  async length(): Promise<number> {
    const length = await this.long();
    if (length < 0) throw new DecodeError("a length or a count is negative");
    return length;
  }

  cutShort(): Error {
    return new DecodeError(`the file is truncated: it ends too soon, at offset ${this.offset}`);
  }

  async close(): Promise<void> {
    await this.#chunks.return(undefined);
  }
}

async function* chunksOf(source: FileSource): AsyncGenerator<Uint8Array> {
  if (typeof source === "string" || source instanceof URL) yield* readChunks(source);
  else if (isBytes(source)) yield source;
  else if (Symbol.asyncIterator in Object(source) || Symbol.iterator in Object(source))
    yield* source;
  else throw new TypeError(`expected a path or a stream of bytes, got ${describeValue(source)}`);
}

/** Into one buffer: a stream's garbage would add up to 30 MiB to the process. */
async function* readChunks(path: string | URL): AsyncGenerator<Uint8Array> {
  // Not a `FileHandle`, which is an error to drop unclosed, as a caller of `next` alone would.
  const file = await promisify(open)(path, "r");
  try {
    for (const buffer = Buffer.allocUnsafe(READ_BYTES); ;) {
      const { bytesRead } = await promisify(read)(file, buffer, 0, READ_BYTES, null);
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await promisify(close)(file);
  }
}
