/** A user's projects: outside the checkout, and with none of its tools on the PATH. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { afterAll } from "vitest";
import { root } from "../cli/project.js";

export const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** What a user imports: "rpcgen", "rpcgen/codec" and so on. */
export const entries = Object.keys(manifest.exports)
  .filter((path) => !path.endsWith(".json"))
  .map((path) => `rpcgen${path.slice(1)}`);

const isFromNpmRun = (name) =>
  /^npm_(package_|lifecycle_|config_local_prefix)|^NODE_PATH$/.test(name);
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isFromNpmRun(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.endsWith(join("node_modules", ".bin")))
    .join(delimiter),
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_prefer_offline: "true",
};

const scratch = mkdtempSync(join(tmpdir(), "rpcgen-package-"));
const servers = [];

afterAll(() => {
  for (const server of servers) server.kill();
  rmSync(scratch, { recursive: true, force: true });
});

export function folder(files = {}) {
  const cwd = mkdtempSync(join(scratch, "project-"));
  const path = (name) => join(cwd, name);
  function write(name, text) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
  }
  for (const [name, text] of Object.entries(files)) write(name, text);

  /** Gives the standard output, and fails unless the command exits with 0. */
  async function run([command, ...args], moreEnv = {}) {
    const options = { cwd, env: { ...env, ...moreEnv }, timeout: 500_000 };
    const { stdout } = await promisify(execFile)(command, args, options).catch((error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    });
    return stdout;
  }

  /** Starts a server, and gives the port at the end of its first line. */
  async function start([command, ...args], moreEnv = {}) {
    const stdio = ["ignore", "pipe", "inherit"];
    const child = spawn(command, args, { cwd, env: { ...env, ...moreEnv }, stdio, detached: true });
    const exit = once(child, "close");
    // To its whole group, as Ctrl-C does.
    const kill = () => {
      if (child.exitCode === null && !child.signalCode) process.kill(-child.pid, "SIGINT");
    };
    servers.push({ kill });
    for await (const line of createInterface(child.stdout)) {
      child.stdout.resume();
      return { port: Number(line.split(":").at(-1)), stop: () => (kill(), exit) };
    }
    throw new Error(`${command} ended without a word`);
  }

  return { cwd, path, write, run, start, read: (name) => readFileSync(path(name), "utf8") };
}

/** The PATH with a Node that strips types first: this one, or else the one that CI installs. */
export function strippingPath() {
  const node = process.features.typescript ? process.execPath : join(root, ".tmp/node/bin/node");
  if (!existsSync(node)) throw new Error(`Run this on Node 22.18 or later, or put one at ${node}`);
  return dirname(node) + delimiter + env.PATH;
}

export const tool = (name) => join(root, "node_modules/.bin", name);

/** `npm run test:package` has compiled the checkout. */
export async function pack() {
  const { run, path } = folder();
  await run(["npm", "pack", "--ignore-scripts", root]);
  return path(`rpcgen-${manifest.version}.tgz`);
}
