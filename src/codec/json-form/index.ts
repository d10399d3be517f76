/** `rpcgen/json`: values as JSON that looks like them, and back. docs/json.md has the forms. */
import type { Codec } from "../codec.js";
import { DecodeError, EncodeError, problemOf } from "../errors.js";
import { writeBytes } from "../writer-pool.js";
import { formOf } from "./form.js";
import { write } from "./from-json.js";
import { openBytes, readItem } from "./to-json.js";

/** Gives what `JSON.stringify` takes. Throws as `codec.encode` does. */
export function toJson<T, Input>(codec: Codec<T, Input>, value: NoInfer<Input>): unknown {
  const form = formOf(codec);
  return readItem(openBytes(codec.encode(value)), form);
}

/** Takes what `JSON.parse` gives. Throws a `DecodeError` that names the place of what does not fit. */
export function fromJson<T, Input>(codec: Codec<T, Input>, json: unknown): T {
  const form = formOf(codec);
  const { key, limits } = codec;
  let bytes;
  try {
    bytes = writeBytes(limits, (writer) => write(writer, form, json, key), undefined);
  } catch (error) {
    throw error instanceof EncodeError ? new DecodeError(problemOf(error), error.path) : error;
  }
  return codec.decode(bytes);
}
