/** A stored value is an Avro container file. It carries its schema, so later versions can read it. */
import { readFile } from "node:fs/promises";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { readAvroFile, writeAvroFile } from "rpcgen/avro";
import type { Codec } from "rpcgen/codec";
import { messageOf } from "../log.js";
import { replaceFile } from "./files.js";

/** Given the path, `writeAvroFile` would leave a draft with a new name each time it is killed. */
export async function writeStored<T>(
  path: string,
  codec: Codec<unknown, T>,
  value: T,
): Promise<void> {
  const stream = new PassThrough();
  const [bytes] = await Promise.all([buffer(stream), writeAvroFile(stream, codec, [value])]);
  await replaceFile(path, bytes);
}

export async function readStored<T>(path: string, codec: Codec<T, never>): Promise<T> {
  const bytes = await readFile(path);
  try {
    const values: T[] = [];
    for await (const value of readAvroFile(bytes, codec)) values.push(value);
    if (values.length !== 1) throw new Error(`it holds ${values.length} records, not one`);
    return values[0]!;
  } catch (cause) {
    throw new Error(`cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
}
