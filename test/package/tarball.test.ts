import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import avro from "avsc";
import { beforeAll, describe, expect, test } from "vitest";
import { root } from "../cli/project.js";
import { inCorpus } from "../corpus/corpus.js";
import { followInit } from "./starter.js";
import { entries, folder, manifest, pack, tool } from "./user.js";

const peers = Object.keys(manifest.peerDependencies);
const node = [process.execPath, "--disallow-code-generation-from-strings"];
let tarball;

beforeAll(async () => void (tarball = await pack()));

async function installed(files = {}) {
  const project = folder(files);
  // Without a prefix, npm would take any project above an empty folder.
  await project.run(["npm", "install", "--prefix", ".", tarball]);
  return project;
}

function linkPeers({ path }) {
  for (const name of peers) {
    mkdirSync(dirname(path(`node_modules/${name}`)), { recursive: true });
    symlinkSync(join(root, "node_modules", name), path(`node_modules/${name}`));
  }
}

describe.concurrent("the tarball", { timeout: 600_000 }, () => {
  test("run by npx in an empty folder, init gives a working call", async () => {
    const project = folder();
    const npx = ["npx", "--yes", "--cache", folder().cwd, "--package", tarball];
    await followInit(project, await project.run([...npx, "rpcgen", "init"]));
    await project.run([tool("tsc")]);
  });

  test("in a CommonJS project with a server of its own, init gives a working call", async () => {
    const own = {
      "server.ts": "export const mine = true;\n",
      "tsconfig.json": '{ "compilerOptions": { "module": "nodenext", "strict": true } }',
    };
    const project = await installed({ ...own, "package.json": '{"scripts":{"generate":"false"}}' });
    await followInit(project, await project.run(["npx", "rpcgen", "init"]));
    expect(Object.keys(own).map(project.read)).toEqual(Object.values(own));
    await project.run([tool("tsc"), "--skipLibCheck"]);
    const server = await project.start([...node, "greeter-server.js"], { PORT: "0" });
    const greeting = await project.run([...node, "greeter-client.js"], { PORT: `${server.port}` });
    expect(greeting).toContain("Hello, world");
    expect(await server.stop()).toEqual([0, null]);
  });

  test("a gateway and Flume's protocol compile, and serve another process and avsc", async () => {
    const bank = readFileSync(join(root, "idl/bank.ts"), "utf8");
    const project = await installed({ "package.json": '{"type":"module"}', "idl/bank.ts": bank });
    const { run, start, read } = project;
    cpSync(new URL("app", import.meta.url), project.cwd, { recursive: true });
    await run([
      "npx",
      "rpcgen",
      "generate",
      "idl",
      inCorpus("flume/flume.avdl"),
      "--out",
      "generated",
    ]);
    await run([tool("tsc"), "--strict", "server.ts", "client.ts"]);

    const server = await start([...node, "server.js"]);
    expect(await run([...node, "client.js", String(server.port)])).toBe(
      "left 70n\nshort 5n\nhistory 0n\nhistory 1n\nflume OK\n",
    );
    const protocol = JSON.parse(read("generated/AvroSourceProtocol.avpr"));
    const client = avro.Service.forProtocol(protocol).createClient({ buffering: true });
    client.createChannel(connect(server.port, "127.0.0.1"));
    const event = (length) => ({ headers: { length }, body: Buffer.from("abc") });
    expect(await promisify(client.append).call(client, event("3"))).toBe("OK");
    expect(await promisify(client.appendBatch).call(client, [event("3"), event("4")])).toBe(
      "FAILED",
    );
    client.destroyChannels();
    expect(await server.stop()).toEqual([0, null]);
  });

  test("every entry has sound types without its peers, and loads with them", async () => {
    const project = await installed();
    const { run, write } = project;
    const imports = entries.map((entry, index) => `export * as entry${index} from "${entry}";\n`);
    for (const name of ["all.mts", "all.cts"]) write(name, imports.join(""));
    const tsc = [tool("tsc"), "--strict", "--noEmit", "--module", "nodenext"];
    await run([...tsc, "all.mts", "all.cts"]);

    linkPeers(project);
    const script = `for (const entry of ${JSON.stringify(entries)}) {
      const required = require(entry);
      import(entry).then((imported) => {
        const names = Object.keys(imported);
        if (names.length > 0 && names.every((it) => imported[it] === required[it])) console.log(entry);
      });
    }`;
    const loaded = await run([process.execPath, "--input-type=commonjs", "-e", script]);
    expect(loaded.trim().split("\n").sort()).toEqual(entries.toSorted());

    // A loader that cannot require an ES module gets the same names from the CommonJS bundle.
    const runTime = JSON.stringify(entries.filter((it) => !/compiler|vite/.test(it)));
    const names = `${runTime}.map((entry) => Object.keys(require(entry)).sort()).join("\\n")`;
    expect(await run([...node, "--no-experimental-require-module", "-p", names])).toBe(
      await run([...node, "-p", names]),
    );
  });

  test("the runtime loads with none of the package's dependencies", async () => {
    const { run, path } = folder({ "node_modules/rpcgen/.keep": "" });
    await run(["tar", "-xzf", tarball, "--strip-components=1", "-C", path("node_modules/rpcgen")]);
    const load = (entry) => run([...node, "--input-type=module", "-e", `import "${entry}"`]);
    for (const entry of ["rpcgen", "rpcgen/codec", "rpcgen/web"]) await load(entry);
    await expect(load("rpcgen/compiler")).rejects.toThrow("Cannot find package");
    // The others may want an optional peer, and nothing else.
    for (const entry of entries.filter((it) => !/compiler|vite/.test(it))) {
      await load(entry).catch(({ message }) =>
        expect(peers).toContain(/Cannot find package '(.+?)'/.exec(message)?.[1]),
      );
    }
  });

  test("publint has no remarks", async () => {
    expect(await folder().run([tool("publint"), "--strict", tarball])).toContain("All good!");
  });

  test("arethetypeswrong passes, for the run-time entries under every resolution", async () => {
    const attw = (...flags) => folder().run([tool("attw"), tarball, ...flags]);
    const tools = ["compiler", "vite"];
    const report =
      (await attw("--exclude-entrypoints", ...tools)) +
      (await attw("--profile", "esm-only", "--entrypoints", ...tools));
    for (const entry of entries) expect(report).toContain(`"${entry}"`);
  });
});
