/** Records that other implementations wrote. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fingerprint, readAvroFile, singleObject } from "rpcgen/avro";
import { canonicalForm, parseText } from "../../src/avro/canonical-form.js";
import { root, runCli } from "../cli/project.js";
import { generateFrom } from "../support/generate.js";
import { inCorpus } from "./corpus.js";

const pathOf = (file) => inCorpus(`apache-avro/${file}`);
const read = (file) => readFileSync(pathOf(file));

async function recordsOf(file) {
  const { stdout } = runCli(root, ["cat", "--schema", pathOf(file)]);
  const { load } = await generateFrom({ "root.avsc": stdout });
  const name = `${JSON.parse(stdout).name ?? "Root"}Codec`.replace(/.*\./, "").toLowerCase();
  const [, codec] = Object.entries(await load("root")).find(([key]) => key.toLowerCase() === name);
  const records = [];
  for await (const record of readAvroFile(pathOf(file), codec)) records.push(record);
  return records;
}

const weather = String(read("data/weather.json"))
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line, (key, value) => (key === "time" ? BigInt(value) : value)));
const foo = { name: "Foo", kind: "FOO", hash: new TextEncoder().encode("0123456789012345") };

test.each([
  ["data/weather.avro", weather],
  ["data/weather-deflate.avro", weather],
  ["data/weather-snappy.avro", weather],
  ["data/weather-zstd.avro", weather],
  ["data/weather-sorted.avro", weather.toSorted((a, b) => Number(a.time - b.time))],
  ["data/schemas/simple/data.avro", ["hello", "bonjour", "guten tag"].map((text) => ({ text }))],
  [
    "data/schemas/withUnion/data.avro",
    [
      { data1: "textValue", data2: null },
      { data1: 123, data2: { d1: false } },
      { data1: 3, data2: { d1: "text value" } },
    ],
  ],
  ["interop-rpc/add/onePlusOne/request.avro", [{ arg1: 1, arg2: 1 }]],
  ["interop-rpc/add/onePlusOne/response.avro", [2]],
  ["interop-rpc/echo/foo/request.avro", [{ record: foo }]],
  ["interop-rpc/echo/foo/response.avro", [foo]],
  ["interop-rpc/hello/world/request.avro", [{ greeting: "Hello World!" }]],
  ["interop-rpc/hello/world/response.avro", ["Hello World"]],
])("%s", async (file, records) => {
  expect(await recordsOf(file)).toEqual(records);
});

test("cat prints what Apache's tool does", () => {
  const { stdout } = runCli(root, ["cat", pathOf("data/weather-snappy.avro")]);
  expect(stdout).toBe(String(read("data/weather.json")));
});

test("a single-object message is read, and written the same", async () => {
  const { load } = await generateFrom({
    "m.avsc": String(read("data/messageV1/test_schema.avsc")),
  });
  const { encode, decode } = singleObject((await load("m")).TestMessageCodec);
  const message = read("data/messageV1/test_message.bin");
  const value = { id: 42n, name: "Bill", tags: ["dog_lover", "cat_hater"] };
  expect(decode(message)).toEqual(value);
  expect(encode(value)).toEqual(message);
});

test("canonical forms and fingerprints match the specification's vectors", () => {
  const vector = /^<<INPUT(?: (.*)|\n([^]*?)\nINPUT)\n<<canonical (.*)(?:\n<<fingerprint (.*))?/gm;
  const vectors = [...String(read("data/schema-tests.txt")).matchAll(vector)];
  expect(vectors).toHaveLength(34);
  for (const [, line, lines, canonical, crc] of vectors) {
    expect(canonicalForm(parseText(line ?? lines))).toBe(canonical);
    if (crc) expect(fingerprint(line ?? lines).readBigInt64LE()).toBe(BigInt(crc));
  }
});
