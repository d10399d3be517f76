import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkAgainst } from "../../src/compiler/compatibility/check.js";
import { generate } from "../../src/compiler/index.js";
import {
  bank,
  breaking,
  BROKEN,
  git,
  messagesOf,
  NO_DEFAULT,
  OLD,
  repository,
} from "./projects.js";
import { writeFiles } from "./support.js";

describe("the command", () => {
  const cwd = writeFiles({
    "idl/bank.avdl": BROKEN,
    "old/bank.avdl": OLD,
    "more/bank.avdl": bank("", " void close();"),
    "bad/bank.avdl": "protocol {",
  });

  test("says who breaks, where, and the fix", () => {
    expect(breaking(cwd, ["--against", "old"])).toEqual({
      status: 1,
      stdout: "1 breaking change, no warnings\n",
      stderr: [
        `idl/bank.avdl:4:10: error: ${NO_DEFAULT}; this breaks a new client with an old server`,
        "  4 |     long cents;",
        "    |          ^^^^^",
        "  help: add a default\n",
      ].join("\n"),
    });
  });

  test("prints JSON, and passes on warnings", () => {
    const { status, stdout, stderr } = breaking(cwd, ["more", "--against=old", "--format=json"]);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(JSON.parse(stdout)).toEqual({
      breaking: false,
      changes: [
        {
          severity: "warning",
          file: "more/bank.avdl",
          line: 5,
          column: 33,
          message: 'new method "Bank.close" is unknown to an old server',
          affects: ["new-client"],
          help: "upgrade every server before a client calls it",
        },
      ],
    });
  });

  test.each([
    [[], 2, "Missing required argument: against"],
    [["--against", "nowhere"], 2, '--against "nowhere" is no folder, and git failed'],
    [["--against", "bad"], 1, "bad/bank.avdl:1:10: error:"],
  ])("fails for %j", (args, status, text) => {
    expect(breaking(cwd, args)).toEqual({
      status,
      stdout: "",
      stderr: expect.stringContaining(text),
    });
  });
});

describe("a folder", () => {
  test("may be an old checkout, with its own settings", async () => {
    const old = writeFiles({
      "package.json": '{"rpcgen": {"inputs": ["api"]}}',
      "api/bank.avdl": OLD,
      "test/other.avdl": "protocol Other {}",
    });
    const cwd = writeFiles({ "idl/bank.avdl": BROKEN });
    expect(await messagesOf(old, { cwd })).toEqual([NO_DEFAULT]);
    expect(await messagesOf(old, { cwd: old })).toEqual([]);
  });

  test("may be old output, with or without its list of files", async () => {
    const cwd = writeFiles({
      "idl/bank.ts": `import type { RpcGateway } from "rpcgen";
        export interface Account { id: string; kind: 1 | 2 }
        export interface Bank extends RpcGateway { find(id: string): Promise<Account> }`,
    });
    await generate({ cwd });
    expect(await messagesOf("generated", { cwd })).toEqual([]);
    const text = readFileSync(join(cwd, "idl/bank.ts"), "utf8");
    writeFiles({ "idl/bank.ts": text.replace("id: string;", "id: string; cents: bigint;") }, cwd);
    expect(await messagesOf("generated", { cwd })).toEqual([NO_DEFAULT]);
    rmSync(join(cwd, "generated/.rpcgen-files"));
    expect(await messagesOf("generated", { cwd })).toEqual([NO_DEFAULT]);
  });

  test("is never mixed up with the new version", async () => {
    const root = writeFiles({
      "v1/bank.avdl": OLD,
      "v1/other.avdl": "protocol Other {}",
      "v2/bank.avdl": BROKEN,
      "v2/old/bank.avdl": OLD,
      "work/empty/.keep": "",
    });
    const cwd = join(root, "work");
    const one = { cwd, inputs: ["../v2/bank.avdl"] };
    expect(await messagesOf("../v1", one)).toEqual([NO_DEFAULT]);
    expect(await messagesOf("../v1/bank.avdl", one)).toEqual([NO_DEFAULT]);
    expect(await messagesOf("../v2/old", { cwd, inputs: ["../v2"] })).toEqual([NO_DEFAULT]);
    expect(await messagesOf("empty", one)).toEqual([
      'found no old version of the inputs in "empty"',
    ]);
  });
});

describe("a git ref", () => {
  test("is read without a trace in the repository or the temporary folder", () => {
    const root = repository({
      ".gitattributes": "* export-ignore",
      "service/idl/bank.avdl": OLD,
      "service/idl/gone.avdl": "protocol Gone {}",
    });
    git(root, "rm", "service/idl/gone.avdl");
    writeFiles({ "service/idl/bank.avdl": BROKEN }, root);
    const state = () => [git(root, "status", "--short"), readFileSync(join(root, ".git/index"))];
    const before = state();
    const TMPDIR = writeFiles({});
    const { status, stderr } = breaking(join(root, "service"), ["--against", "main"], { TMPDIR });
    expect(status).toBe(1);
    expect(stderr).toContain(`idl/bank.avdl:4:10: error: ${NO_DEFAULT}`);
    expect(stderr).toContain('main:service/idl/gone.avdl:1:10: error: protocol "Gone" was removed');
    expect(state()).toEqual(before);
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  test("is never an option or shell text", async () => {
    const cwd = repository({ "idl/bank.avdl": OLD });
    for (const ref of ["--output=made", "--all", "main; touch made", "$(touch made)", "main:idl"]) {
      await expect(checkAgainst(ref, { cwd })).rejects.toThrow("git knows no such commit");
    }
    expect(existsSync(join(cwd, "made"))).toBe(false);
  });

  test("has its own tsconfig, imports and workspace, and today's packages", async () => {
    const files = (member: string) => ({
      "lib/money.ts": `export interface Money { amount: number; ${member} }`,
      "packages/users/index.d.ts": `export interface User { id: string; ${member} }`,
    });
    const cwd = repository({
      ...files(""),
      ".gitignore": "node_modules",
      "package.json": '{"dependencies": {"geo": "1.0.0"}}',
      "node_modules/geo/package.json": '{"version": "1.0.0"}',
      "tsconfig.json": '{"compilerOptions": {"strict": true, "paths": {"@lib/*": ["./lib/*"]}}}',
      "node_modules/geo/index.d.ts": "export interface Point { x: number }",
      "idl/order.ts": `import type { Money } from "@lib/money";
        import type { User } from "@shop/users";
        import type { Point } from "geo";
        export interface Order { total: Money; by: User; at: Point }`,
    });
    mkdirSync(join(cwd, "node_modules/@shop"));
    symlinkSync(join(cwd, "packages/users"), join(cwd, "node_modules/@shop/users"), "junction");
    writeFiles(files("added: string"), cwd);
    expect(await messagesOf("HEAD", { cwd })).toEqual([
      'new field "Money.added" has no default',
      'new field "User.added" has no default',
    ]);
    expect(existsSync(join(cwd, "node_modules/geo/index.d.ts"))).toBe(true);
  });

  test("has its own version of a submodule", async () => {
    const cwd = repository({ "README.md": "" });
    git(cwd, "submodule", "add", repository({ "bank.avdl": OLD }), "idl");
    git(cwd, "commit", "--message=Second");
    writeFiles({ "idl/bank.avdl": BROKEN }, cwd);
    expect(await messagesOf("main", { cwd })).toEqual([NO_DEFAULT]);
  });

  test("does not pass inputs that git does not keep", async () => {
    const cwd = repository({ ".gitignore": "idl", "idl/bank.avdl": OLD });
    expect(await messagesOf("main", { cwd })).toEqual([
      'found no old version of the inputs in "main"',
    ]);
  });
});
