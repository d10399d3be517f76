/** Each kind of project, as it comes. */
import { cpSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { root } from "../cli/project.js";
import { read, samplesOf } from "../docs/pages.js";
import { followInit } from "./starter.js";
import { folder, manifest, pack, strippingPath, tool } from "./user.js";

const source = (name) => readFileSync(new URL(`kinds/${name}.ts`, import.meta.url), "utf8");
const bank = readFileSync(join(root, "idl/bank.ts"), "utf8");
const CALLED = "70 5 NOT_FOUND";
const installJest = /`npm (install .*ts-jest.*?)`/.exec(read("docs/integrations.md"))[1].split(" ");
let tarball, shared;

beforeAll(async () => {
  tarball = await pack();
  shared = folder({ "package.json": "{}", "idl/bank.ts": bank, "call.ts": source("call") });
  await shared.run(["npm", "install", tarball, "jest@30", "pnpm@12"]);
  await shared.run(["npx", "rpcgen"]);
}, 600_000);

/** A project with a real copy of the installed rpcgen, and what its types need. */
function copyPackage({ path }, below = ".") {
  for (const name of ["rpcgen", "@types/node", "undici-types"]) {
    const to = path(join(below, "node_modules", name));
    cpSync(shared.path(`node_modules/${name}`), to, { recursive: true });
  }
}

const rpcgen = () => [process.execPath, shared.path("node_modules/rpcgen/dist/cli/main.js")];
const tsc = (...args) => [tool("tsc"), "--strict", "--target", "es2022", ...args];

describe.concurrent("a project", { timeout: 600_000 }, () => {
  test.for([
    ["commonjs", ["--module", "commonjs", "--skipLibCheck"]],
    // What `commonjs` means up to TypeScript 5.
    [
      "node10",
      [
        "--module",
        "commonjs",
        "--moduleResolution",
        "node10",
        "--ignoreDeprecations",
        "6.0",
        "--skipLibCheck",
      ],
    ],
    ["node16", ["--module", "node16"]],
  ])("that tsc compiles for %s makes calls", async ([out, flags]) => {
    shared.write(`${out}.ts`, 'export * from "./call.js";\nexport * as web from "rpcgen/web";\n');
    await shared.run(tsc(...flags, "--outDir", out, `${out}.ts`));
    expect(shared.read(`${out}/call.js`)).toContain('require("rpcgen")');
    const script = `require("./${out}/${out}.js").call().then(console.log)`;
    expect(await shared.run([process.execPath, "-e", script])).toBe(`${CALLED}\n`);
  });

  test("makes calls under Jest with no configuration", async () => {
    await shared.run(tsc("--module", "commonjs", "--noCheck", "--outDir", "tested", "call.ts"));
    shared.write(
      "tested/call.test.js",
      `test("calls", async () => expect(await require("./call.js").call()).toBe("${CALLED}"));`,
    );
    for (const env of [{}, { PATH: strippingPath() }]) {
      const report = JSON.parse(await shared.run(["npx", "jest", "--json"], env));
      expect(report).toMatchObject({ success: true, numPassedTests: 1 });
    }
  });

  test.for(["module", "commonjs"])(
    "of type %s runs tests with the manual's ts-jest",
    async (type) => {
      const [{ code }] = samplesOf("docs/integrations.md", ["json"]).filter(({ code }) =>
        code.includes("ts-jest"),
      );
      const settings = { type, ...JSON.parse(code) };
      if (type === "commonjs") [settings.scripts.test, settings.jest.preset] = ["jest", "ts-jest"];
      const compilerOptions = {
        module: "nodenext",
        target: "es2022",
        strict: true,
        isolatedModules: true,
      };
      const project = folder({
        "package.json": JSON.stringify(settings),
        "tsconfig.json": JSON.stringify({ compilerOptions }),
        "idl/bank.ts": bank,
        "call.ts": source("call"),
        "call.test.ts": `import { expect, test } from "@jest/globals";
        import { call } from "./call.js";
        test("calls", async () => expect(await call()).toBe("${CALLED}"));`,
      });
      await project.run(["npm", "install", tarball]);
      await project.run(["npm", ...installJest]);
      await project.run(["npx", "rpcgen"]);
      const report = JSON.parse(await project.run(["npm", "test", "--silent", "--", "--json"]));
      expect(report).toMatchObject({ success: true, numPassedTests: 1 });
    },
  );

  test("with both kinds of module has one copy, in its types and in a bundle", async () => {
    shared.write("mixed/old.cts", 'export { RpcEndpoint, RpcService } from "rpcgen";\n');
    shared.write(
      "mixed/new.mts",
      `import { RpcEndpoint, RpcService } from "rpcgen";
      import * as old from "./old.cjs";
      const same: [typeof RpcEndpoint, typeof RpcService] = [old.RpcEndpoint, old.RpcService];
      console.log(same[0] === RpcEndpoint && same[1] === RpcService);`,
    );
    await shared.run(tsc("--module", "node16", "--skipLibCheck", "mixed/new.mts"));
    const bundle = ["--bundle", "--platform=node", "--format=esm", "--outfile=mixed/all.mjs"];
    await shared.run([tool("esbuild"), "mixed/new.mjs", ...bundle]);
    for (const env of [{}, { PATH: strippingPath() }]) {
      for (const file of ["mixed/new.mjs", "mixed/all.mjs"]) {
        expect(await shared.run(["node", file], env)).toBe("true\n");
      }
    }
  });

  test("from init runs on Node's type stripping, and as the manual's bundle", async () => {
    const project = folder();
    const env = { PATH: strippingPath() };
    await project.run(["npm", "install", "--prefix", ".", tarball]);
    const printed = await project.run(["npx", "rpcgen", "init"], env);
    expect(printed).toContain("Next, run:\n  npm run generate\n  node greeter-server.ts\n");
    await followInit(project, printed, env);

    const manual = read("docs/integrations.md");
    await project.run([tool("esbuild"), .../^RUN npx esbuild (.+)/m.exec(manual)[1].split(" ")]);
    const image = folder({ "server.mjs": project.read("server.mjs") });
    const server = await image.start([process.execPath, "server.mjs"], { PORT: "0" });
    const client = ["node", "greeter-client.ts"];
    expect(await project.run(client, { ...env, PORT: `${server.port}` })).toContain("Hello, world");
    expect(await server.stop()).toEqual([0, null]);
  });

  test("from init works with pnpm", async () => {
    const project = folder({ "package.json": "{}" });
    const PATH = [shared.path("node_modules/.bin/pnpm"), process.execPath].map(dirname);
    const env = {
      PATH: [...PATH, "/usr/bin", "/bin"].join(delimiter),
      pnpm_config_store_dir: folder().cwd,
    };
    await project.run(["pnpm", "add", tarball], env);
    const printed = await project.run(["pnpm", "exec", "rpcgen", "init"], env);
    expect(printed).not.toMatch(/\bnp[mx]\b/);
    await followInit(project, printed, env);
    await project.run([tool("tsc")]);
  });

  test("works with the stubs and errors of a second installed copy", async () => {
    const project = folder({
      "package.json": '{"type":"module"}',
      "main.ts": source("two-copies"),
      "idl/gauge.avdl": "protocol Gauge { string read(); }",
      "contracts/package.json": '{"type":"module"}',
      "contracts/index.ts": source("contracts"),
      "contracts/idl/bank.ts": bank,
      "contracts/idl/gauge.avdl": "protocol Gauge { string read(double scale = NaN); }",
    });
    for (const below of [".", "contracts"]) copyPackage(project, below);
    // TypeScript takes two copies of one version for the same.
    const other = JSON.stringify({ ...manifest, version: `${manifest.version}-other` });
    project.write("contracts/node_modules/rpcgen/package.json", other);
    await project.run(rpcgen());
    await project.run([...rpcgen(), "contracts/idl", "--out", "contracts/generated"]);
    await project.run(tsc("--module", "nodenext", "--skipLibCheck", "main.ts"));
    expect(JSON.parse(await project.run([process.execPath, "main.js"]))).toEqual({
      isOneCopy: false,
      views: ["view", "view"],
      items: ["a"],
      deliberate: ["PERMISSION_DENIED", "not yours", true, true],
      subclass: ["NOT_FOUND", "no account subclass", true, true],
      subclassTest: [
        [true, true],
        [true, false],
      ],
      declared: true,
      limit: ["RESOURCE_EXHAUSTED", "LimitError", true],
      oldCaller: "number NaN",
    });
  });
});
