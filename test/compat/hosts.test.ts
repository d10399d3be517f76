/** The built package on the hosts of docs/hosts.md. Needs dist/, and `npm ci` here. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { buildSync } from "esbuild";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { RpcService, withOptions } from "rpcgen";
import { LabProtocol } from "../../generated/testing/lab.js";
import { ROOT } from "../support/generate.js";
import { scratchFolder } from "../support/scratch.js";

const HERE = path.join(ROOT, "test/compat");
const DENO_FLAGS = ["--cached-only", "--node-modules-dir=manual", "--allow-net=127.0.0.1"];
const DENO_NOTICE = /^Deno.serve: request.signal aborts on successful responses.*\n/;
const COMMANDS = {
  node: [process.execPath],
  workerd: [path.join(HERE, "node_modules/.bin/workerd"), "serve", "--control-fd=1"],
  bun: [path.join(HERE, "node_modules/.bin/bun"), "--no-install"],
  deno: [path.join(HERE, "node_modules/.bin/deno"), "run", ...DENO_FLAGS],
};

let options;

beforeAll(() => {
  // Below this folder, so that its packages are found.
  const cwd = scratchFolder(path.join(HERE, ".tmp"), "hosts-");
  cpSync(path.join(HERE, "hosts"), cwd, { recursive: true });
  mkdirSync(path.join(cwd, "node_modules"));
  symlinkSync(ROOT, path.join(cwd, "node_modules/rpcgen"), "junction");
  const manifest = { type: "module", dependencies: { rpcgen: "*" } };
  writeFileSync(path.join(cwd, "package.json"), JSON.stringify(manifest));
  const contents = `
    export { LabProtocol } from "./generated/testing/lab.js";
    export { Rejected } from "./idl/testing/lab.js";`;
  const [stdin, outfile] = [{ contents, resolveDir: ROOT }, path.join(cwd, "lab.js")];
  buildSync({ stdin, outfile, bundle: true, format: "esm", packages: "external" });
  const env = { ...process.env, DENO_DIR: cwd, DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };
  options = { cwd, env, timeout: 50_000 };
});

async function serve(runtime, file) {
  const [command, ...flags] = COMMANDS[runtime];
  const child = spawn(command, [...flags, file], options);
  const closed = once(child, "close");
  const server = { port: 0, log: "" };
  child.stderr.on("data", (text) => (server.log += text));
  onTestFinished(async () => void (child.kill("SIGKILL"), await closed));
  const failed = closed.then(() => Promise.reject(new Error(`${file} ended: ${server.log}`)));
  const [printed] = await Promise.race([once(child.stdout, "data"), failed]);
  server.port = JSON.parse(printed).port ?? Number(printed);
  return server;
}

async function call(runtime, entry, url) {
  const [command, ...flags] = COMMANDS[runtime];
  const args = [...flags, "client.js", entry, url];
  return JSON.parse((await promisify(execFile)(command, args, options)).stdout);
}

async function echoJson(url) {
  const headers = { "content-type": "application/json", authorization: "Bearer secret" };
  const init = { method: "POST", headers, body: '{"text":"1"}' };
  return (await fetch(`${url}/rpc/Lab/echo`, init)).json();
}

test.each([
  ["hono.js", "node", "http", "rpcgen", "node"],
  ["fastify.js", "node", "http", "rpcgen", "node"],
  ["bun.js", "bun", "http", "rpcgen", "node"],
  ["bun.js", "bun", "http", "rpcgen/web", "bun"],
  ["bun-ws.js", "bun", "ws", "rpcgen", "node"],
  ["bun-ws.js", "bun", "ws", "rpcgen/web", "bun"],
  ["deno.js", "deno", "http", "rpcgen", "node"],
  ["deno.js", "deno", "http", "rpcgen/web", "deno"],
  ["deno.js", "deno", "ws", "rpcgen", "node"],
  ["deno.js", "deno", "ws", "rpcgen/web", "deno"],
])("%s on %s serves %s to %s on %s", async (file, runtime, scheme, entry, clientRuntime) => {
  const server = await serve(runtime, file);
  expect(await call(clientRuntime, entry, `${scheme}://127.0.0.1:${server.port}/rpc`)).toEqual({
    asks: ["a, ada", "b, ada", "c, ada"],
    isLargeEqual: true,
    declared: "empty",
    stranger: "UNAUTHENTICATED",
    tell: "noted",
    items: [0, 1, 2],
    streamEnd: "noted",
    cancelled: "noted",
    lines: ["a", "b"],
  });
  if (scheme === "http") expect(await echoJson(`http://127.0.0.1:${server.port}`)).toBe("1, ada");
  expect(server.log.replace(DENO_NOTICE, "")).toBe("");
});

describe("one service for all of workerd's requests", () => {
  const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));

  beforeAll(() => {
    const [entry, outfile] = ["workerd.js", "worker.js"].map((to) => path.join(options.cwd, to));
    buildSync({ entryPoints: [entry], outfile, bundle: true, format: "esm" });
  });

  async function connect(scheme = "http") {
    const { port } = await serve("workerd", "workerd.capnp");
    const rpc = new RpcService({ timeoutMs: 10_000 });
    onTestFinished(() => rpc.close({ graceMs: 0 }));
    return rpc.connect(LabProtocol, `${scheme}://127.0.0.1:${port}`);
  }

  async function count(items, limit = Infinity) {
    let seen = 0;
    for await (const item of items) if (item.length > 0 && ++seen === limit) break;
    return seen;
  }

  test("takes JSON", async () => {
    expect(await echoJson((await connect()).getAddress())).toBe("1");
  });

  test.each(["http", "ws"])("runs calls that waited for a slot, over %s", async (scheme) => {
    const lab = await connect(scheme);
    expect(await times(30, () => lab.echo("3"))).toEqual(Array(30).fill("3"));
  });

  test("finishes a tell after its response", async () => {
    const lab = await connect();
    lab.note("told");
    await expect.poll(() => lab.read("")).toBe("told");
  });

  test("answers calls that another request's timer has expired", async () => {
    const lab = await connect();
    await lab.echo("0");
    const hasty = withOptions(lab, { timeoutMs: 300 });
    const codes = await times(20, () => hasty.echo("60000").catch(({ code }) => code));
    expect(codes).toEqual(Array(20).fill("DEADLINE_EXCEEDED"));
  });

  test("frees a slot at its deadline, though the shared timer's request has ended", async () => {
    const lab = await connect();
    await withOptions(lab, { timeoutMs: 200 })
      .echo("0")
      .catch(() => {});
    const late = withOptions(lab, { timeoutMs: 400 }).echo("60000");
    await expect(late).rejects.toMatchObject({ code: "DEADLINE_EXCEEDED" });
    await expect.poll(() => lab.echo("0"), { timeout: 10_000 }).toBe("0");
  });

  test.each(["http", "ws"])("keeps streams going as others end, over %s", async (scheme) => {
    const lab = await connect(scheme);
    const counts = await times(4, (at) => count(lab.download(3000), at % 2 ? 50 : Infinity));
    expect(counts).toEqual([3000, 50, 3000, 50]);
  });

  test("ends an endless stream's handler when the loop is left", async () => {
    const lab = await connect();
    expect(await count(lab.download(-1), 3)).toBe(3);
    await expect.poll(() => lab.read("")).toBe("stream ended");
  });
});
