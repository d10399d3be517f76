import { fromJson, toJson } from "rpcgen/json";
import { describe, expect, test } from "vitest";
import { documentOf, replyChecker, throughJson } from "../support/json.js";
import { compile } from "./compile.js";

const TYPES = {
  Parcel: `{ state: "in-transit" | "lost"; "ship-to"?: string; weight: Long; note: string | null }`,
  Scalars: "{ big: bigint; at: Date; data: Uint8Array; numbers: number[] }",
  Collections: "{ set: Set<Int>; names: Map<string, bigint>; pairs: Map<Int, string> }",
  Tuples: "{ pair: [string, Int]; short: [Int, Int?, Int?]; open: [string, ...bigint[]] }",
  Open: "{ id: string; [other: string]: string | Int }",
  Tristate: "{ a?: Int | null; list: (Int | null | undefined)[] }",
  Shape: `{ kind: "square"; side: Int } | { kind: "circle"; radius: Int }`,
  When: "Date | string",
  Amount: "number | string | bigint",
  Stamp: "{ at: Date } | { at: string }",
  Lists: "string[] | Int[]",
  Boxlike: "Record<string, string> | Date | string",
  Payment: "{ amount: Int } | { amount: Int; iban: string }",
  Longs: "Date | bigint | string",
  Maybe: "{ data?: unknown }",
  Dice: "1 | 2 | 3",
  Anything: "{ data: unknown }",
  Chain: "{ next?: Chain }",
  Unsigned: "BigUint64Array",
  Counters: `{ "by-name"?: Record<string, BigUint64Array[]>; first: BigUint64Array | string }`,
  Words: "BigInt64Array | BigUint64Array",
};
const names = Object.keys(TYPES);
const { codec, modules } = await compile(`
  import type { Int, Long, RpcGateway } from "rpcgen";
  ${names.map((name) => `export type ${name} = ${TYPES[name]};`).join("\n")}
  export interface All extends RpcGateway {
    ${names.map((name) => `get${name}(): Promise<${name}>;`).join("\n")}
  }`);
const checkReply = replyChecker(documentOf(modules));

const at = new Date("2026-01-31T12:00:00.000Z");
const iso = at.toISOString();
const scalars = { big: "1", at: iso, data: "", numbers: [] };
const largest = BigUint64Array.of(2n ** 64n - 1n);
const largestJson = ["18446744073709551615"];
const same = (name, value) => [name, value, value];

test.each([
  same("Parcel", { state: "in-transit", "ship-to": "x", weight: 2 ** 40, note: null }),
  same("Parcel", { state: "lost", weight: 0, note: "" }),
  [
    "Scalars",
    { big: -(2n ** 63n), at, data: Uint8Array.of(251, 255), numbers: [1.5, NaN, -Infinity, -0] },
    {
      big: "-9223372036854775808",
      at: iso,
      data: "+/8=",
      numbers: [1.5, "NaN", "-Infinity", "-0"],
    },
  ],
  [
    "Collections",
    { set: new Set([1]), names: new Map([["__proto__", 2n]]), pairs: new Map([[3, "c"]]) },
    { set: [1], names: { ["__proto__"]: "2" }, pairs: [[3, "c"]] },
  ],
  [
    "Tuples",
    { pair: ["a", 1], short: [1], open: ["a", 2n] },
    { pair: ["a", 1], short: [1], open: ["a", "2"] },
  ],
  [
    "Tuples",
    { pair: ["", 0], short: [1, undefined, 3], open: [""] },
    { pair: ["", 0], short: [1, null, 3], open: [""] },
  ],
  same("Open", { id: "a", size: 3, ["__proto__"]: "x" }),
  ["Tristate", { list: [1, null, undefined] }, { list: [1, null, { $type: "absent" }] }],
  ...['"', "\\", "\n\0", "\ufeffé😀\u2028", "é".repeat(300) + "\t"].flatMap((text) => [
    same("Lists", ["", text, `a${text}`]),
    same("Open", { id: text, [text]: text }),
  ]),
  same("Tristate", { a: null, list: [] }),
  same("Shape", { kind: "circle", radius: 1 }),
  same("When", iso),
  ["When", at, { $type: "timestamp", value: iso }],
  same("Amount", "NaN"),
  same("Amount", 1),
  ["Amount", NaN, { $type: "double", value: "NaN" }],
  ["Amount", 1n, { $type: "bigint", value: "1" }],
  same("Stamp", { at: "noon" }),
  same("Lists", [1]),
  same("Lists", ["1"]),
  ["Boxlike", { $type: "timestamp" }, { $type: "map", value: { $type: "timestamp" } }],
  ["Longs", at, { $type: "timestamp", value: iso }],
  same("Maybe", { data: null }),
  same("Maybe", {}),
  same("Dice", 2),
  same("Anything", { data: { a: [null] } }),
  ["Unsigned", BigUint64Array.of(0n, 2n ** 63n), ["0", "9223372036854775808"]],
  [
    "Counters",
    { "by-name": { a: [largest] }, first: largest },
    { "by-name": { a: [largestJson] }, first: largestJson },
  ],
  ["Words", BigInt64Array.of(-1n), ["-1"]],
  ["Words", largest, largestJson],
])("%s %# has its JSON, comes back equal, and fits the document", (name, value, json) => {
  expect(throughJson(codec(name), value)).toStrictEqual(json);
  checkReply(`/All/get${name}`, 200, "application/json", [json]);
});

test("signed and unsigned arrays of the same numbers stay apart", () => {
  const both = [BigInt64Array, BigUint64Array].flatMap((type) => [type.of(), type.of(1n)]);
  const json = both.map((value) => throughJson(codec("Words"), value));
  checkReply("/All/getWords", 200, "application/json", json);
});

test("members that differ only deep inside stay apart", () => {
  const both = [{ at }, { at: iso }].map((value) => throughJson(codec("Stamp"), value));
  checkReply("/All/getStamp", 200, "application/json", both);
});

describe("as people type it", () => {
  test.each([
    [{ big: 12 }, { big: 12n }],
    [{ at: "2026-01-31T13:30:00+01:30" }, { at }],
    [{ at: "2026-01-31 07:00-0500" }, { at }],
    [{ at: "2026-01-31t12:00:00.000999z" }, { at }],
    [{ data: "-_8" }, { data: Uint8Array.of(251, 255) }],
    [{ added: "later" }, { big: 1n }],
  ])("%j", (typed, value) => {
    expect(fromJson(codec("Scalars"), { ...scalars, ...typed })).toMatchObject(value);
  });

  test("an unknown property does not change a union's member", () => {
    const transfer = { amount: 1, iban: "x" };
    expect(fromJson(codec("Payment"), { ...transfer, newer: 1 })).toEqual(transfer);
  });

  test("null is taken for an absent key, and an absent key for null", () => {
    const parcel = fromJson(codec("Parcel"), { state: "lost", "ship-to": null, weight: 1 });
    expect(parcel).toStrictEqual({ state: "lost", weight: 1, note: null });
  });
});

test.each([
  ["Scalars", { ...scalars, big: 2 ** 53 }, "scalars.big: expected a 64-bit integer in a string"],
  ["Scalars", { ...scalars, big: "9223372036854775808" }, "scalars.big: expected a 64-bit"],
  [
    "Scalars",
    { ...scalars, at: "2026-01-31T12:00:00" },
    "scalars.at: expected a time with an offset",
  ],
  ["Scalars", { ...scalars, at: "2026-02-30T12:00:00Z" }, "scalars.at: expected a time"],
  ["Scalars", { ...scalars, data: "a" }, "scalars.data: expected bytes in base64"],
  ["Scalars", { ...scalars, numbers: [1, "2"] }, 'scalars.numbers[1]: expected a number, got "2"'],
  ["Parcel", { state: "in_x2d_transit" }, 'parcel.state: expected "in-transit" or "lost"'],
  ["Shape", { kind: "circle", side: 1 }, "shape.radius: expected a 32-bit integer"],
  ["Shape", { kind: "star" }, 'shape: expected { "kind": "square", … } or { "kind": "circle", … }'],
  ["Payment", { amount: 1, iban: 5 }, "payment.iban: expected a string"],
  ["Tuples", { pair: ["", 0], short: [1], open: ["", "1", true] }, "tuples.open[2]: expected"],
  ["When", 1, 'expected a string or { "$type": "timestamp", "value": … }'],
  ["Unsigned", ["-1"], "unsigned[0]: expected an unsigned 64-bit integer in a string"],
  ["Unsigned", [1, -1], "unsigned[1]: expected an unsigned 64-bit"],
  ["Unsigned", ["18446744073709551616"], "unsigned[0]: expected an unsigned 64-bit"],
  ["Dice", 4, "dice: expected 1, 2 or 3, got 4"],
])("%s %j is refused with its place", (name, json, message) => {
  const refusal = {
    name: "DecodeError",
    path: expect.arrayContaining([name.toLowerCase()]),
    message: expect.stringContaining(message),
  };
  expect(() => fromJson(codec(name), json)).toThrow(expect.objectContaining(refusal));
});

test("the codec's limits hold", () => {
  const chain = (depth) => (depth === 0 ? {} : { next: chain(depth - 1) });
  throughJson(codec("Chain"), chain(900));
  expect(() => fromJson(codec("Chain"), chain(1001))).toThrow("maxDepth");
  expect(() => fromJson(codec("Lists").withLimits({ maxItems: 1 }), [1, 2])).toThrow("maxItems");
  expect(() => toJson(codec("Dice"), 4)).toThrow("dice: expected 1, 2 or 3");
});
