/** The specification's fingerprints, and the encoding that names a value's schema by one. */
import type { AvroSchema, Codec, Decoder } from "../codec/codec.js";
import { DecodeError } from "../codec/index.js";
import type { Schema } from "../codec/resolution/schema.js";
import { toText } from "../codec/resolution/versions.js";
import { canonicalForm, parseText, writerForm } from "./canonical-form.js";
import { checkCodec } from "./checks.js";
import { checkFraming, hex, type Framing } from "./framing.js";

/** A codec, or Avro JSON as a value or as text. */
type SchemaSource = { readonly schemaText: string } | AvroSchema | object;

interface SingleObjectCodec<T, Input> extends Decoder<T> {
  encode(value: Input): Buffer;
}

const FRAMING: Framing = { name: "single-object encoding", marker: [0xc3, 0x01], headerBytes: 10 };
const POLYNOMIAL = 0xc15d213aa4d7a795n;

/** CRC-64-AVRO of the Parsing Canonical Form: 8 bytes, little-endian. */
export function fingerprint(schema: SchemaSource): Buffer {
  return fingerprintOf(parse(schema));
}

/**
 * Writes the codec's schema, and reads that and the others. Throws if two have one fingerprint but
 * differ in a logical type, as the bytes of one would be misread as the other's.
 */
export function singleObject<T, Input>(
  codec: Codec<T, Input>,
  otherSchemas: readonly SchemaSource[] = [],
): SingleObjectCodec<T, Input> {
  checkCodec(codec);
  const writers = new Map<string, { form: string; decoder: Decoder<T> }>();
  for (const schema of [codec, ...otherSchemas].map(parse)) {
    const [id, form] = [hex(fingerprintOf(schema)), writerForm(schema)];
    if ((writers.get(id)?.form ?? form) !== form) {
      throw new TypeError(
        `two schemas have the fingerprint ${id}, but differ in a logical type, which it omits`,
      );
    }
    writers.set(id, { form, decoder: codec.resolve(form) });
  }
  const header = Buffer.of(...FRAMING.marker, ...fingerprint(codec));
  return {
    encode: (value) => Buffer.concat([header, codec.encode(value)]),
    decode(bytes) {
      checkFraming(bytes, FRAMING);
      const id = hex(bytes.subarray(FRAMING.marker.length, header.length));
      const writer = writers.get(id);
      if (!writer) throw new DecodeError(`no known schema has the fingerprint ${id}`);
      return writer.decoder.decode(bytes.subarray(header.length));
    },
  };
}

function parse(source: SchemaSource): Schema {
  return parseText((source as { schemaText?: string } | null)?.schemaText ?? toText(source));
}

function fingerprintOf(schema: Schema): Buffer {
  let crc = POLYNOMIAL;
  for (const byte of Buffer.from(canonicalForm(schema))) {
    crc ^= BigInt(byte);
    for (let bit = 0; bit < 8; bit++) crc = crc & 1n ? (crc >> 1n) ^ POLYNOMIAL : crc >> 1n;
  }
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(crc);
  return bytes;
}
