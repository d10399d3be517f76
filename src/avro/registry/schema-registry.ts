import type { Codec, Decoder } from "../../codec/codec.js";
import { writeBytes } from "../../codec/writer-pool.js";
import { parseText } from "../canonical-form.js";
import { checkCodec, refuseOptions } from "../checks.js";
import { checkFraming, type Framing } from "../framing.js";
import { keep, Lookups } from "./lookups.js";
import { RestClient, subjectPath, type RegistryOptions } from "./rest-client.js";
import { fetchSchema, lookUpSchema, registerSchema } from "./schemas.js";

/**
 * A codec for messages in Confluent's wire format. A `RegistryError` is no fault of the value or
 * the message, and the same one may be tried again.
 */
export interface Subject<T, Input = T> {
  encode(value: null): Promise<null>;
  encode(value: Input): Promise<Buffer>;
  encode(value: Input | null): Promise<Buffer | null>;
  /** Null for a tombstone. Rejects with a `DecodeError` or a `LimitError` for a bad message. */
  decode(message: Uint8Array | null | undefined): Promise<T | null>;
}

const FRAMING: Framing = { name: "Confluent's wire format", marker: [0], headerBytes: 5 };

/** A client of a registry with Confluent's API. It asks when a message first needs a schema or an id. */
export class SchemaRegistry {
  readonly #client: RestClient;
  // Apart, so that made-up ids never hold up a producer.
  readonly #schemas = new Lookups<string>();
  readonly #ids = new Lookups<number>();

  constructor(options: RegistryOptions) {
    this.#client = new RestClient(options);
  }

  /** Unless `register` is true, `encode` needs the codec's schema to be in the subject already. */
  subject<T, Input>(
    name: string,
    codec: Codec<T, Input>,
    { register = false, ...unknown }: { register?: boolean | undefined } = {},
  ): Subject<T, Input> {
    subjectPath(name);
    checkCodec(codec);
    refuseOptions(unknown, "subject");
    if (typeof register !== "boolean") throw new TypeError("register must be a boolean");
    const decoders = new Map<number, Decoder<T>>();
    let ownId: number | undefined;
    let lacksLength: boolean | undefined;
    const encode = async (value: Input | null): Promise<Buffer | null> => {
      if (value === null) return null;
      const encoded = codec.encode(value);
      lacksLength ??= isOnlyBytes(codec.schemaText);
      const payload = lacksLength ? withoutLength(encoded) : encoded;
      return frame((ownId ??= await this.#idOf(name, codec.schemaText, register)), payload);
    };
    return {
      encode: encode as Subject<T, Input>["encode"],
      decode: async (message) => {
        if (message == null) return null;
        checkFraming(message, FRAMING);
        const id = message[1]! * 2 ** 24 + ((message[2]! << 16) | (message[3]! << 8) | message[4]!);
        const payload = message.subarray(FRAMING.headerBytes);
        const known = decoders.get(id);
        if (known) return known.decode(payload);
        // The caller may use its buffer again while we wait.
        const copy = Buffer.from(payload);
        return keep(decoders, id, decoderFor(codec, await this.#schemaOf(name, id))).decode(copy);
      },
    };
  }

  #idOf(subject: string, schema: string, register: boolean): Promise<number> {
    const key = JSON.stringify([subject, schema, register]);
    const find = register ? registerSchema : lookUpSchema;
    return this.#ids.get(key, this.#client, (ask) => find(ask, subject, schema));
  }

  #schemaOf(subject: string, id: number): Promise<string> {
    // A subject such as ":.staging:orders" is in a context, which has ids of its own.
    const query = subject.startsWith(":.") ? `?subject=${encodeURIComponent(subject)}` : "";
    const path = `/schemas/ids/${id}${query}`;
    return this.#schemas.get(path, this.#client, (ask) => fetchSchema(ask, path, id));
  }
}

function frame(id: number, payload: Uint8Array): Buffer {
  const message = Buffer.allocUnsafe(FRAMING.headerBytes + payload.length);
  message[0] = 0;
  message.writeUInt32BE(id, 1);
  message.set(payload, FRAMING.headerBytes);
  return message;
}

/** Confluent's serializers write a message of such a schema without its length. */
function isOnlyBytes(schema: string): boolean {
  return parseText(schema).kind === "bytes";
}

function withoutLength(encoded: Uint8Array): Uint8Array {
  return encoded.subarray(encoded.findIndex((byte) => byte < 0x80) + 1);
}

function decoderFor<T>(codec: Codec<T, never>, writerSchema: string): Decoder<T> {
  const decoder = codec.resolve(writerSchema);
  if (!isOnlyBytes(writerSchema)) return decoder;
  const withLength = (payload: Uint8Array): Uint8Array =>
    writeBytes(codec.limits, (writer) => writer.putBytes(payload), undefined);
  return { decode: (payload) => decoder.decode(withLength(payload)) };
}
