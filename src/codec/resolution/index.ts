/**
 * Avro's schema resolution. Bytes written with another version of a schema are rewritten as ours,
 * and then given to the generated decoder.
 */
import { Reader } from "../reader.js";
import { acquireWriter, releaseWriter } from "../writer-pool.js";
import { planFor, type Plan } from "./plan.js";
import type { Schema } from "./schema.js";
import { Transcript } from "./transcript.js";

export {
  parseOwnProtocol,
  parseProtocol,
  type ParsedMessage,
  type ParsedProtocol,
} from "./parse.js";
export type { Schema } from "./schema.js";

export interface Transcoder {
  readonly plan: Plan;
  readonly key: string;
}

/**
 * Returns `undefined` where the writer's bytes already are the reader's. Never throws: a mismatch
 * fails only the values that reach it.
 * @param key The first step of the paths in error messages; "" for none.
 */
export function planTranscoding(
  writer: Schema,
  reader: Schema,
  key: string,
): Transcoder | undefined {
  const plan = planFor(writer, reader);
  return plan.changesNothing() ? undefined : { plan, key };
}

/**
 * Takes one value off `reader`, under its limits, and decodes it with `read`. Throws a `DecodeError`
 * for a mismatch or bad bytes, and a `LimitError` for too much work or output.
 */
export function readTranscoded<T>(
  reader: Reader,
  transcoder: Transcoder,
  read: (reader: Reader, key: string) => T,
): T {
  const output = acquireWriter(reader.limits);
  try {
    const before = reader.decodedBytes;
    const transcript = new Transcript(reader, output, transcoder.key);
    transcoder.plan.run(transcript);
    const start = transcript.finish();
    const transcoded = new Reader();
    transcoded.limits = reader.limits;
    transcoded.open(output.buffer, start, output.position).budget = reader.budget;
    // What the rewriting read is garbage by now.
    transcoded.decodedBytes = before;
    const value = read(transcoded, transcoder.key);
    reader.decodedBytes = transcoded.decodedBytes;
    return value;
  } finally {
    releaseWriter(output);
  }
}
