import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "./project.js";

// test/package installs and runs what init writes.
const STARTER = ["greeter-client.ts", "greeter-server.ts", "idl/greeter.ts"];

test("makes a new folder a project of ES modules, and a second run changes nothing", () => {
  const { run, list, read } = project({ "README.md": "", ".gitignore": "" });
  expect(run("init")).toMatchObject({ status: 0, stderr: "" });
  expect(list(".")).toEqual(["README.md", ...STARTER, "package.json", "tsconfig.json"]);
  const texts = list(".").map(read);
  expect(JSON.parse(read("package.json"))).toMatchObject({
    type: "module",
    scripts: { generate: "rpcgen generate" },
    rpcgen: { importExtension: ".ts" },
  });
  expect(read("greeter-server.ts")).toContain('from "./generated/greeter.ts";');
  expect(run("init").stdout).not.toMatch(/wrote|added/);
  expect(list(".").map(read)).toEqual(texts);
});

test("keeps a standing project's files, links, scripts and kind of modules", () => {
  const { run, list, read, path } = project({
    "package.json": { dependencies: { rpcgen: "*" }, scripts: { generate: "prisma generate" } },
    "idl/greeter.ts": "// mine",
  });
  symlinkSync("nowhere.ts", path("greeter-client.ts"));
  const before = read("package.json");
  const { stdout, status } = run("init");
  expect(status).toBe(0);
  expect(stdout).toContain(
    "kept  idl/greeter.ts\nwrote greeter-server.ts\nkept  greeter-client.ts",
  );
  expect(stdout).toContain("\n  npx rpcgen\n");
  expect([read("package.json"), read("idl/greeter.ts")]).toEqual([before, "// mine"]);
  expect(list(".")).toEqual(["greeter-server.ts", "idl/greeter.ts", "package.json"]);
});

test.each([
  ["a standing project", { type: "module" }, { "index.js": "" }],
  ["a new CommonJS project", { type: "commonjs" }, {}],
  ["a new project that chose", { type: "module", rpcgen: { importExtension: ".js" } }, {}],
])("%s keeps its imports' extension, and runs with tsx", (_, manifest, files) => {
  const { run, read } = project({ "package.json": manifest, ...files });
  expect(run("init").stdout).toContain("\n  npx tsx greeter-server.ts\n");
  expect(JSON.parse(read("package.json")).rpcgen).toEqual(manifest.rpcgen);
  expect(read("greeter-server.ts")).toContain('from "./generated/greeter.js";');
});

test("gives pnpm's commands beside its lock file", () => {
  const { run, list } = project({ "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "" });
  const { stdout } = run("init");
  expect(stdout).toContain("\n  pnpm run generate\n");
  expect(stdout).not.toMatch(/\bnp[mx]\b/);
  expect(list(".")).toContain("tsconfig.json");
});

test("follows the project's settings, and the layout of its package.json", () => {
  const manifest = (more) =>
    `\ufeff${JSON.stringify({ dependencies: { rpcgen: "*" }, rpcgen, ...more }, null, "\t")}\n`.replaceAll(
      "\n",
      "\r\n",
    );
  const rpcgen = { inputs: ["*.avsc", "api"], out: 'src/"rpc"', importExtension: "none" };
  const { run, read } = project({ "package.json": manifest(), "index.js": "" });
  expect(run("init").stdout).toContain("wrote api/greeter.ts");
  expect(read("greeter-client.ts")).toContain('from "./src/\\"rpc\\"/greeter";');
  expect(read("package.json")).toBe(manifest({ scripts: { generate: "rpcgen generate" } }));
});

test.each([
  [{ "package.json": "{ oops" }, "this is not valid JSON"],
  [{ "package.json": { scripts: [] } }, "scripts in package.json is not an object"],
  [{ "package.json": { rpcgen: { inputs: ["a.avdl"] } } }, "no input is a folder"],
  [{ idl: "a file" }, "cannot set this folder up"],
])("writes nothing where it cannot work: %j", (files, message) => {
  const { run, list } = project(files);
  expect(run("init")).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  expect(list(".")).toEqual(Object.keys(files));
});
