import { beforeAll, describe, expect, test } from "vitest";
import { planVersions } from "../../src/codec/resolution/versions.js";
import { array, codecOf, field, ints, record } from "./support.js";

const limitError = (text: string) =>
  expect.objectContaining({ name: "LimitError", message: expect.stringContaining(text) });

describe("a writer's schema that is costly", () => {
  let codec;
  beforeAll(async () => {
    const item = record("Item", { text: field("string", { default: "x".repeat(200) }) });
    codec = await codecOf(record("Root", { items: field(array(item), { default: [] }) }));
  });
  const dropping = (type: unknown) => codec.resolve(record("Root", { dropped: type }));

  test("2^60 empty records, which take no bytes", () => {
    let type: unknown = record("E0", {});
    for (let n = 1; n <= 60; n++) type = record(`E${n}`, { a: type, b: `E${n - 1}` });
    expect(() => dropping(type).decode(ints())).toThrow(limitError("limit on steps"));
  });

  test("a huge count of nulls, though a modest one is fine", () => {
    const { decode } = dropping(array("null"));
    expect(() => decode(ints(2 ** 30, 0))).toThrow(limitError("items"));
    expect(decode(ints(100_000, 0))).toEqual({ items: [] });
  });

  test("defaults that dwarf the input", () => {
    const { decode } = codec.resolve(record("Root", { items: array(record("Item", {})) }));
    expect(() => decode(ints(100_000, 0))).toThrow(limitError("limit on output"));
    expect(decode(ints(1000, 0)).items).toHaveLength(1000);
  });

  test("the budgets grow with the input, up to maxMessageBytes", () => {
    const count = 600_000;
    const bytes = Buffer.concat([ints(count), Buffer.alloc(count + 1)]);
    expect(dropping(array(record("B", { b: "boolean" }))).decode(bytes)).toEqual({ items: [] });
    const writer = record("Root", { items: array(record("Item", { b: "boolean" })) });
    const few = Buffer.concat([ints(20_000), Buffer.alloc(20_001)]);
    expect(codec.resolve(writer).decode(few).items).toHaveLength(20_000);
    const strict = codec.withLimits({ maxMessageBytes: 2 ** 20 }).resolve(writer);
    expect(() => strict.decode(few)).toThrow(limitError("maxMessageBytes"));
  });

  test("a record that holds itself", () => {
    const { decode } = dropping(record("Loop", { again: "Loop" }));
    expect(() => decode(ints())).toThrow(limitError("maxDepth"));
  });

  test("a chain of 20,000 types, each named before it is defined", () => {
    const link = (n: number) =>
      record(`L${n}`, { next: n < 19_999 ? ["null", `L${n + 1}`] : "null" });
    const { decode } = dropping(Array.from({ length: 20_000 }, (_, n) => link(n)));
    expect(decode(ints(19_997, 1, 1))).toEqual({ items: [] });
    expect(() => decode(ints(0, ...Array(19_999).fill(1)))).toThrow(limitError("maxDepth"));
  });

  test("a union of 40,000 namesakes of the reader's record", () => {
    const { decode } = codec.resolve(
      Array.from({ length: 40_000 }, (_, n) => record(`n${n}.Root`, {})),
    );
    expect(decode(ints(39_999))).toEqual({ items: [] });
  });

  test.each([
    ["over the limit of 4194304 characters", `"${"a".repeat(4 * 2 ** 20)}"`],
    ["over the limit of 2000 levels", "[".repeat(100_000)],
    ["invalid Avro schema", '"\\'.repeat(1_000_000)],
    ["invalid Avro schema", "/* ".repeat(1_000_000)],
    ["over the limit of 131072 mentions", JSON.stringify(Array(200_000).fill("int"))],
    ["over the limit of 256 characters", JSON.stringify(record(`${"n".repeat(300)}.A`, {}))],
  ])("text that is %s", (problem, text) => {
    expect(() => codec.resolve(text)).toThrow(problem);
  });

  test("nesting just within the limit", () => {
    const type = `${'{"type":"array","items":'.repeat(1990)}"int"${"}".repeat(1990)}`;
    const text = `{"type":"record","name":"Root","n":9007199254740993,"fields":[{"name":"a","type":${type}}]}`;
    expect(codec.resolve(text).decode(ints(0))).toEqual({ items: [] });
  });

  test("a decimal of a billion places", async () => {
    const decimal = (scale: number) =>
      record("Fee", { it: { type: "bytes", logicalType: "decimal", precision: scale, scale } });
    const { decode } = (await codecOf(decimal(2))).resolve(decimal(1e9));
    expect(() => decode(ints(1, 1))).toThrow("fee.it: decimals convert up to 1000 digits");
  });
});

test("bytes that become too large a string fail on the limit, and not as bad UTF-8", async () => {
  const codec = await codecOf(record("Root", { text: "string" }));
  const small = codec.withLimits({ maxDecodedBytes: 20_000 });
  const { decode } = small.resolve(record("Root", { text: "bytes" }));
  const bytes = codec.encode({ text: "x".repeat(50_000) });
  expect(() => decode(bytes)).toThrow(limitError("maxDecodedBytes"));
});

test("plans are kept for the schemas that were last used, within a count and a size", () => {
  const plan = planVersions(() => "double", "");
  const version = (doc: string) => ({ type: "int", doc });
  const [used, unused] = [plan(version("used")), plan(version("unused"))];
  for (let n = 0; n < 100; n++) {
    plan(version(`${n}`));
    expect(plan(version("used"))).toBe(used);
  }
  expect(plan(version("unused"))).not.toBe(unused);
  for (const letter of "ab") plan(version(letter.repeat(3 * 2 ** 20)));
  expect(plan(version("used"))).not.toBe(used);
});
