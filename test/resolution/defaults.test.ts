import { expect, test } from "vitest";
import { Reader } from "../../src/codec/reader.js";
import { encodeDefault } from "../../src/codec/resolution/defaults.js";
import {
  parseOwnProtocol,
  parseProtocol,
  planTranscoding,
  readTranscoded,
} from "../../src/codec/resolution/index.js";
import { generateFrom, generateIdl } from "../support/generate.js";
import { Random } from "../support/random-values.js";
import { codecOf, record } from "./support.js";

const TEXTS = ['"NaN"', '"Infinity"', '"-Infinity"', '"abc"'];
const INTEGERS = ["0", "-7", "2.0", "2147483647"];
const LONGS = [...INTEGERS, "2147483648", "9007199254740993", "9223372036854775807"];
const NUMBERS = [...LONGS, "1.5", "-0.0", "1e18", "9223372036854775808"];

/** As JSON text, with valid defaults of which many fit other types too. */
function randomType(random: Random, newName: () => string, depth = 0) {
  const inner = () => randomType(random, newName, depth + 1);
  const named = (rest: string) => `{"name": "${newName()}", ${rest}}`;
  const wrap = (type: (json: string) => string, value: (json: string) => string) => {
    const [json, values] = inner();
    return [type(json), values.map(value)];
  };
  const scalars = [
    () => ['"null"', ["null"]],
    () => ['"int"', INTEGERS],
    () => ['"long"', LONGS],
    () => ['"float"', NUMBERS],
    () => ['"double"', NUMBERS],
    () => ['"string"', [...TEXTS, '"€"']],
    () => ['"bytes"', TEXTS],
    () => [named('"type": "fixed", "size": 3'), ['"NaN"', '"abc"']],
    () => [named('"type": "enum", "symbols": ["NaN", "Infinity"]'), TEXTS.slice(0, 2)],
  ];
  const containers = [
    () =>
      wrap(
        (it) => `{"type": "array", "items": ${it}}`,
        (it) => `[${it}]`,
      ),
    () =>
      wrap(
        (it) => `{"type": "map", "values": ${it}}`,
        (it) => `{"a": ${it}}`,
      ),
    () =>
      wrap(
        (it) => named(`"type": "record", "fields": [{"name": "a", "type": ${it}}]`),
        (it) => `{"a": ${it}}`,
      ),
  ];
  const makers = depth < 2 ? [...scalars, ...containers] : scalars;
  const branches = [...new Set([0, 1, 2, 3].map(() => random.pick(makers)))].map((make) => make());
  return [`[${branches.map(([json]) => json).join()}]`, branches.flatMap(([, values]) => values)];
}

test("resolution fills in the value that a sender's encoder would have", async () => {
  const random = new Random(7);
  let count = 0;
  const fields = Array.from({ length: 200 }, (_, index) => {
    const [type, values] = randomType(random, () => `T${count++}`);
    return `{"name": "f${index}", "type": ${type}, "default": ${random.pick(values)}}`;
  });
  const codec = await codecOf(`{"type": "record", "name": "R", "fields": [${fields.join()}]}`);
  const filled = codec.resolve(record("R", {})).decode(new Uint8Array(0));
  expect(filled).toStrictEqual(codec.decode(codec.encode({})));
});

test("a protocol's defaults keep their branch, although its text cannot tell them apart", async () => {
  const { PProtocol } = await generateIdl(`void m(
    union { double, string } a = NaN, union { double, string } b = "NaN",
    union { string, double } c = NaN, union { long, double } d = 1e18, array<double> e = [NaN]);`);
  const older = parseProtocol('{"protocol": "P", "messages": {"m": {"request": []}}}');
  const [from, to] = [older, parseOwnProtocol(PProtocol)].map((it) => it.messages.get("m").request);
  const reader = new Reader().open(new Uint8Array(0), 0, 0);
  const args = readTranscoded(
    reader,
    planTranscoding(from, to, ""),
    PProtocol.methods[0].readRequest,
  );
  expect(args).toEqual([NaN, "NaN", NaN, 1e18, [NaN]]);
  const inText = parseProtocol(PProtocol.text).messages.get("m").request.fields[4];
  expect(encodeDefault(inText)).toEqual(encodeDefault(to.fields[4]));
});

test("schemaText has every default exact, and resolves", async () => {
  const text =
    '{"type":"record","name":"R","fields":[{"name":"a","type":"long","default":9223372036854775807},' +
    '{"name":"b","type":{"type":"array","items":"long"},"default":[-9223372036854775808]}]}';
  const { RCodec } = await (await generateFrom({ "r.avsc": text })).load("r");
  expect(RCodec.schemaText).toBe(text);
  expect(RCodec.withLimits({ maxDepth: 5 }).schemaText).toBe(text);
  const value = RCodec.resolve(RCodec.schemaText).decode(RCodec.encode({}));
  expect(value).toEqual({ a: 2n ** 63n - 1n, b: [-(2n ** 63n)] });
});
