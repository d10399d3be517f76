import { expect, test } from "vitest";
import { changesBetween } from "./support.js";

const inProtocol = (before: string, after: string) =>
  changesBetween("p.avdl", `protocol P { ${before} }`, `protocol P { ${after} }`);
const summaries = (findings) => findings.map(({ summary }) => summary);

test.each([
  ["record R { int a; } R m(R r);", "/** Doc. */ record R { int a; string? b = null; } R m(R r);"],
  ["record R { int a; int b = 1; R? c; } R m();", "record R { R? c; int a; } R m();"],
  ["void m(int a, string b);", "void m(string b, int a);"],
  ["enum E { A, B } union { int, E } m();", "enum E { B, A } union { E, int } m();"],
  [
    '@namespace("a") @aliases(["b.R"]) record R {} a.R m();',
    '@namespace("b") @aliases(["a.R"]) record R {} b.R m();',
  ],
  ["record R { int a; } void m(R r);", "record R { int a; } record Added { int b; } void m(R r);"],
  ["record S {} record R { S? s = null; } R m();", "record R {} R m();"],
  ['record R { int @aliases(["b"]) a; } R m();', 'record R { int @aliases(["a"]) b; } R m();'],
])("%s to %s changes nothing for anyone", async (before, after) => {
  expect(summaries(await inProtocol(before, after))).toEqual([]);
});

// prettier-ignore
test.each([
  ["void m(); void n();", "void m();", ['error old-client: method "P.n" was removed']],
  ["void m();", "void m(); void n();", ['warning new-client: new method "P.n" is unknown to an old server']],
  ["int m(int a);", "int n(int a);", ['error new-client old-client: method "P.m" was removed, or renamed to "n"']],
  ["void m();", "void m() oneway;", ['error new-client old-client: method "P.m" changed from an ask to a one-way tell']],
  ["@idempotent(true) void m();", "void m();", ['warning old-client: method "P.m" is no longer idempotent, but old clients still retry it']],
  ["void m();", "void m(int a = 1);", ['warning new-client: new parameter "a" of "P.m" is ignored by an old server']],
  ["void m();", "void m(int a);", [
    'error old-client: new parameter "a" of "P.m" has no default',
    'warning new-client: new parameter "a" of "P.m" is ignored by an old server',
  ]],
  ["void m(int a);", "void m();", [
    'warning old-client: removed parameter "a" of "P.m" is ignored by a new server',
    'error new-client: parameter "a" of "P.m" was removed, and had no default',
  ]],
  ["void m(int a);", "void m(int b);", ['error new-client old-client: parameter "a" of "P.m" was removed, or renamed to "b"']],
  ["void m(int a);", 'void m(int @aliases(["a"]) b);', ['error new-client: parameter "a" of "P.m" was renamed to "b"']],
  ["void m(int a);", "void m(long a);", ['error new-client: parameter "a" of "P.m" changed from int to long']],
  ["int m();", "long m();", ['error old-client: the result of "P.m" changed from int to long']],
  ["string m();", "string? m();", ['error old-client: the result of "P.m" changed from string to null | string']],
  ["string m();", "bytes m();", ['error old-client: the result of "P.m" changed from string to bytes: bytes that are not UTF-8 fail']],
  ["int? m();", "union { null, int, string } m();", ['error old-client: the result of "P.m" can now hold string']],
  ["record R {} void m(R r);", "record R { int a; } void m(R r);", ['error old-client: new field "R.a" has no default']],
  ["record R {} R m(); R n();", "record R { int a; } R m(); R n();", ['error new-client: new field "R.a" has no default']],
  ["record R { int a; } map<R> m(R r);", "record R {} map<R> m(R r);", ['error new-client old-client: field "R.a" was removed, and had no default']],
  ["record R { int a = 0; } R m();", "record R { int b = 0; } R m();", [
    'warning new-client old-client: field "R.a" was removed, or renamed to "b", so a default replaces its value',
  ]],
  ["record R { int a; } R? m();", "record S { int a; } S? m();", ['error new-client old-client: type "R" was renamed to "S"']],
  ["record R {} void m(R r);", '@aliases(["R"]) record S {} void m(S r);', ['error new-client: type "R" was renamed to "S"']],
  ["enum E { A } E m();", "enum E { A, B } E m();", ['error old-client: enum "E" has the new symbol B']],
  ["enum E { A, B } void m(E e);", "enum E { A } void m(E e);", ['error old-client: enum "E" has lost the symbol B']],
  ["enum E { A } = A; E m();", "enum E { A, B } = A; E m();", ['warning old-client: enum "E" has the new symbol B, which is read as A']],
  ["void m();", "error X {} void m() throws X;", ['error old-client: method "P.m" has the new error "X"']],
  ["error X {} void m() throws X;", "void m();", ['error new-client: method "P.m" no longer declares the error "X"']],
  ["error X {} void m() throws X;", "error X { int a; } void m() throws X;", ['error new-client: new field "X.a" has no default']],
  ["error X {} void m() throws X;", "error Y {} void m() throws Y;", ['error new-client old-client: type "X" was renamed to "Y"']],
  ["decimal(6,2) m();", "decimal(8,4) m();", [
    'error old-client: the result of "P.m" changed from decimal(6,2) to decimal(8,4): a value that does not convert exactly fails',
    'warning new-client: the result of "P.m" changed from decimal(6,2) to decimal(8,4): rpcgen converts its values, but other Avro libraries misread them',
  ]],
  ["record R { int a; }", "record R { long a; int b; }", [
    'error new-data: field "R.a" changed from int to long',
    'error old-data: new field "R.b" has no default',
  ]],
  ["record Part {} record R { Part p; R? next; }", "", ['error old-data: type "R" was removed']],
  ["record R { int a; }", "record S { int a; }", ['error new-data old-data: type "R" was renamed to "S"']],
])("%s to %s", async (before, after, expected) => {
  expect(summaries(await inProtocol(before, after))).toEqual(expected);
});

test("a protocol is followed through a new name, or reported as removed", async () => {
  const before = "protocol P { int m(); }";
  expect(summaries(await changesBetween("p.avdl", before, "protocol Q { long m(); }"))).toEqual([
    expect.stringContaining('warning new-client old-client: protocol "P" was renamed to "Q"'),
    'error old-client: the result of "Q.m" changed from int to long',
  ]);
  expect(summaries(await changesBetween("p.avdl", before, "protocol Q { int n(); }"))).toEqual([
    'error old-client: protocol "P" was removed',
  ]);
});

test("a schema without a name is compared by its file", async () => {
  const findings = await changesBetween("user-id.avsc", '["int"]', '["int", "string"]');
  expect(summaries(findings)).toEqual(['error new-data: type "UserId" can now hold string']);
});

test("a change at the end of a long chain of types is found", async () => {
  const links = Array.from({ length: 5000 }, (_, n) => `record L${n} { L${n + 1} next; }`).join(
    "\n",
  );
  const findings = await inProtocol(
    `${links} record L5000 {} L0 m();`,
    `${links} record L5000 { int a; } L0 m();`,
  );
  expect(findings).toMatchObject([{ line: 5000, message: 'new field "L5000.a" has no default' }]);
});
