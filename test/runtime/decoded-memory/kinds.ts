/** A gateway with a method for each kind of value, and lists of those values. */

const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const fields = (count: number, declaration: string) =>
  range(count)
    .map((index) => `f${index}${declaration};`)
    .join(" ");
const objectOf = (count: number, value: unknown, key = (index: number) => `f${index}`) =>
  Object.fromEntries(range(count).map((index) => [key(index), value]));

const row = (n: number) => ({ id: n, name: `customer number ${n}`, state: "paid", price: n + 0.5 });
const [nulls, wide, text] = [objectOf(100, null), objectOf(1000, null), "x".repeat(200)];

/** The type of an item, the item at an index, and how many make a list that can be measured. */
type Kinds = Record<string, [type: string, make: (n: number) => unknown, count?: number]>;

export const KINDS: Kinds = {
  ints: ["Int", (n) => n, 100_000],
  doubles: ["number", (n) => n + 0.5, 100_000],
  boxedDoubles: ["number | null", (n) => (n % 100 ? n + 0.5 : null)],
  bigints: ["bigint", (n) => BigInt(n + 1)],
  dates: ["Date", (n) => new Date(1.7e12 + n)],
  emptyBytes: ["Uint8Array", () => new Uint8Array(0)],
  shortBytes: ["Uint8Array", () => new Uint8Array(60)],
  longBytes: ["Uint8Array", () => new Uint8Array(200)],
  letters: ["string", () => "a", 100_000],
  shortStrings: ["string", () => "ab"],
  longStrings: ["string", () => text],
  latinStrings: ["string", () => "é".repeat(100)],
  twoByteStrings: ["string", () => `${text}€`],
  emptyRecords: ["Empty", () => ({})],
  rows: ["Row", row],
  nestedRecords: ["{ a: { b: { c: { d: Int } } } }", () => ({ a: { b: { c: { d: 1 } } } })],
  nullFields: ["Nulls", () => nulls, 2000],
  wideRecords: ["Wide", () => wide, 200],
  absentFields: ["Optional", () => ({})],
  presentFields: ["Optional", () => objectOf(20, 1)],
  tuples: ["[Int, string, number]", (n) => [n, "", n + 0.5]],
  points: ["[number, number]", (n) => [n + 0.5, 0.5]],
  emptyArrays: ["string[]", () => []],
  nestedArrays: ["Int[][]", () => [[], [1]]],
  trees: ["Tree", () => ({ kids: [{ kids: [] }] })],
  emptyObjects: ["Record<string, Int>", () => ({})],
  sameKeys: ["Record<string, Int>", () => ({ one: 1, two: 2, three: 3, größe: 4, five: 5 })],
  newKeys: ["Record<string, Int>", (n) => ({ [`a${n}`]: 1, [`b${n}`]: 2 })],
  manyKeys: ["Record<string, Int>", () => objectOf(30, 1), 2000],
  dictionary: ["Record<string, Int>", () => objectOf(30_000, 1), 1],
  holes: ["Record<string, Int>", () => ({ 1000: 1 }), 500],
  denseKeys: ["Record<string, Int>", () => objectOf(100_000, 1, String), 1],
  spacedKeys: ["Record<string, Int>", () => objectOf(20_000, 1, (n) => `${n * 12}`), 1],
  sparseKeys: ["Record<string, Int>", () => objectOf(20_000, 1, (n) => `${n * 5000}`), 1],
  emptySets: ["Set<Int>", () => new Set()],
  largeSet: ["Set<Int>", () => new Set(range(40_000)), 1],
  emptyMaps: ["Map<string, Int>", () => new Map()],
  largeMap: ["Map<string, Int>", () => new Map(range(20_000).map((n) => [`${n}`, n])), 1],
  pairs: ["Map<Int, number>", () => new Map(range(20_000).map((n) => [n, n + 0.5])), 1],
  errors: ["Refused", () => Object.assign(new Error("no"), { reason: "late" }), 5000],
  jsonEmpties: ["unknown", () => range(20_000).map(() => ({})), 1],
  jsonArrays: ["unknown", () => range(20_000).map(() => [[], [1]]), 1],
  jsonNumbers: ["unknown", () => range(100_000).map((n) => n + 0.5), 1],
  jsonRows: ["unknown", row],
  jsonNewKeys: ["unknown", () => range(20_000).map((n) => ({ [`k${n}`]: 1 })), 1],
  jsonHoles: ["unknown", () => range(20_000).map(() => ({ 1000: 1 })), 1],
  jsonDictionary: ["unknown", () => objectOf(30_000, 1), 1],
};

export const AVRO_KINDS: Kinds = {
  hashes: ["Hash", () => new Uint8Array(16)],
  days: ["date", () => "2026-01-31", 30_000],
  decimals: ["decimal(9, 2)", () => "123.45", 30_000],
  avroErrors: ["Failed", () => ({ message: "no" }), 5000],
  tagged: ["union { int, double }", (n) => ({ $type: "double", value: n + 0.5 })],
  grown: ["Item", (id) => ({ id }), 2000],
};

export function listOf(kind: string, count?: number): unknown[] {
  const [, make, usual = 10_000] = KINDS[kind] ?? AVRO_KINDS[kind]!;
  return range(count ?? usual).map(make);
}

const logical = (addedFields: number) => `protocol Logical {
  fixed Hash(16);
  error Failed { string message; }
  record Item { int id; ${range(addedFields)
    .map((n) => `map<int> f${n} = {};`)
    .join(" ")} }
  ${Object.entries(AVRO_KINDS)
    .map(([name, [type]]) => `int ${name}(array<${type}> items);`)
    .join("\n")}
}`;

export const OLDER_FILES = { "logical.avdl": logical(0) };

const methods = Object.entries(KINDS).map(
  ([name, [type]]) => `${name}(items: (${type})[]): Promise<Int>;`,
);

export const FILES = {
  "logical.avdl": logical(20),
  "kinds.ts": `
    import type { Int, RpcGateway } from "rpcgen";
    export class Refused extends Error { reason = ""; }
    interface Empty {}
    interface Row { id: Int; name: string; state: string; price: number }
    interface Nulls { ${fields(100, ": null")} }
    interface Wide { ${fields(1000, ": null")} }
    interface Optional { ${fields(20, "?: Int")} }
    interface Tree { kids: Tree[] }
    export interface Kinds extends RpcGateway { ${methods.join("\n")} }`,
};
