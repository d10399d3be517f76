/** Takes a container file apart, whatever its records are. */
import { describeChoices, describeValue } from "../../codec/describe.js";
import { DecodeError, LimitError } from "../../codec/index.js";
import { itemBudget, type Limits } from "../../codec/limits.js";
import { blameData } from "../checks.js";
import { COMPRESSIONS, type Compression } from "./compression.js";
import { MAGIC, maxBlockBytes, SYNC_BYTES } from "./format.js";
import type { Input } from "./input.js";

const MAX_HEADER_BYTES = 16 * 2 ** 20;
const MAX_HEADER_ENTRIES = 10_000;

interface Header {
  readonly schema: string;
  readonly compression: string;
  readonly sync: string;
}

export interface Block {
  readonly count: number;
  /** Valid until the next block is read. */
  readonly bytes: Uint8Array;
  /** The file ends within it, so `bytes` is only its start. */
  readonly isCut: boolean;
}

export async function readHeader(input: Input): Promise<Header> {
  const magic = (await input.takeUpTo(MAGIC.length)).toString("latin1");
  if (!MAGIC.startsWith(magic)) {
    throw new DecodeError(`not an Avro container file: it starts with ${describeValue(magic)}`);
  }
  const metadata = await readMetadata(input);
  const sync = await input.text(SYNC_BYTES, "latin1");
  const schema = metadata.get("avro.schema");
  if (schema === undefined) throw new DecodeError("the file has no schema");
  return { schema, compression: metadata.get("avro.codec") ?? "null", sync };
}

async function readMetadata(input: Input): Promise<Map<string, string>> {
  const metadata = new Map<string, string>();
  async function text(): Promise<string> {
    const length = await input.length();
    if (input.offset + length <= MAX_HEADER_BYTES) return input.text(length, "utf8");
    throw new LimitError(`the header is larger than the limit of ${MAX_HEADER_BYTES} bytes`);
  }
  for (let count = await input.long(), total = 0; count !== 0; count = await input.long()) {
    if (count < 0) await input.long(); // the size of these entries, which only helps to skip them
    if ((total += Math.abs(count)) > MAX_HEADER_ENTRIES) {
      throw new LimitError(`the header has more than the limit of ${MAX_HEADER_ENTRIES} entries`);
    }
    for (let left = Math.abs(count); left > 0; left--) metadata.set(await text(), await text());
  }
  return metadata;
}

export async function loadCompression({ compression }: Header): Promise<Compression> {
  const load = COMPRESSIONS.get(compression);
  if (load) return load();
  const known = describeChoices([...COMPRESSIONS.keys()]);
  throw new DecodeError(`the file's codec is ${describeValue(compression)}, not ${known}`);
}

export async function readBlock(
  input: Input,
  { sync, compression, limits }: { sync: string; compression: Compression; limits: Limits },
): Promise<Block> {
  const maxBytes = maxBlockBytes(limits);
  const [count, size] = [await input.length(), await input.length()];
  // Compression makes random bytes a little longer.
  if (size > 1.2 * maxBytes + 64) throw blockTooLarge(maxBytes);
  const taken = await input.takeUpTo(size + SYNC_BYTES);
  if (!sync.startsWith(taken.toString("latin1", size))) {
    throw new DecodeError(
      `the sync marker at offset ${input.offset - taken.length + size} is wrong`,
    );
  }
  const expand = taken.length < size ? compression.expandStart : compression.expand;
  if (expand === undefined) throw input.cutShort();
  const bytes = blameData("a block is damaged", () => expand(taken.subarray(0, size), maxBytes));
  if (bytes === undefined) throw blockTooLarge(maxBytes);
  const isCut = taken.length < size + SYNC_BYTES;
  if (count <= itemBudget({ ...limits, maxItems: Infinity }, bytes.length)) {
    return { count, bytes, isCut };
  }
  if (isCut) throw input.cutShort();
  throw new LimitError(
    `a block claims ${count} records, beyond the limit for its ${bytes.length} bytes`,
  );
}

function blockTooLarge(maxBytes: number): Error {
  return new LimitError(`a block is larger than the limit of ${maxBytes} bytes (maxMessageBytes)`);
}
