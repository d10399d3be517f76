import type { Codec, Read } from "../../codec/codec.js";
import { DecodeError } from "../../codec/index.js";
import type { Limits } from "../../codec/limits.js";
import { Reader } from "../../codec/reader.js";
import { planTranscoding, readTranscoded } from "../../codec/resolution/index.js";
import { parseText } from "../canonical-form.js";
import { addPlace, blameData, checkCodec, isBadData } from "../checks.js";
import { loadCompression, readBlock, readHeader, type Block } from "./blocks.js";
import { flatten } from "./flatten.js";
import { Input, type FileSource } from "./input.js";

/**
 * The records of a container file, resolved from its schema to the codec's. A fault in the file
 * throws a `DecodeError` or a `LimitError` with its offset, after the records before it.
 */
export function readAvroFile<T>(
  source: FileSource,
  codec: Codec<T, never>,
): AsyncIterableIterator<T> {
  checkCodec(codec);
  // A stream may fail before it is read, and the loop then throws that.
  (source as Partial<NodeJS.EventEmitter> | undefined)?.on?.("error", () => {});
  return flatten(readRecords(source, codec.limits, (text) => resolve(codec, text)));
}

function resolve<T>({ read, key, schemaText }: Codec<T, never>, writerSchema: string): Read<T> {
  const transcoder = planTranscoding(parseText(writerSchema), parseText(schemaText), key);
  return transcoder
    ? (reader) => readTranscoded(reader, transcoder, read)
    : (reader) => read(reader, key);
}

/** For each block, its records. They are decoded as they are taken, and before the next block. */
export async function* readRecords<T>(
  source: FileSource,
  limits: Limits,
  readerFor: (writerSchema: string) => Read<T>,
): AsyncGenerator<Generator<T, undefined>> {
  const input = new Input(source);
  const reader = new Reader();
  reader.limits = limits;
  const file = typeof source === "string" || source instanceof URL ? ` of ${source}` : "";
  let offset = 0;
  const locate = (error: unknown): unknown =>
    isBadData(error)
      ? addPlace(error, `in the ${offset ? `block at offset ${offset}` : "header"}${file}`)
      : error;

  function* recordsOf({ count, bytes, isCut }: Block, read: Read<T>): Generator<T, undefined> {
    try {
      reader.open(bytes, 0, bytes.length);
      for (let left = count; left > 0; left--) {
        const record = read(reader.open(bytes, reader.position, bytes.length));
        reader.expect(0);
        yield record;
      }
      reader.finish();
    } catch (error) {
      if (!(isCut && error instanceof DecodeError)) throw locate(error);
    }
    if (isCut) throw locate(input.cutShort());
  }

  try {
    const header = await readHeader(input);
    const read = blameData("the file's schema cannot be read", () => readerFor(header.schema));
    const settings = { sync: header.sync, compression: await loadCompression(header), limits };
    while (await input.hasMore()) {
      offset = input.offset;
      yield recordsOf(await readBlock(input, settings), read);
    }
  } catch (error) {
    throw locate(error);
  } finally {
    await input.close();
  }
}
