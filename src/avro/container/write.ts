import { randomBytes, randomUUID } from "node:crypto";
import { chmod, readlink, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { finished } from "node:stream";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import type { Codec } from "../../codec/codec.js";
import { describeChoices, describeValue } from "../../codec/describe.js";
import { Writer } from "../../codec/writer.js";
import { addPlace, checkCodec, refuseOptions } from "../checks.js";
import { COMPRESSIONS, type Compression, type CompressionName } from "./compression.js";
import { MAGIC, maxBlockBytes, SYNC_BYTES } from "./format.js";
import { closedOnAbort } from "./rows.js";

type Rows<T> = Iterable<T> | AsyncIterable<T>;
type Block = [count: number, bytes: Buffer];

/** Each block costs a trip to the thread pool, so Java's 64 kB would make a file a quarter slower. */
const BLOCK_BYTES = 2 ** 18;
/** For records that take no bytes. */
const MAX_BLOCK_RECORDS = 2 ** 16;
/** Blocks that the thread pool may compress while the next is encoded. */
const BLOCKS_AHEAD = 3;

/**
 * Writes a container file. It gets its name only once it is whole and on the disk, so a failure
 * leaves the path as it was. A stream is ended, or on a failure destroyed. A failure closes the rows.
 */
export async function writeAvroFile<Input>(
  target: string | URL | NodeJS.WritableStream,
  codec: Codec<unknown, Input>,
  rows: Rows<NoInfer<Input>>,
  { compression = "null", ...unknown }: { compression?: CompressionName | undefined } = {},
): Promise<void> {
  checkCodec(codec);
  refuseOptions(unknown, "writeAvroFile");
  const load = COMPRESSIONS.get(compression);
  if (load === undefined) {
    const known = describeChoices([...COMPRESSIONS.keys()]);
    throw new TypeError(`compression: expected ${known}, got ${describeValue(compression)}`);
  }
  const header = encodeHeader({ "avro.schema": codec.schemaText, "avro.codec": compression });
  const place = target instanceof URL ? fileURLToPath(target) : target;
  const failure = new AbortController();
  const blocks = encodeBlocks(codec, rows, failure.signal);
  const chunks = fileChunks(header, started(blocks), load);
  try {
    await (typeof place === "string" ? replaceFile(place, chunks) : writeStream(place, chunks));
  } catch (error) {
    failure.abort();
    blocks.return(undefined).catch(() => {}); // not awaited, as the rows may have stalled
    throw error;
  }
}

/** A source that already flows, as `readline` does, would lose rows while the file is opened. */
function started(blocks: AsyncGenerator<Block>): AsyncIterable<Block> {
  const first = blocks.next();
  first.catch(() => {}); // it is thrown in its turn
  return (async function* () {
    for (let next = await first; !next.done; next = await blocks.next()) yield next.value;
  })();
}

function encodeHeader(metadata: Record<string, string>): Uint8Array {
  const writer = new Writer();
  writer.putRaw(Buffer.from(MAGIC));
  writer.putInt(Object.keys(metadata).length);
  for (const text of Object.entries(metadata).flat()) writer.putString(text);
  writer.putInt(0);
  return writer.buffer.subarray(0, writer.position);
}

/** Each sync marker waits for what follows it, so that an unfinished file never looks whole. */
async function* fileChunks(
  header: Uint8Array,
  blocks: AsyncIterable<Block>,
  load: () => Compression | Promise<Compression>,
): AsyncGenerator<Uint8Array> {
  const { compress } = await load();
  const sync = randomBytes(SYNC_BYTES);
  const sizes = new Writer();
  async function pack([count, bytes]: Block): Promise<Uint8Array> {
    const stored = await compress(bytes);
    sizes.position = 0;
    sizes.putInt(count);
    sizes.putInt(stored.length);
    return Buffer.concat([sync, sizes.buffer.subarray(0, sizes.position), stored]);
  }
  yield header;
  const ahead: Promise<Uint8Array>[] = [];
  for await (const block of blocks) {
    const packed = pack(block);
    packed.catch(() => {}); // it is thrown in its turn
    if (ahead.push(packed) > BLOCKS_AHEAD) yield ahead.shift()!;
  }
  yield* ahead;
  yield sync;
}

async function* encodeBlocks<T>(
  codec: Codec<unknown, T>,
  rows: Rows<T>,
  failure: AbortSignal,
): AsyncGenerator<Block> {
  const { write, key, limits } = codec;
  const maxBytes = Math.min(BLOCK_BYTES, maxBlockBytes(limits));
  const writer = new Writer();
  writer.limits = limits;
  let [index, first] = [0, 0];
  /** Returns whether the block is full. This row then starts the next, so that none is too large. */
  function add(row: T): boolean {
    try {
      write(writer.open(), row, key);
      writer.finish();
    } catch (error) {
      throw addPlace(error, `in the row at index ${index}`);
    }
    const before = index++ - first;
    return before > 0 && (writer.position > maxBytes || before === MAX_BLOCK_RECORDS);
  }
  function cut(end: number, next: number): Block {
    const block: Block = [next - first, Buffer.from(writer.buffer.subarray(0, end))];
    writer.buffer.copyWithin(0, end, writer.position);
    writer.position -= end;
    first = next;
    return block;
  }
  // `for await` would cost an array's rows as much as encoding them.
  if (Symbol.asyncIterator in Object(rows)) {
    const closable = closedOnAbort(rows as AsyncIterable<T>, failure);
    for await (const row of closable) if (add(row)) yield cut(writer.start, index - 1);
  } else for (const row of rows as Iterable<T>) if (add(row)) yield cut(writer.start, index - 1);
  if (index > first) yield cut(writer.position, index);
}

function writeStream(
  stream: NodeJS.WritableStream,
  chunks: AsyncIterable<Uint8Array>,
): Promise<void> {
  return new Promise((resolve, reject) => {
    pipeline(chunks, stream).then(resolve, reject);
    // `pipeline` knows the cause best, but tells of a broken stream only with the next chunk.
    finished(stream, { readable: false }, (error) => error && setImmediate(reject, error));
  });
}

async function replaceFile(name: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const old = await stat(name).catch(() => undefined);
  // A pipe or a device is written to, and a link stays a link.
  if (old && !old.isFile()) return writeFile(name, chunks);
  const path = old
    ? await realpath(name)
    : resolve(dirname(name), await readlink(name).catch(() => basename(name)));
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    await writeFile(draft, chunks, { flag: "wx", mode: old?.mode, flush: true });
    if (old) await chmod(draft, old.mode); // the umask may have cleared some bits
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
}
