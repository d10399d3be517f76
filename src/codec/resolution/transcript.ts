import type { Key } from "../describe.js";
import { DecodeError } from "../errors.js";
import { LimitError, tooDeep } from "../limits.js";
import type { Output } from "../output.js";
import type { Reader } from "../reader.js";

// Nulls, empty records and defaults cost work but no input. So that a small message cannot cost
// much, each value gets a fixed allowance, and earns more with every byte that is read.
const FREE_STEPS = 2 ** 19;
const STEPS_PER_BYTE = 8;
const FREE_OUTPUT = 2 ** 20;
const OUTPUT_PER_BYTE = 256;

/** Above this, one call into the engine beats a loop over the bytes. */
const MAX_SHORT_COPY = 256;

/**
 * The work of rewriting one value. Input that a step merely reads past is kept, and is copied in
 * one piece when a step next changes something.
 */
export class Transcript {
  readonly reader: Reader;
  readonly output: Output;
  /** The keys on the way to the current value. A map's key is `~position` until it is needed. */
  readonly path: Key[];
  readonly #input: DataView;
  #depth = 0;
  #steps = 0;
  readonly #start: number;
  /** Where the input that is kept, but not yet copied, starts. */
  #kept: number;
  /**
   * To reorder fields, the output is cut into pieces, which are linked in the reader's order and
   * joined at the end. So no byte moves twice, however deep the records nest.
   */
  readonly #cuts = [0];
  readonly #links = [1];

  constructor(reader: Reader, output: Output, key: string) {
    this.reader = reader;
    this.output = output;
    this.path = [key];
    this.#input = new DataView(reader.input.buffer, reader.input.byteOffset);
    this.#start = this.#kept = reader.position;
  }

  /** Starts a record, array or map, and returns the place of its keys in `path`. */
  enter(steps: number): number {
    if (++this.#depth > this.reader.limits.maxDepth) throw tooDeep(this.reader.limits);
    this.spend(steps);
    return this.#depth;
  }

  leave(): void {
    this.#depth--;
  }

  spend(steps: number): void {
    const read = this.reader.position - this.#start;
    if ((this.#steps += steps) > FREE_STEPS + STEPS_PER_BYTE * read) throw overBudget("steps");
  }

  /** Copies the kept input up to `end`. What is written next follows it. */
  flush(end = this.reader.position): Output {
    if (end > this.#kept) copy(this.#input, this.#kept, end, this.output);
    this.#kept = end;
    return this.output;
  }

  /** Leaves out the input from `start` to here. What is written next takes its place. */
  replace(start: number): Output {
    this.flush(start);
    this.#kept = this.reader.position;
    return this.output;
  }

  insert(bytes: DataView, length: number): void {
    const output = this.flush();
    const read = this.reader.position - this.#start;
    if (output.position + length > FREE_OUTPUT + OUTPUT_PER_BYTE * read) {
      throw overBudget("output");
    }
    copy(bytes, 0, length, output);
  }

  /** Starts a piece of output, and returns its number. */
  cut(): number {
    // Kept input need not be copied yet, as it is known where it will end.
    this.#cuts.push(this.output.position + this.reader.position - this.#kept);
    return this.#links.push(this.#cuts.length) - 1;
  }

  /** Lets the output that starts at the cut `next` follow that which ends at the cut `end`. */
  link(end: number, next: number): void {
    this.#links[end - 1] = next;
  }

  /** Completes the value, which ends the output, and returns where it starts. */
  finish(): number {
    const output = this.flush();
    output.checkSize(0);
    if (this.#cuts.length === 1) return 0;
    const last = this.cut();
    const { view, position } = output;
    output.start = position;
    for (let piece = 0; piece !== last; piece = this.#links[piece]!) {
      copy(view, this.#cuts[piece]!, this.#cuts[piece + 1]!, output);
    }
    return position;
  }

  fail(problem: string, ...keys: Key[]): never {
    const path = this.path.slice(0, this.#depth + 1).map((key) => {
      if (typeof key === "string" || key >= 0) return key;
      this.reader.position = ~key;
      return this.reader.string();
    });
    throw new DecodeError(problem, [...path, ...keys]);
  }
}

function copy(source: DataView, start: number, end: number, output: Output): void {
  const length = end - start;
  if (length > MAX_SHORT_COPY) {
    return output.putRaw(new Uint8Array(source.buffer, source.byteOffset + start, length));
  }
  let at = output.reserve(length);
  const { view } = output;
  let from = start;
  for (; from + 4 <= end; from += 4, at += 4) view.setInt32(at, source.getInt32(from, true), true);
  while (from < end) view.setUint8(at++, source.getUint8(from++));
  output.position = at;
}

function overBudget(what: string): LimitError {
  return new LimitError(`schema resolution is over the limit on ${what} for a value of this size`);
}

export type Step = (transcript: Transcript) => void;
