/** Input that compiles, but not to what its author may expect. */
import { expect, test } from "vitest";
import { generateFrom } from "../support/generate.js";
import { load, record } from "./load.js";

const withField = (field, options?) =>
  load({ "r.avsc": { ...record("R"), fields: [{ name: "a", ...field }] } }, options);

test.each([
  ["string", null],
  [["null", "int"], "null"],
  ["int", "0"],
  ["boolean", "false"],
  [{ type: "array", items: "int" }, "[]"],
])("in JSON, a default of %j that is %j is dropped with a warning", (type, value) => {
  const { problems, json, modules } = withField({ type, default: value });
  expect(problems).toMatch(/^r.avsc:\d+:\d+: warning: the default of "a" is no valid value/);
  expect(json().fields).toEqual([{ name: "a", type }]);
  expect(modules[0].types[0].fields[0].presence).toBe("required");
});

test.each([
  [{ type: "long", logicalType: "timestamp-milis" }, 'did you mean "timestamp-millis"?'],
  [{ type: "bytes", logicalType: "decimal", precision: "10" }, "as numbers without quotes"],
  [{ type: "fixed", name: "F", size: 1, logicalType: "decimal", precision: 9 }, "size can hold"],
  [{ type: "int", logicalType: "timestamp-micros" }, "put it on the type long"],
  [{ type: "string", logicalType: "varchar" }, "export a conversion"],
])("the logical type in %j is ignored with a warning", (type, help) => {
  const { problems, json } = withField({ type });
  expect(problems).toMatch(/warning: the logical type "[\w-]+" is ignored, so this is a plain/);
  expect(problems).toContain(help);
  expect(json().fields[0].type).toEqual(type);
});

test("a logical type on a field gets a warning, unless its type has it too", () => {
  const logicalType = "date";
  expect(withField({ type: "int", logicalType }).problems).toContain("as it is on the field");
  expect(withField({ type: { type: "int", logicalType }, logicalType }).problems).toBe("");
});

test.each(["timestamp-nanos", "local-timestamp-nanos"])("%s warns under --long number", (name) => {
  const field = { type: { type: "long", logicalType: name } };
  expect(withField(field, { long: "number" }).problems).toMatch(/warning: [^]*use --long bigint/);
  expect(withField(field).problems).toBe("");
});

test("JSDoc names logical types, and an enum's symbols are exported under a name that is free", async () => {
  const { output, load } = await generateFrom({
    "p.avdl": `protocol P {
      enum Suit { HEARTS, CLUBS }
      enum Rank { ACE }
      record RankSymbols {
        /** When. */ union { null, @logicalType("timestamp-micros") long } at;
        array<decimal(9, 2)> prices;
      }
      time_ms find(uuid id);
    }`,
  });
  expect(output["p.ts"]).toMatch(/When\.\n +\* Logical type: `timestamp-micros`\./);
  expect(output["p.ts"]).toContain("/** Logical type: `decimal(9, 2)`. */");
  expect(output["p.ts"]).toMatch(/@param id Logical type: `uuid`\.\n.*@returns .*`time-millis`/);
  expect(output["p.ts"]).toContain("export interface RankSymbols {");
  expect(await load("p")).toMatchObject({
    SuitSymbols: ["HEARTS", "CLUBS"],
    RankSymbols_: ["ACE"],
  });
});
