import { EventEmitter, on } from "node:events";
import * as fs from "node:fs";
import { createInterface } from "node:readline";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import avsc from "avsc";
import { describe, expect, test } from "vitest";
import { readAvroFile, writeAvroFile } from "rpcgen/avro";
import { DecodeError, LimitError } from "rpcgen/codec";
import { AccountCodec } from "../../generated/bank.js";
import { COMPRESSIONS as loaders } from "../../src/avro/container/compression.js";
import { project } from "../cli/project.js";
import { Random } from "../support/random-values.js";
import {
  accounts,
  avscBytes,
  codecFor,
  COMPRESSIONS,
  containerOf,
  drain,
  OLD_ACCOUNT,
  record,
} from "./support.js";

const read = (source, codec = AccountCodec) => drain(readAvroFile(source, codec));
/** Its blocks hold a few records. */
const small = AccountCodec.withLimits({ maxMessageBytes: 100 });
const FUZZ_ROUNDS = Number(process.env.RPCGEN_FUZZ_ROUNDS ?? 300);

async function fileOf(rows, compression, codec = AccountCodec) {
  const stream = new PassThrough();
  return (
    await Promise.all([buffer(stream), writeAvroFile(stream, codec, rows, { compression })])
  )[0];
}

function destroyedSoon(error?: Error) {
  const stream = new PassThrough().resume();
  setTimeout(() => stream.destroy(error), 20);
  return stream;
}

describe.each(COMPRESSIONS)("%s", (compression) => {
  test.each([0, 1, 15_000])("%i records come back", async (count) => {
    const path = project().path("a.avro");
    await writeAvroFile(path, AccountCodec, accounts(count), { compression });
    expect(await read(path)).toEqual({ records: accounts(count) });
  });

  test("a cut file gives its whole records, and then the offset", async () => {
    const rows = accounts(12);
    const file = await fileOf(rows, compression, small);
    const sync = file.subarray(-16);
    let before = 0;
    for (let length = 0; length < file.length; length++) {
      const cut = file.subarray(0, length);
      const { records, error } = await read(cut);
      expect(records).toEqual(rows.slice(0, Math.max(records.length, before)));
      before = records.length;
      // The format cannot tell a cut between blocks from the end.
      if (cut.subarray(-16).equals(sync)) expect(error).toBeUndefined();
      else
        expect(String(error)).toMatch(
          `DecodeError: the file is truncated: it ends too soon, at offset ${length} `,
        );
    }
    expect(before).toBe(rows.length);
  });

  test("a wrong sync marker withholds its block", async () => {
    const file = await fileOf(accounts(12), compression, small);
    file[file.length - 1] ^= 1;
    const { records, error } = await read(file);
    expect(records).toEqual(accounts(8));
    expect(error.message).toMatch(`the sync marker at offset ${file.length - 16} is wrong`);
  });

  test("a block that expands past the limit is refused", async () => {
    const stored = await (await loaders.get(compression)()).compress(Buffer.alloc(2 ** 20 + 1));
    const file = containerOf(AccountCodec.schema, [[1, stored]], compression);
    const { error } = await read(file, AccountCodec.withLimits({ maxMessageBytes: 2 ** 20 }));
    expect(error).toBeInstanceOf(LimitError);
    expect(error.message).toMatch("a block is larger than the limit of 1048576 bytes");
  });

  test("a damaged file gives records or a deliberate error", async () => {
    const sound = await fileOf(accounts(60), compression, small);
    // The marker is random, and a seed must give the same file each time.
    const [marker, text] = [sound.toString("latin1", sound.length - 16), sound.toString("latin1")];
    const file = [...Buffer.from(text.replaceAll(marker, "0123456789abcdef"), "latin1")];
    const faults = new Set();
    for (let seed = 0; seed < FUZZ_ROUNDS; seed++) {
      const random = new Random(seed);
      const bytes = [...file];
      for (let edits = 1 + random.below(3); edits > 0; edits--) {
        const noise = random.list(random.pick([1, 1, 12]), () =>
          random.pick([0, 1, 255, random.below(256)]),
        );
        bytes.splice(
          random.below(bytes.length),
          random.pick([0, noise.length, noise.length]),
          ...noise,
        );
      }
      const { error } = await read(Uint8Array.from(bytes));
      if (error === undefined) continue;
      expect(error instanceof DecodeError || error instanceof LimitError, `${seed}: ${error}`).toBe(
        true,
      );
      expect(error.message, `seed ${seed}`).not.toMatch(
        /Cannot read prop|is not a function|call stack/,
      );
      faults.add(error.message.slice(0, 12));
    }
    expect(faults.size).toBeGreaterThan(4);
  });
});

describe("reading", () => {
  test("takes a URL, streams, and chunks of a byte in a buffer that is used again", async () => {
    const url = pathToFileURL(project().path("a b.avro"));
    await writeAvroFile(url, AccountCodec, Readable.from(accounts(3)));
    const file = fs.readFileSync(url);
    function* byByte(chunk = new Uint8Array(1)) {
      for (const byte of file) yield chunk.fill(byte);
    }
    for (const source of [url, fs.createReadStream(url), new Blob([file]).stream(), byByte()]) {
      expect(await read(source)).toEqual({ records: accounts(3) });
    }
  });

  test("a file of several reads, with a record that is larger than each", async () => {
    const path = project().path("a.avro");
    const rows = [...accounts(9), { id: "ab".repeat(2 ** 20), cents: 0n }, ...accounts(9)];
    await writeAvroFile(path, AccountCodec, rows);
    expect(await read(path)).toEqual({ records: rows });
  });

  test("resolves another version that avsc wrote", async () => {
    const encoder = new avsc.streams.BlockEncoder(OLD_ACCOUNT, { codec: "deflate" });
    encoder.write({ cents: 1, closed: true, id: "a" });
    encoder.end({ cents: 2, closed: false, id: "b" });
    expect((await read(encoder)).records).toEqual([
      { id: "a", cents: 1n },
      { id: "b", cents: 2n },
    ]);
  });

  test("gives the whole records of a block that is cut", async () => {
    expect((await read((await fileOf(accounts(5), "null")).subarray(0, -17))).records).toEqual(
      accounts(4),
    );
  });

  test("records that are asked for at once come in order", async () => {
    const records = readAvroFile(await fileOf(accounts(20), "null", small), AccountCodec);
    const results = await Promise.all(Array.from({ length: 21 }, () => records.next()));
    expect(results.map(({ value }) => value)).toEqual([...accounts(20), undefined]);
  });

  test("a bad record closes the stream", async () => {
    const stream = new PassThrough();
    stream.write(containerOf(AccountCodec.schema, [[1, Buffer.of(1)]]));
    expect([(await read(stream)).error.name, stream.destroyed]).toEqual(["DecodeError", true]);
  });

  test("checks snappy's checksum", async () => {
    const file = await fileOf(accounts(2), "snappy");
    file[file.length - 17] ^= 1;
    expect(await read(file)).toMatchObject({
      records: [],
      error: { message: expect.stringMatching("its checksum is wrong") },
    });
  });

  test("closes the stream when the loop is left, and passes its error on unchanged", async () => {
    const stream = new PassThrough();
    stream.write(await fileOf(accounts(2), "null"));
    for await (const account of readAvroFile(stream, AccountCodec)) if (account) break;
    expect(stream.destroyed).toBe(true);
    expect((await read(project().path("none.avro"))).error.code).toBe("ENOENT");
  });

  const one = AccountCodec.encode({ id: "a", cents: 1n });
  const { schema } = AccountCodec;
  const withLongs = (start, ...longs) =>
    Buffer.concat([Buffer.from(start), ...longs.map((long) => avscBytes("long", long))]);
  test.each([
    ['not an Avro container file: it starts with "PAR1"', Buffer.from("PAR1 and more")],
    ['codec is "xz", not "null"', containerOf(schema, [], "xz")],
    ["the file's schema cannot be read", containerOf("Unknown", [])],
    ["the file has no schema", Buffer.concat([withLongs("Obj\x01", 0), Buffer.alloc(16)])],
    ["limit of 10000 entries", withLongs("Obj\x01", 2 ** 40)],
    ["header is larger than the limit", withLongs("Obj\x01", 1, 2 ** 40)],
    ["block is larger than the limit", withLongs(containerOf(schema, []), 1, 2 ** 40)],
    ["is negative", containerOf(schema, [[-1, one]])],
    ["claims 1099511627776 records", containerOf(schema, [[2 ** 40, one]])],
    ["left over", containerOf(schema, [[0, one]])],
    ["it ends too soon (in the block at offset", containerOf(schema, [[2, one]])],
    [
      "cents: not in the writer's schema",
      containerOf(record("Account", { id: "string" }), [[1, Buffer.of(0)]]),
    ],
  ])("says: %s", async (message, file) => {
    const { error } = await read(file);
    expect(error.message).toContain(message);
    expect(["DecodeError", "LimitError"]).toContain(error.name);
  });
});

describe("writing", () => {
  test("a failure leaves the old file, and nothing else", async () => {
    const { path, cwd, read } = project({ "a.avro": "old" });
    async function* failing() {
      yield* accounts(20_000);
      throw new Error("the source failed");
    }
    await expect(writeAvroFile(path("a.avro"), AccountCodec, failing())).rejects.toThrow(
      "the source failed",
    );
    await expect(
      writeAvroFile(path("b.avro"), AccountCodec, [...accounts(2), { id: 1 }]),
    ).rejects.toThrow(/id: expected a string, got 1 \(in the row at index 2\)/);
    expect([fs.readdirSync(cwd), read("a.avro")]).toEqual([["a.avro"], "old"]);
  });

  test("what a stream got before a failure does not look whole", async () => {
    const [stream, chunks] = [new PassThrough(), []];
    stream.on("data", (chunk) => chunks.push(chunk));
    await expect(writeAvroFile(stream, small, [...accounts(100), null])).rejects.toThrow(
      "index 100",
    );
    expect(chunks.length).toBeGreaterThan(3);
    while (chunks.pop()) expect((await read(chunks)).error.message).toMatch("truncated");
  });

  test("a file can be written from itself, through a link, and stays private", async () => {
    const { path } = project();
    await writeAvroFile(path("a"), AccountCodec, accounts(3));
    fs.chmodSync(path("a"), 0o600);
    fs.symlinkSync("a", path("link"));
    await writeAvroFile(path("link"), AccountCodec, readAvroFile(path("a"), AccountCodec), {
      compression: "deflate",
    });
    expect(await read(path("a"))).toEqual({ records: accounts(3) });
    expect(fs.readFileSync(path("a"), "latin1")).toContain("deflate");
    expect(fs.statSync(path("a")).mode & 0o777).toBe(0o600);
  });

  test("no row is lost from a source that is already flowing", async () => {
    const path = project().path("a");
    const lines = createInterface({ input: Readable.from(["a\nb\n"]) });
    async function* rows() {
      for await (const id of lines) yield { id, cents: 0n };
    }
    await writeAvroFile(path, AccountCodec, rows());
    expect((await read(path)).records.map(({ id }) => id)).toEqual(["a", "b"]);
  });

  test("the source is closed if the file cannot be opened", async () => {
    const rows = Readable.from(accounts(50_000));
    const written = writeAvroFile(project().path("none/a"), AccountCodec, rows);
    await expect(written).rejects.toMatchObject({ code: "ENOENT" });
    await expect.poll(() => rows.destroyed).toBe(true);
  });

  describe.each([
    ["the file cannot be opened", () => project().path("none/a"), "ENOENT"],
    ["the stream fails", () => destroyedSoon(new Error("disk full")), "disk full"],
    ["the stream is closed", () => destroyedSoon(), "Premature close"],
  ])("if %s, rows that wait are closed", (_, target, message) => {
    const fails = (rows) =>
      expect(writeAvroFile(target(), AccountCodec, rows)).rejects.toThrow(message);

    test("a Node stream", async () => {
      const rows = new PassThrough({ objectMode: true });
      await fails(rows);
      expect(rows.destroyed).toBe(true);
    });

    test("a web stream", async () => {
      let cancels = 0;
      const rows = new ReadableStream({ cancel: () => void cancels++ });
      await fails(rows);
      expect(cancels).toBe(1);
      await expect.poll(() => rows.locked).toBe(false);
    });

    test("an iterator", async () => {
      const emitter = new EventEmitter();
      await fails(on(emitter, "row"));
      expect(emitter.listenerCount("row")).toBe(0);
    });
  });

  test("a bad row closes its source once, and a web stream gives all its rows", async () => {
    let returns = 0;
    const iterator = { next: async () => ({ value: null }), return: async () => void returns++ };
    const rows = { [Symbol.asyncIterator]: () => iterator, [Symbol.asyncDispose]: iterator.return };
    await expect(fileOf(rows, "null")).rejects.toThrow("index 0");
    expect(returns).toBe(1);
    const stream = ReadableStream.from(accounts(3));
    expect(await read(await fileOf(stream, "null"))).toEqual({ records: accounts(3) });
    expect(stream.locked).toBe(false);
  });

  test("records of no bytes come back, however many", async () => {
    const codec = await codecFor(record("Empty", {}));
    const { records, error } = await read(
      await fileOf(Array(140_000).fill({}), "null", codec),
      codec,
    );
    expect([records.length, error]).toEqual([140_000, undefined]);
  });

  test("a wrong option is refused", async () => {
    const write = (options) => writeAvroFile(project().path("a"), AccountCodec, [], options);
    await expect(write({ compression: "zstd" })).rejects.toThrow('or "zstandard", got "zstd"');
    await expect(write({ codec: "deflate" })).rejects.toThrow('no option "codec"');
  });
});

test("a link is written through before its file exists, and that file keeps its mode", async () => {
  const { path } = project();
  fs.symlinkSync("file.avro", path("link.avro"));
  await writeAvroFile(path("link.avro"), AccountCodec, []);
  fs.chmodSync(path("file.avro"), 0o666);
  await writeAvroFile(path("link.avro"), AccountCodec, []);
  expect(fs.lstatSync(path("link.avro")).isSymbolicLink()).toBe(true);
  expect(fs.statSync(path("file.avro")).mode & 0o777).toBe(0o666);
});

test("a stream that fails before it is read fails the loop", async () => {
  const stream = fs.createReadStream(project().path("none.avro"));
  const records = readAvroFile(stream, AccountCodec);
  await expect.poll(() => stream.closed).toBe(true);
  await expect(records.next()).rejects.toThrow("ENOENT");
});
