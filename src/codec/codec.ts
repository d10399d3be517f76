import { describeValue, type Key } from "./describe.js";
import { DecodeError } from "./errors.js";
import { stringifyJson, type Json } from "./json.js";
import { changeLimits, defaultLimits, tooLarge, type Limits } from "./limits.js";
import { readBytes } from "./read-bytes.js";
import type { Reader } from "./reader.js";
import { readTranscoded } from "./resolution/index.js";
import { planVersions } from "./resolution/versions.js";
import { SchemaAssembler, type SchemaPart } from "./schema-parts.js";
import { isBytes } from "./values.js";
import { writeBytes } from "./writer-pool.js";
import type { Writer } from "./writer.js";

/** Checks a value and writes it. `key` is its place in its parent, for error messages. */
export type Write = (writer: Writer, value: unknown, key: Key) => void;
export type Read<T = unknown> = (reader: Reader, key?: Key) => T;

export type AvroSchema = string | readonly AvroSchema[] | { readonly [key: string]: unknown };

export interface Decoder<T> {
  /** Throws unless the bytes are exactly one value. The value shares no memory with them. */
  decode(bytes: Uint8Array): T;
}

export interface Codec<T, Input = T> extends Decoder<T>, SchemaPart {
  /** Throws an error that names the place of any part that does not fit the schema. */
  encode(value: Input): Uint8Array;
  /** The whole Avro schema, as JSON. A default beyond 2^53 is rounded. */
  readonly schema: AvroSchema;
  /** The whole Avro schema as JSON text, with every default exact. */
  readonly schemaText: string;
  /**
   * Reads bytes that were written with another version of the schema, given as Avro JSON or its
   * text. Throws only if that is no schema: a difference fails the values that it touches.
   */
  resolve(writerSchema: AvroSchema | object): Decoder<T>;
  /** The same codec, with other limits on size, depth, item count and memory. */
  withLimits(limits: Partial<Limits>): Codec<T, Input>;
  /** For generated code. */
  readonly write: Write;
  /** For generated code. */
  readonly read: Read<T>;
  /** @internal */
  readonly key: string;
  /** @internal */
  readonly limits: Limits;
}

export interface CodecDefinition extends SchemaPart {
  /** The first step of the paths in error messages. */
  readonly key: string;
  readonly write: Write;
  readonly read: Read;
}

export function defineCodec<const T, const Input = T>(
  definition: CodecDefinition,
): Codec<T, Input> {
  return createCodec(definition, defaultLimits);
}

function createCodec<T, Input>(parts: CodecDefinition, limits: Limits): Codec<T, Input> {
  const { key, definition, uses, write } = parts;
  const read = parts.read as Read<T>;
  const writeRoot = (writer: Writer, value: Input): void => write(writer, value, key);
  const assemble = (): Json => new SchemaAssembler(parts).assemble(definition);
  let planFrom: ReturnType<typeof planVersions> | undefined;
  const members: Omit<Codec<T, Input>, "schema" | "schemaText"> = {
    key,
    definition,
    uses,
    json: parts.json,
    limits,
    write,
    read,
    encode: (value) => writeBytes(limits, writeRoot, value),
    decode(bytes) {
      try {
        return decode(limits, read, bytes, key);
      } catch (error) {
        if (error instanceof DecodeError && !error.cause && bytes[0] === 0 && bytes.length > 4) {
          error.message += "; is it in the schema registry's wire format?";
        }
        throw error;
      }
    },
    resolve(writerSchema) {
      const transcoder = (planFrom ??= planVersions(assemble, key))(writerSchema);
      const readRoot: Read<T> = transcoder
        ? (from) => readTranscoded(from, transcoder, read)
        : read;
      return { decode: (bytes) => decode(limits, readRoot, bytes, key) };
    },
    withLimits: (changes) => createCodec(parts, changeLimits(limits, changes)),
  };
  return Object.assign(new LazySchema(assemble), members);
}

/** A getter in an object literal would make V8 keep the codec as a dictionary, which slows every call. */
class LazySchema {
  readonly #assemble: () => Json;
  #schema: AvroSchema | undefined = undefined;
  #text: string | undefined = undefined;

  constructor(assemble: () => Json) {
    this.#assemble = assemble;
  }

  get schema(): AvroSchema {
    return (this.#schema ??= JSON.parse(this.schemaText) as AvroSchema);
  }

  get schemaText(): string {
    return (this.#text ??= stringifyJson(this.#assemble()));
  }
}

function decode<T>(limits: Limits, read: Read<T>, bytes: Uint8Array, key: string): T {
  if (!isBytes(bytes)) throw new TypeError(`expected a Uint8Array, got ${describeValue(bytes)}`);
  if (bytes.length > limits.maxMessageBytes) throw tooLarge(limits);
  return readBytes(limits, read, bytes, key);
}
