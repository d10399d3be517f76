import avsc from "avsc";
import { expect, test } from "vitest";
import { Diagnostics } from "../../src/compiler/diagnostics.js";
import { positionOf } from "../../src/compiler/positions.js";
import { loadTypeScript } from "../../src/compiler/typescript/index.js";
import { project } from "../cli/project.js";
import { bytes } from "../codec/bytes.js";
import { compile } from "./compile.js";

const SAMPLES = {
  URL: new URL("https://a.example/b?c=é#d"),
  URLSearchParams: new URLSearchParams("a=1&a=2"),
  ArrayBuffer: Uint8Array.of(1, 2).buffer,
  DataView: new DataView(Uint8Array.of(1, 2, 3).buffer, 1),
  Int8Array: Int8Array.of(-128, 127),
  Uint8ClampedArray: Uint8ClampedArray.of(0, 255),
  Int16Array: Int16Array.of(-32768, 32767),
  Uint16Array: Uint16Array.of(65535),
  Int32Array: Int32Array.of(-(2 ** 31)),
  Uint32Array: Uint32Array.of(2 ** 32 - 1),
  BigInt64Array: BigInt64Array.of(-(2n ** 63n), 1n),
  BigUint64Array: BigUint64Array.of(2n ** 64n - 1n),
  Float32Array: Float32Array.of(9, 1.5, NaN, -0, Infinity).subarray(1),
  Float64Array: Float64Array.of(Math.PI),
};
const names = Object.keys(SAMPLES);

const it = await compile(
  `import type { Float, Int, Long } from "rpcgen";
  ${names.map((name) => `export type Of${name} = ${name};`).join("\n")}
  export type Any = ${names.join(" | ")} | string | number[] | Uint8Array | { a: string };
  export type Floats = Float[];
  export type Ints = Int[];
  export class Refused extends Error { code = 1 }
  export type Result = { ok: true } | { ok: false; error: Error };
  export type Failure = Error | Refused | { note: string };
  export interface Bag { data: Record<string, unknown> }
  export interface Lease { terms: { until: Date | null; count: Long }[] }
  import type { Stamp } from "./stamp.js";
  export type Stamped = Stamp;
  import { defineConversion } from "rpcgen/codec";
  export const headers = defineConversion({
    is: (value: unknown): value is Headers => value instanceof Headers,
    toWire: (value: Headers): [string, string][] => [...value],
    fromWire: (pairs: [string, string][]) => new Headers(pairs),
  });
  export type OfHeaders = Headers;
  export class Coded extends Error {
    private _code = 0;
    get code() { return this._code; }
  }`,
  {
    "stamp.ts": "export interface Stamp { at: Date }",
    "tsconfig.json": '{ "compilerOptions": { "lib": ["es2022"], "types": ["node"] } }',
  },
);
const carry = (name, value) => it.codec(name).decode(it.codec(name).encode(value));
const contents = (value) =>
  value instanceof DataView ? [value.getUint8(0), value.byteLength] : [value, String(value)];

test.each(names)("a %s arrives equal, alone and in a union", (name) => {
  for (const arrived of [carry(`Of${name}`, SAMPLES[name]), carry("Any", SAMPLES[name])]) {
    expect(arrived.constructor.name).toBe(name);
    expect(contents(arrived)).toStrictEqual(contents(SAMPLES[name]));
  }
  it.refuses(`Of${name}`, [1], new RegExp(`expected an? ${name}, got an array`));
});

test("their union keeps the other members, and its schema is valid", () => {
  it.carries("Any", "a", [1], Uint8Array.of(1), { a: "" });
});

test("another built-in type takes a conversion", () => {
  expect(carry("OfHeaders", new Headers({ a: "b" })).get("a")).toBe("b");
});

test("a Float32Array has the schema and the bytes of an array of floats", () => {
  expect(it.schema("OfFloat32Array")).toEqual({ type: "array", items: "float" });
  for (const values of [[], [1.5, -2]]) {
    expect(it.bytes("OfFloat32Array", Float32Array.from(values))).toBe(it.bytes("Floats", values));
  }
  const { decode, resolve } = it.codec("OfFloat32Array");
  expect(decode(bytes("02 00 00 80 3f 01 08 00 00 00 40 00"))).toEqual(Float32Array.of(1, 2));
  expect(resolve(it.schema("Ints")).decode(bytes("02 06 00"))).toEqual(Float32Array.of(3));
  expect(() => decode(bytes("c8 01 00 00"))).toThrow("ends too soon");
});

test("what a built-in type cannot hold is refused", () => {
  const wide = it.codec("Ints").encode([70_000]);
  expect(() => it.codec("OfInt16Array").decode(wide)).toThrow("converted to an Int16Array");
  expect(() => it.codec("OfURL").decode(bytes("02 61"))).toThrow("ofURL: cannot be converted");
});

test("an Error arrives with its name and its message, and nothing else", () => {
  const custom = Object.assign(new Error("b", { cause: 1 }), { name: "Custom", token: "t" });
  for (const error of [new Error("a"), new RangeError("a"), custom]) {
    const arrived = carry("Result", { ok: false, error }).error;
    expect(arrived.constructor).toBe(error.constructor);
    expect([arrived.name, arrived.message]).toEqual([error.name, error.message]);
    expect(arrived.stack).toBe(`${error.name}: ${error.message}`);
    expect([arrived.cause, arrived.token]).toEqual([undefined, undefined]);
  }
});

test("in a union, an error's own class comes before Error", async () => {
  const { Refused } = await it.loadInput("main.ts");
  expect(carry("Failure", new Refused("a"))).toBeInstanceOf(Refused);
  expect(carry("Failure", new Error("a"))).toStrictEqual(new Error("a"));
  it.carries("Failure", { note: "a" });
});

test("an error's getter works on the fields that arrive", async () => {
  const { Coded } = await it.loadInput("main.ts");
  expect(carry("Coded", Object.assign(new Coded(), { _code: 7 })).code).toBe(7);
});

test("in JSON text, a Map or a Set with entries is refused with its path", () => {
  it.refuses("Bag", { data: { a: new Set([1]) } }, "bag.data.a: expected a value that JSON can");
  const data = { a: { z: {}, b: [{}, { c: new Map([[1, 2]]) }] } };
  it.refuses("Bag", { data }, /^bag\.data\.a\.b\[1\]\.c: .* got a Map$/);
  const told = Object.assign(new Set([1]), { toJSON: () => [1] });
  expect(carry("Bag", { data: { a: [new Map(), told] } })).toEqual({ data: { a: [{}, [1]] } });
});

test.each([
  ["until", { until: 1, count: 0 }],
  ["count", { until: null, count: 0 }],
])("a long that `%s` cannot hold fails with its path", (key, last) => {
  const type = avsc.Type.forSchema(it.schema("Lease"));
  const sound = type.toBuffer({ terms: [{ until: 1, count: 1 }, last] });
  const largest = bytes("fe ff ff ff ff ff ff ff ff 01");
  const at = sound.length - (key === "until" ? 3 : 2);
  const input = Buffer.concat([sound.subarray(0, at), largest, sound.subarray(at + 1)]);
  expect(() => it.codec("Lease").decode(input)).toThrow(
    expect.objectContaining({ name: "DecodeError", path: ["lease", "terms", 1, key] }),
  );
});

test("a path has each step once, also through another module's type", () => {
  const largest = bytes("fe ff ff ff ff ff ff ff ff 01");
  expect(() => it.codec("Stamped").decode(largest)).toThrow(/^stamped\.at: /);
});

function problemsOf(source: string) {
  const { path } = project({ "tsconfig.json": "{}", "main.ts": source });
  const diagnostics = new Diagnostics();
  loadTypeScript([path("main.ts")], {}, diagnostics);
  return diagnostics.all;
}

test("the others are refused with what to write, and warnings are at the user's line", () => {
  const problems = problemsOf(`import type { RpcGateway } from "rpcgen";
    const codes = new WeakMap<object, number>();
    export class Hidden extends Error { #code = 1; get code() { return this.#code; } }
    export class Aside extends Error { get code() { return codes.get(this); } }
    export class Price { constructor(text: string) {} add() {} } interface Fault extends Error {}
    export interface G extends RpcGateway {
      /** @throws {Hidden | Aside} */
      f(url: URL, blob: Blob, headers: Headers, body: ReadableStream<string>): Promise<void>;
      g(pattern: RegExp, price: Price, data: Record<string, unknown>): ReadableStream<string>;
      h(more: Record<string, unknown>, controller: AbortController, fault: Fault): void;
    }`);
  const about = (part) => problems.find(({ message }) => message.includes(part));
  expect(about('"url"')).toBeUndefined();
  expect(about("globalThis")).toBeUndefined();
  expect(about('"blob"').help).toMatch(/^write Uint8Array/);
  expect(about('"headers"').help).toMatch(/^write Record<string, string>/);
  expect(about('"body"').help).toMatch(/^write AsyncIterable<T>/);
  expect(about('"result"').help).toBe("write AsyncIterable<T>");
  expect(about('"pattern"').help).toMatch(/conversion/);
  expect(about('"controller"').help).toMatch(/defineConversion.*its data as text/);
  expect(about('"Fault" extends').message).toMatch(/stack trace is sent/);
  expect(about('"price"').help).toContain("Price => new Price(text)");
  expect(about("#code").help).toMatch(/^replace "#code" and its getter with .*"readonly code"/);
  expect(about("Aside.code").help).toMatch(/"readonly code"/);
  const lines = ['"data[]"', '"more[]"'].map((part) => positionOf(about(part).location).line);
  expect(lines).toEqual([9, 10]);
});

test("a default that a built-in type cannot hold is refused", () => {
  const bad = [
    ['"no url"', "URL"],
    ['["no url"]', "URL[]"],
    ['{ "no url": 1 }', "Map<URL, number>"],
    ["[32768]", "Int16Array"],
    ["[-1]", "Uint16Array"],
    ["[4294967296]", "Uint32Array"],
    ["[-1]", "Uint32Array | null"],
  ];
  const fields = bad.map(([text, type], at) => `/** @default ${text} */ f${at}: ${type};`);
  const problems = problemsOf(`export interface A {\n${fields.join("\n")}\n}`);
  expect(problems.map(({ severity, message }) => `${severity}: ${message}`).sort()).toEqual(
    bad.map(([text], at) => `error: the default ${text} does not fit the type of "f${at}"`).sort(),
  );
});

test("a default that it can hold is read for a missing field", async () => {
  const { codec } = await compile(`export interface A {
    /** @default "https://a.example/" */ url: URL;
    /** @default "no url" */ either: URL | string;
    /** @default [-32768] */ shorts: Int16Array;
    /** @default [4294967295] */ words: Uint32Array;
    /** @default [1] */ longs: BigInt64Array;
    /** @default [0.1] */ floats: Float32Array;
    /** @default [1] */ bytes: Int8Array;
  }`);
  const old = codec("A").resolve({ type: "record", name: "A", fields: [] });
  const { url, ...others } = old.decode(new Uint8Array());
  expect(url.href).toBe("https://a.example/");
  expect(others).toStrictEqual({
    either: "no url",
    shorts: Int16Array.of(-32768),
    words: Uint32Array.of(2 ** 32 - 1),
    longs: BigInt64Array.of(1n),
    floats: Float32Array.of(0.1),
    bytes: Int8Array.of(1),
  });
});
