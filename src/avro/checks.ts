/** What the entry's functions share in checking their arguments and explaining their errors. */
import type { Codec } from "../codec/codec.js";
import { describeValue } from "../codec/describe.js";
import { DecodeError, LimitError } from "../codec/index.js";
import { isBytes } from "../codec/values.js";

export function checkCodec(codec: Codec<unknown, never>): void {
  if (codec?.limits === undefined) {
    throw new TypeError(`expected a codec of this version of rpcgen, got ${describeValue(codec)}`);
  }
}

export function checkBytes(bytes: unknown): asserts bytes is Uint8Array {
  if (!isBytes(bytes)) throw new TypeError(`expected a Uint8Array, got ${describeValue(bytes)}`);
}

/** Takes what is left of the options. A misspelt one would otherwise be ignored. */
export function refuseOptions(unknown: object, owner: string): void {
  const [name] = Object.keys(unknown);
  if (name !== undefined) throw new TypeError(`${owner} has no option "${name}"`);
}

export function isBadData(error: unknown): error is Error {
  return error instanceof DecodeError || error instanceof LimitError;
}

/** For work on a schema or a block that came with the data, so that any failure is the data's. */
export function blameData<T>(problem: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (isBadData(error)) throw error;
    throw new DecodeError(`${problem}: ${(error as Error).message}`);
  }
}

/** Changes the error itself, so that it keeps its class and its `path`. */
export function addPlace(error: unknown, place: string): unknown {
  if (!(error instanceof Error)) return error;
  const { message, stack = "" } = error;
  error.message = `${message} (${place})`;
  error.stack = stack.replace(message, () => error.message);
  return error;
}
