import { expect, test } from "vitest";
import { generateFrom } from "../support/generate.js";
import { load, protocol } from "./load.js";

const decimal = (precision, scale) => ({ logicalType: "decimal", precision, scale });
const fixed = (size) => ({ type: "fixed", name: "F", size });

test.each([
  [{ type: "long", logicalType: "timestamp-millis" }, "timestamp"],
  [{ type: "long", logicalType: "timestamp-micros" }, undefined],
  [{ type: "int", logicalType: "timestamp-millis" }, undefined],
  [{ type: "int", logicalType: "date" }, "date"],
  [{ type: "string", logicalType: "date" }, undefined],
  [{ type: "bytes", ...decimal(4) }, "decimal"],
  [{ type: "bytes", ...decimal(0, 0) }, undefined],
  [{ type: "bytes", ...decimal(2, 3) }, undefined],
  [{ type: "bytes", ...decimal("4", 2) }, undefined],
  [{ type: "bytes", ...decimal(3e9, 0) }, undefined],
  [{ ...fixed(4), ...decimal(9, 2) }, "decimal"],
  [{ ...fixed(4), ...decimal(10, 2) }, undefined],
  [{ ...fixed(16), ...decimal(38, 2) }, "decimal"],
  [{ ...fixed(16), ...decimal(39, 2) }, undefined],
])("%j looks like %s", (schema, view) => {
  const { modules, json } = load({ "t.avsc": schema });
  expect((modules[0].types[0] ?? modules[0].aliases[0].type).view?.as).toBe(view);
  expect(json()).toEqual(schema);
});

const TYPES =
  "record A {} record n.B {} enum E { X } enum G { Y } fixed F(1); error X {} error Y {}";

test.each([
  ["null, int, long, string, bytes, boolean, array<int>, A", "- - - - - - - -"],
  ["int, double, long", "box:int box:double -"],
  ["E, string", "box:E box:string"],
  ["E, G, null", "box:E box:G -"],
  ["bytes, F", "box:bytes box:F"],
  ["decimal(4), F", "- -"],
  ["date, string, double", "box:int box:string -"],
  ["timestamp_ms, int", "- -"],
  ["A, n.B", "property:A property:n.B"],
  ["A, map<int>", "property:A box:map"],
  ["int, float, A", "box:int box:float -"],
  ["int, float, map<int>", "box:int box:float box:map"],
  ["A, X, Y", "- - -"],
])("union { %s } is tagged %s", (branches, tags) => {
  expect(tagsOf(branches)).toBe(tags);
});

test("a long that is a number looks like an int", () => {
  expect(tagsOf("int, long", { long: "number" })).toBe("box:int box:long");
  expect(tagsOf("int, timestamp_ms", { long: "number" })).toBe("- -");
});

test("an encoder finds each branch, and refuses a tag that no branch has", async () => {
  const { load } = await generateFrom({
    "u.avdl": "schema union { A, int, double, X, null }; record A { int n = 0; } error X {}",
    "m.avdl": "schema union { map<string>, int, double };",
  });
  const [{ UCodec, X }, { MCodec }] = [await load("u"), await load("m")];
  const values = [{ n: 1 }, { $type: "int", value: 1 }, { $type: "double", value: 1 }, new X({})];
  expect([...values, undefined].map((value) => UCodec.encode(value)[0])).toEqual([0, 2, 4, 6, 8]);
  expect(() => UCodec.encode({ $type: "float", value: 1 })).toThrow();
  const disguised = { $type: "map", value: { $type: "int", value: "1" } };
  expect(MCodec.decode(MCodec.encode(disguised))).toEqual(disguised);
});

function tagsOf(branches, options) {
  const { types } = protocol(`record U { union { ${branches} } u; } ${TYPES}`, options);
  const tags = types[0].fields[0].type.branches.map(({ tag }) => tag);
  return tags.map((tag) => (tag ? `${tag.style}:${tag.name}` : "-")).join(" ");
}
