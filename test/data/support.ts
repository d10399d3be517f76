import avsc from "avsc";
import { generateFrom } from "../support/generate.js";

export const COMPRESSIONS = ["null", "deflate", "snappy", "zstandard"] as const;

export const record = (name, fields) => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});

/** An earlier version of the bank's `Account`. */
export const OLD_ACCOUNT = record("Account", { cents: "int", closed: "boolean", id: "string" });

export const accounts = (length: number) =>
  Array.from({ length }, (_, at) => ({ id: `account ${at}`, cents: BigInt(at) ** 3n }));

export async function codecFor(schema) {
  const { load } = await generateFrom({ "root.avsc": JSON.stringify(schema) });
  return (await load("root"))[`${schema.name ?? "Root"}Codec`];
}

export const avscBytes = (schema, value): Buffer => avsc.Type.forSchema(schema).toBuffer(value);

/** All that is given before the end or the error. */
export async function drain(items: AsyncIterable<unknown>) {
  const records = [];
  try {
    for await (const item of items) records.push(item);
    return { records };
  } catch (error) {
    return { records, error };
  }
}

/** A file from its parts. A block is its count and its stored bytes. */
export function containerOf(schema, blocks: [number, Uint8Array][], compression = "null") {
  const sync = Buffer.alloc(16, 7);
  const metadata = { "avro.schema": JSON.stringify(schema), "avro.codec": compression };
  return Buffer.concat([
    Buffer.from("Obj\x01"),
    avscBytes({ type: "map", values: "string" }, metadata),
    sync,
    ...blocks.flatMap(([count, bytes]) => [
      avscBytes("long", count),
      avscBytes("bytes", Buffer.from(bytes)),
      sync,
    ]),
  ]);
}
