import avsc from "avsc";
import { expect, test } from "vitest";
import { checkAgainst } from "../../src/compiler/compatibility/check.js";
import { generate } from "../../src/compiler/index.js";
import { changesBetween, writeFiles } from "./support.js";

const record = (name, more = {}) => ({ type: "record", name, fields: [], ...more });
const enumOf = (name) => ({ type: "enum", name, symbols: ["A"] });
const fixed = (name) => ({ type: "fixed", name, size: 1 });
const errors = (...names) => ({
  types: names.map((name) => record(name, { type: "error" })),
  messages: { m: { request: [], response: "null", errors: names } },
});
const returning = (response) => ({ messages: { m: { request: [], response } } });

async function summaries(before, after) {
  const [old, current] = [before, after].map((it) => JSON.stringify({ protocol: "P", ...it }));
  return (await changesBetween("p.avpr", old, current)).map(({ summary }) => summary);
}

const [created, paid, other] = ["orders.Created", "orders.Paid", "users.Created"].map((name) =>
  record(name),
);
const MISREAD =
  'the result of "P.m" can hold record users.Created, which is read as orders.Created';

test.each([
  [[created, paid], [created, paid, other], "old-client"],
  [[other, created, paid], [created, paid], "new-client"],
  [created, [created, other], "old-client"],
])("a branch that is read as its namesake is a warning: %#", async (before, after, party) => {
  expect(await summaries(returning(before), returning(after))).toEqual([
    `warning ${party}: ${MISREAD}`,
  ]);
});

test("so is a declared error", async () => {
  expect(await summaries(errors("a.Gone"), errors("a.Gone", "b.Gone"))).toEqual([
    'warning old-client: an error of "P.m" can hold record b.Gone, which is read as a.Gone',
  ]);
});

// prettier-ignore
test.each([
  [record("a.T"), record("b.T"), "new-client old-client", "avsc refuses"],
  [record("a.T"), record("b.T", { aliases: ["a.T"] }), "old-client", "avsc refuses"],
  [["null", record("a.T")], [record("b.T"), "null"], "new-client old-client", "avsc refuses"],
  [["null", enumOf("a.T")], ["null", enumOf("b.T")], "new-client old-client", "avsc refuses"],
  [["null", enumOf("a.T")], [enumOf("b.T"), "null"], "new-client old-client", "avsc and Java refuse"],
  [["null", fixed("a.T")], [fixed("b.T"), "null"], "new-client old-client", "avsc and Java refuse"],
])("a new namespace names the readers that refuse it: %#", async (before, after, parties, who) => {
  expect(await summaries(returning(before), returning(after))).toEqual([
    `warning ${parties}: type "a.T" moved to "b.T", which rpcgen reads but ${who}`,
  ]);
  const resolve = (writer, reader) => () =>
    avsc.Type.forSchema(reader).createResolver(avsc.Type.forSchema(writer));
  expect(resolve(after, before)).toThrow();
  if (parties.includes("new-client")) expect(resolve(before, after)).toThrow();
  else expect(resolve(before, after)).not.toThrow();
});

test.each([
  [
    "r.avsc",
    "R",
    ".R",
    (at, alias) => JSON.stringify(record("R", { namespace: at, aliases: alias })),
  ],
  [
    "r.ts",
    "a.R",
    "a.R",
    (at, alias) =>
      `/**\n@namespace ${at}${alias.map((it) => `\n@alias ${it}`)}\n*/\nexport interface R { a: string }`,
  ],
])(
  "the aliases that are advised for a new namespace pass, in %s",
  async (name, old, alias, text) => {
    const at = old.slice(0, -2);
    const [moved] = await changesBetween(name, text(at, []), text("b", []));
    expect(moved.summary).toContain(`warning new-data old-data: type "${old}" moved to "b.R"`);
    expect(moved.help).toMatch(new RegExp(`${alias}.*for new readers.*"b.R"`));
    expect(await changesBetween(name, text(at, ["b.R"]), text("b", [alias]))).toEqual([]);
  },
);

test("the namespace that a gateway lends to its types in old output is no change", async () => {
  const cwd = writeFiles({
    "idl/bank.ts": `import type { RpcGateway } from "rpcgen";
      export interface Account { owner: { name: string } }
      /** @namespace bank */
      export interface Bank extends RpcGateway { find(): Promise<Account> }`,
  });
  await generate({ cwd });
  expect(await checkAgainst("generated", { cwd })).toEqual({ errors: [], findings: [] });
});

test("a second file that defines a name in another way is a warning, once", async () => {
  const first = "protocol P { record R { int a; } void m(); }";
  const second = "protocol P { record R { string a; } void m(int a); }";
  const cwd = writeFiles({
    "one/first.avdl": first,
    "copy/first.avdl": first,
    "copy/second.avdl": first,
    "two/first.avdl": first,
    "two/second.avdl": second,
    "later/first.avdl": first,
    "later/second.avdl": second,
  });
  const check = async (old, input) => (await checkAgainst(old, { cwd, inputs: [input] })).findings;
  const warning = (subject, affects) => ({
    severity: "warning",
    message: expect.stringMatching(`^${subject} is defined differently in .*first.avdl`),
    location: { file: { text: second } },
    affects,
  });
  expect(await check("one", "two")).toMatchObject([
    warning('protocol "P"', ["old-client", "new-client"]),
    warning('type "R"', ["old-data", "new-data"]),
  ]);
  expect(await check("one", "copy")).toEqual([]);
  expect(await check("two", "later")).toEqual([]);
});
