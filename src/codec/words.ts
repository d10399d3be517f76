import type { Output } from "./output.js";
import { wordAt, type Reader } from "./reader.js";

/** Bytes as 32-bit words, which are quicker to copy and compare. The last two may overlap. */
export class Words {
  readonly size: number;
  readonly #words: number[] = [];

  /** There must be at least four bytes. */
  constructor(bytes: Uint8Array, start: number, end: number) {
    this.size = end - start;
    for (let at = start; at < end; at += 4) this.#words.push(wordAt(bytes, Math.min(at, end - 4)));
  }

  writeTo(output: Output): void {
    const words = this.#words;
    const start = output.reserve(this.size);
    const { view } = output;
    const last = words.length - 1;
    for (let at = 0; at < last; at++) view.setInt32(start + 4 * at, words[at]!, true);
    view.setInt32((output.position = start + this.size) - 4, words[last]!, true);
  }

  /** If the reader stands at these bytes, steps over them. */
  skip(reader: Reader): boolean {
    const { input, position, end } = reader;
    const words = this.#words;
    const last = words.length - 1;
    if (this.size > end - position) return false;
    for (let at = 0; at < last; at++)
      if (wordAt(input, position + 4 * at) !== words[at]) return false;
    if (wordAt(input, position + this.size - 4) !== words[last]) return false;
    reader.position += this.size;
    return true;
  }
}

/** What some bytes were last parsed to, so that the same bytes need not be parsed again. */
export class LastParsed<T> {
  readonly #maxBytes: number;
  #words: Words | undefined = undefined;
  #parsed: T | undefined = undefined;

  constructor(maxBytes = Infinity) {
    this.#maxBytes = maxBytes;
  }

  /** If the reader stands at the same bytes, steps over them and returns what was kept. */
  skip(reader: Reader): T | undefined {
    return this.#words?.skip(reader) ? this.#parsed : undefined;
  }

  /** The bytes run from `start` to where the reader stands. */
  keep(reader: Reader, start: number, parsed: T): void {
    const { input, position } = reader;
    if (position - start < 4 || position - start > this.#maxBytes) return;
    this.#words = new Words(input, start, position);
    this.#parsed = parsed;
  }
}
