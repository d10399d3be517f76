import { mkdirSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkAgainst } from "../../src/compiler/compatibility/check.js";
import { generate } from "../../src/compiler/index.js";
import { pinsOf } from "../../src/compiler/compatibility/packages.js";
import { breaking, git, messagesOf, OLD, repository } from "../breaking/projects.js";
import { writeFiles } from "../breaking/support.js";

const IGNORED = { ".gitignore": "node_modules\ndist\ngenerated\n*.gen.*" };
const order = (from) => ({
  "idl/order.ts": `import type { Id } from "${from}"; export interface Order { id: Id }`,
});
const id = (type) => `export type Id = ${type};`;
const CHANGED = 'field "Order.id" changed from string to boolean';
const noVersion = (file, against = "main") =>
  expect.stringMatching(`^cannot compare the types from .*${file}": "${against}" has no version`);

function link(root, name, target) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  symlinkSync(target, join(root, name), "junction");
}

describe("a workspace package's ignored build", () => {
  function workspace(files) {
    const cwd = repository({
      ...IGNORED,
      ...order("@shop/ids"),
      "ids/package.json": '{"types": "dist/index.d.ts"}',
      "ids/src/index.ts": 'export * from "./id.js";',
      "ids/src/id.ts": id("string"),
      "ids/dist/index.d.ts": 'export * from "./id.js";',
      "ids/dist/id.d.ts": id("string"),
      ...files,
    });
    link(cwd, "node_modules/@shop/ids", join(cwd, "ids"));
    return cwd;
  }
  const change = { "ids/src/id.ts": id("boolean"), "ids/dist/id.d.ts": id("boolean") };
  const tsconfig = { "ids/tsconfig.build.json": '{"compilerOptions": {"outDir": "dist"}}' };

  test("is compared with the commit's source, and must not be stale", async () => {
    const cwd = workspace(tsconfig);
    writeFiles({ "ids/src/id.ts": id("boolean") }, cwd);
    utimesSync(join(cwd, "ids/dist/id.d.ts"), 0, 0);
    expect(await messagesOf("main", { cwd })).toEqual([
      expect.stringContaining('id.ts" has changed since its declarations were built'),
    ]);
    expect(await messagesOf("main", { cwd: writeFiles(change, cwd) })).toEqual([CHANGED]);
  });

  test("is an error if its source is unknown, and an old checkout must have its own", async () => {
    const cwd = writeFiles(change, workspace({}));
    expect(await messagesOf("main", { cwd })).toEqual([
      noVersion("index.d.ts"),
      noVersion("id.d.ts"),
    ]);
    git(cwd, "worktree", "add", "--detach", "old");
    expect(await messagesOf("old", { cwd })).toContainEqual(noVersion("id.d.ts", "old"));
    writeFiles({ "old/ids/dist/index.d.ts": id("string") }, cwd);
    link(cwd, "old/node_modules/@shop/ids", join(cwd, "old/ids"));
    expect(await messagesOf("old", { cwd })).toEqual([CHANGED]);
  });
});

test("each file that git does not keep is an error, if a sent type depends on it", async () => {
  const outside = writeFiles({ "linked/index.d.ts": id("string"), "mapped.ts": id("string") });
  const paths = { mapped: [join(outside, "mapped.ts")] };
  const cwd = repository({
    ...IGNORED,
    "tsconfig.json": JSON.stringify({ compilerOptions: { paths } }),
    "lib/id.gen.ts": id("string"),
    "lib/value.gen.ts": 'export const name = "text" as string;',
    "lib/values.ts": 'import { name } from "./value.gen.js"; export const sample = { name };',
    "lib/unused.gen.ts": "export interface Database { open(): void }",
    "node_modules/.orm/index.d.ts": id("string"),
    "idl/order.ts": `import type { Id as A } from "../lib/id.gen.js";
      import type * as linked from "linked";
      import type { sample } from "../lib/values.js";
      import type { Database } from "../lib/unused.gen.js";
      export interface Order {
        a: A; b: linked.Id; c: import("mapped").Id; d: typeof sample;
        e: import("../node_modules/.orm/index.js").Id;
      }
      export function open(database: Database) {}`,
  });
  link(cwd, "node_modules/linked", join(outside, "linked"));
  const messages = await messagesOf("main", { cwd });
  const files = ["id.gen.ts", "linked.index.d.ts", "mapped.ts", "value.gen.ts", ".orm"];
  expect(messages).toEqual(expect.arrayContaining(files.map((file) => noVersion(file))));
  expect(messages).toHaveLength(files.length);
});

test("so is an Avro file that is ignored, or outside the repository", async () => {
  const outside = writeFiles({ "bank.avdl": OLD, "more/q.avdl": "protocol Q {}" });
  const cwd = repository({
    ...IGNORED,
    "idl/p.avdl": 'protocol P { import idl "bank.avdl"; }',
    "idl/r.gen.avdl": "protocol R {}",
  });
  const inputs = ["idl", join(outside, "more")];
  expect(await messagesOf("main", { cwd, inputs, importPaths: [outside] })).toEqual([
    expect.stringContaining('q.avdl" with "main": it is outside the repository'),
    noVersion("r.gen.avdl"),
    noVersion("bank.avdl"),
  ]);
  const { status, stderr } = breaking(cwd, ["--against", "main", "-I", outside]);
  expect(status).toBe(1);
  expect(stderr).toMatch(
    /^idl.r.gen.avdl:1:10: error: cannot compare.*help: keep the file in git/ms,
  );
});

test("rpcgen's own output passes, as its inputs are compared", async () => {
  const cwd = repository({ ...IGNORED, "idl/bank.avdl": OLD });
  await generate({ cwd });
  const text = 'import type { Account } from "../generated/bank.js"; export type All = Account[];';
  git(writeFiles({ "idl/all.ts": text }, cwd), "add", ".");
  git(cwd, "commit", "--message=Second");
  expect(await messagesOf("main", { cwd })).toEqual([]);
});

test("a folder of old inputs warns of a file that both versions import", async () => {
  const text = 'protocol P { import idl "../bank.avdl"; }';
  const cwd = writeFiles({ "bank.avdl": OLD, "v1/p.avdl": text, "v2/p.avdl": text });
  const { findings } = await checkAgainst("v1", { cwd, inputs: ["v2"] });
  expect(findings).toMatchObject([
    { severity: "warning", affects: [], message: expect.stringContaining('from "bank.avdl"') },
  ]);
});

describe("an installed package", () => {
  const project = ([range, version, integrity], isLocked) => ({
    "package.json": JSON.stringify({ dependencies: { bank: range } }),
    "node_modules/bank/package.json": JSON.stringify({ version }),
    ...(isLocked && {
      "package-lock.json": JSON.stringify({
        packages: { "node_modules/bank": { version, integrity } },
      }),
    }),
  });

  // prettier-ignore
  test.each([
    [["^1", "1.0.0"], ["^1.0", "1.0.0"], true, undefined],
    [["^1", "1.0.0"], ["^1", "1.1.0"], true, /^error .*"main" has 1.0.0, and 1.1.0 is installed/],
    [["a/b", "1.0.0", "x"], ["a/b", "1.0.0", "y"], true, /^error .*locks other content/],
    [["1.0.0", "1.0.0"], ["1.0.0", "1.0.0"], false, undefined],
    [["^1", "1.0.0"], ["^2", "2.0.0"], false, /^error .*asks for \^1, and today's project for \^2/],
    [["^1", "1.0.0"], ["^1", "1.0.0"], false, /^warning .*does not lock its version/],
    [["file:b", "1.0.0"], ["file:b", "1.0.0"], true, /^error .*a copy of today's files/],
  ])("%j, then %j; locked: %s", async (before, after, isLocked, expected) => {
    const cwd = repository({
      ...IGNORED,
      ...project(before, isLocked),
      "node_modules/bank/bank.avdl": OLD,
      "idl/p.avdl": 'protocol P { import idl "../node_modules/bank/bank.avdl"; }',
    });
    writeFiles(project(after, isLocked), cwd);
    const { errors, findings } = await checkAgainst("main", { cwd });
    expect([...errors, ...findings].map((it) => `${it.severity} ${it.message}`)).toEqual(
      expected ? [expect.stringMatching(expected)] : [],
    );
  });

  test.each([
    ["yarn.lock", '"@a/b@^1", "@a/b@^1.2":\n  version "1.2.3"\n\n"@a/bc@^2":\n  version "2.0.0"'],
    ["yarn.lock", '"@a/b@npm:^1":\r\n  version: 1.2.3\r\n'],
    ["pnpm-lock.yaml", "packages:\n  '@a/b@1.2.3':\n    x: y\n  '@a/c@2.0.0(@a/b@1.2.3)': {}"],
    ["pnpm-lock.yaml", "packages:\n  /@a/b@1.2.3:\n    x: y"],
    ["bun.lock", '{\n  "packages": {\n    "@a/b": ["@a/b@1.2.3", "", {}],\n  }\n}'],
    ["package-lock.json", '{"dependencies": {"@a/b": {"version": "1.2.3"}}}'],
  ])("has its version read from %s", (name, text) => {
    expect(pinsOf("@a/b", [writeFiles({ [name]: text })]).versions).toEqual(["1.2.3"]);
  });
});
