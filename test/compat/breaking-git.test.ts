import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import {
  breaking,
  BROKEN,
  CLI,
  git,
  messagesOf,
  NO_DEFAULT,
  OLD,
  repository,
} from "../breaking/projects.js";
import { writeFiles } from "../breaking/support.js";

const urlOf = (path) => pathToFileURL(path).href;

function commit(root, files) {
  git(writeFiles(files, root), "add", ".");
  git(root, "commit", "--message=Next");
}

describe("a shallow submodule whose pointer moved", () => {
  function clone(at, files) {
    const library = repository({ "bank.avdl": OLD });
    const origin = repository(files);
    git(origin, "submodule", "add", urlOf(library), at);
    commit(origin, {});
    commit(library, { "bank.avdl": BROKEN });
    git(origin, "submodule", "update", "--remote");
    commit(origin, {});
    const cwd = writeFiles({});
    git(cwd, "clone", "--recurse-submodules", "--shallow-submodules", urlOf(origin), ".");
    return { cwd, library };
  }

  test("is left alone if no input needs it", async () => {
    const { cwd, library } = clone("vendor", { "idl/bank.avdl": OLD });
    rmSync(library, { recursive: true });
    writeFiles({ "idl/bank.avdl": BROKEN }, cwd);
    expect(await messagesOf("HEAD~", { cwd })).toEqual([NO_DEFAULT]);
  });

  test.each([
    ["idl/shared", "protocol P {}"],
    ["vendor", 'protocol P { import idl "../vendor/bank.avdl"; }'],
  ])("is fetched if the inputs need it, at %s", async (at, text) => {
    const { cwd } = clone(at, { "idl/p.avdl": text });
    expect(await messagesOf("HEAD~", { cwd })).toEqual([NO_DEFAULT]);
  });

  test("is an error if it is needed and cannot be had", async () => {
    const { cwd, library } = clone("idl/shared", { "idl/p.avdl": "protocol P {}" });
    rmSync(library, { recursive: true });
    const error = /^cannot read the submodule ".*shared" as "HEAD~" has it: /;
    expect(await messagesOf("HEAD~", { cwd })).toEqual([expect.stringMatching(error)]);
    git(cwd, "rm", "idl/shared");
    expect(await messagesOf("HEAD~", { cwd })).toEqual([expect.stringMatching(error)]);
  });
});

test("a hook in a linked worktree checks a subfolder and its submodule", () => {
  const main = repository({ "service/idl/p.avdl": "protocol P {}" });
  git(main, "submodule", "add", repository({ "bank.avdl": OLD }), "service/idl/shared");
  commit(main, {});
  const linked = join(writeFiles({}), "linked");
  git(main, "worktree", "add", "-b", "work", linked);
  git(linked, "submodule", "update", "--init");
  const hook = `#!/bin/sh\ncd service && "${process.execPath}" "${CLI}" breaking --against main`;
  chmodSync(
    join(writeFiles({ ".git/hooks/pre-commit": hook }, main), ".git/hooks/pre-commit"),
    0o755,
  );
  writeFiles({ "service/idl/shared/bank.avdl": BROKEN }, linked);
  expect(() => git(linked, "commit", "--allow-empty", "--message=Next")).toThrow(NO_DEFAULT);
});

test("a repository that only GIT_DIR and GIT_WORK_TREE name is found", () => {
  const GIT_DIR = join(repository({ "service/idl/bank.avdl": OLD }), ".git");
  const GIT_WORK_TREE = writeFiles({ "service/idl/bank.avdl": BROKEN });
  const env = { GIT_DIR, GIT_WORK_TREE };
  const { stderr } = breaking(join(GIT_WORK_TREE, "service"), ["--against", "main"], env);
  expect(stderr).toContain(NO_DEFAULT);
});

describe("a partial clone", () => {
  const version = (n) => ({
    ...Object.fromEntries(
      ["a.png", "b.ts", "c.avdl", "package.json"].map((name) => [`other/${name}`, `${name} ${n}`]),
    ),
    "idl/bank.avdl": n === 1 ? OLD : BROKEN,
    "idl/order.avsc": `{"type": "array", "items": "Item", "doc": "${n}"}`,
    "schemas/item.avsc": `{"type": "fixed", "name": "Item", "size": 1, "doc": "${n}"}`,
    "idl/user.ts": `import type { Id } from "#id"; export interface User { id: Id } // ${n}`,
    "lib/id.ts": `export type Id = ${n === 1 ? "string" : "boolean"};`,
    "package.json": `{"version": "${n}.0.0", "imports": {"#id": "./lib/id.ts"}}`,
  });
  function clone(filter) {
    const origin = repository(version(1));
    commit(origin, version(2));
    git(origin, "config", "uploadpack.allowFilter", "true");
    const cwd = writeFiles({});
    git(cwd, "clone", `--filter=${filter}`, urlOf(origin), ".");
    return { cwd, origin };
  }

  test.each(["blob:none", "tree:0"])(
    "with %s downloads only what the inputs need",
    async (filter) => {
      const { cwd, origin } = clone(filter);
      const packs = () => Number(/packs: (\d+)/.exec(git(cwd, "count-objects", "-v"))[1]);
      const packsAtFirst = packs();
      expect(await messagesOf("HEAD~", { cwd, importPaths: ["schemas"] })).toEqual([
        NO_DEFAULT,
        'field "User.id" changed from string to boolean',
      ]);
      const missing = git(cwd, "rev-list", "--objects", "--missing=print", "HEAD~").match(
        /(?<=\?)\w+/g,
      );
      const unrelated = git(origin, "ls-tree", "HEAD~:other").match(/\w{40}/g);
      expect(missing.sort()).toEqual(unrelated.sort());
      // The settings, the inputs, and what they import: a fetch each, and one for the trees.
      expect(packs() - packsAtFirst).toBeLessThanOrEqual(filter === "tree:0" ? 4 : 3);
    },
  );

  test("that cannot reach its remote says so", async () => {
    const { cwd, origin } = clone("blob:none");
    rmSync(origin, { recursive: true });
    expect(await messagesOf("HEAD~", { cwd, inputs: ["idl/bank.avdl"] })).toEqual([
      expect.stringContaining('cannot read "HEAD~", as git failed'),
    ]);
  });
});

test("no link to a file is needed, as Windows refuses those without a privilege", () => {
  const cwd = repository({
    ".gitignore": "*.local.json\n*.mjs",
    "package.json": "{}",
    "settings.local.json": "{}",
    "schemas/bank.avdl": OLD,
    "idl/p.avdl": "protocol P {}",
    "refuse.mjs": `import fs from "node:fs";
      import { syncBuiltinESMExports } from "node:module";
      const { symlinkSync } = fs;
      fs.symlinkSync = (target, path, type) => {
        if (type !== "junction") throw Object.assign(new Error("EPERM"), { code: "EPERM" });
        symlinkSync(target, path, type);
      };
      syncBuiltinESMExports();`,
  });
  symlinkSync("../schemas/bank.avdl", join(cwd, "idl/bank.avdl"));
  commit(cwd, {});
  writeFiles({ "schemas/bank.avdl": BROKEN }, cwd);
  const NODE_OPTIONS = `--import ${urlOf(join(cwd, "refuse.mjs"))}`;
  expect(breaking(cwd, ["--against", "main"], { NODE_OPTIONS }).stderr).toContain(NO_DEFAULT);
});
