import { expect, test } from "vitest";
import { compile, generate } from "./compile.js";

const HEAD = `import type { Int, Long } from "rpcgen";
  enum Color { Red = "red", DarkBlue = "dark-blue" }`;
const sourceOf = (cases) =>
  `${HEAD}\n${cases.map(([text, type], at) => `export interface A${at} { /** @default ${text} */ a: ${type} }`).join("\n")}`;

const FITTING = [
  ["-3", "Int", -3],
  ["3n", "Long", 3],
  ["9007199254740993n", "bigint", 9007199254740993n],
  ["2", "1n | 2n", 2n],
  ["2", "1 | 2", 2],
  ['"2026-01-31"', "Date", new Date("2026-01-31")],
  ['"1970-01-01"', "Date", new Date(0)],
  ['"1970-01-01T02:00+02:00"', "Date", new Date(0)],
  ["null", "string | null", null],
  ["undefined", "string | undefined", undefined],
  ['"a"', "number | string | null", "a"],
  ["Color.DarkBlue", "Color", "dark-blue"],
  ["[1, 255]", "Uint8Array", Uint8Array.of(1, 255)],
  ['[1, "a"]', "[number, string]", [1, "a"]],
  ["{ b: [true] }", "{ b: boolean[] }", { b: [true] }],
  ["{ b: 1 }", "Map<string, number>", new Map([["b", 1]])],
  ["{ b: [1] }", "unknown", { b: [1] }],
];
const { codec } = await compile(sourceOf(FITTING));

test.each(FITTING.map((one, at) => [...one, `A${at}`]))(
  "@default %s of %s is read for a missing field",
  (_text, _type, value, name) => {
    const old = codec(name).resolve({ type: "record", name, fields: [] });
    expect(old.decode(new Uint8Array()).a).toStrictEqual(value);
  },
);

test("a literal of another type is an error", async () => {
  const cases = [
    ["1.5", "Int"],
    ["9007199254740993n", "Long"],
    ["3", "1 | 2"],
    ['"2026-01-31T12:00"', "Date"],
    ['"01-02-2026"', "Date"],
    ['"2026-02-31"', "Date"],
    ['"2026-13-01T00:00Z"', "Date"],
    ["null", "string | undefined"],
    ["[256]", "Uint8Array"],
    ["{ c: 1 }", "{ b?: number }"],
  ];
  const { message } = await generate({ "main.ts": sourceOf(cases) }).catch((error) => error);
  expect(message.split("\n").sort()).toEqual(
    cases.map(([text]) => `the default ${text} does not fit the type of "a"`).sort(),
  );
});
