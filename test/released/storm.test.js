import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { ROOT, run } from "./releases.js";

const STORM = ["--import", "tsx", "examples/storm/main.ts"];
const SOON = { timeout: 60_000, interval: 50 };

/** It ends with its directory, or after three minutes, should the test leave it behind. */
const TOPOLOGY = `
  import { existsSync } from "node:fs";
  import { setInterval } from "node:timers/promises";
  export default async ({ settings, report, signal }) => {
    report("says " + settings.word);
    const end = Date.now() + 180_000;
    for await (const _ of setInterval(100, 0, { signal })) {
      if (!existsSync(settings.folder) || Date.now() > end) process.exit();
    }
  };`;

const storm = (checkout, ...args) => run(checkout, process.execPath, ...STORM, ...args);

function daemon(checkout, ...args) {
  const child = spawn(process.execPath, [...STORM, ...args, "--beat-ms=200"], { cwd: checkout });
  const exited = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const kill = () => (child.kill("SIGKILL"), exited);
  onTestFinished(kill);
  const says = (pattern) =>
    vi.waitFor(() => (expect(output).toMatch(pattern), pattern.exec(output)[1]), SOON);
  return { kill, says };
}

async function startCluster(checkout, dir) {
  const nimbus = daemon(checkout, "nimbus", "--dir", dir, "--port=0");
  const address = await nimbus.says(/listening on (\S+)\n/);
  await nimbus.says(/leading with/);
  const supervisor = daemon(checkout, "supervisor", "--dir", dir, "--nimbus", address);
  const command = (...args) => storm(checkout, ...args, "--nimbus", address);
  /** The listing, once it shows a worker at work that is not this one. */
  const atWork = (formerPid) =>
    vi.waitFor(async () => {
      const listing = await command("list");
      expect(listing).toContain("says hello");
      const [, id, supervisor, pid] = /\((\S+)\).*\/(\w+) +pid (\d+)/s.exec(listing);
      expect(pid).not.toBe(formerPid);
      return { id, supervisor, pid };
    }, SOON);
  return { command, atWork, crash: () => Promise.all([nimbus.kill(), supervisor.kill()]) };
}

test.for(inject("releases"))(
  "today's Storm takes over the directory and the worker of $commit",
  { timeout: 240_000 },
  async ({ checkout }) => {
    const folder = mkdtempSync(join(tmpdir(), "rpcgen-released-"));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
    const [dir, bundle] = [join(folder, "local"), join(folder, "bundle")];
    for (const path of [dir, bundle]) mkdirSync(path);
    writeFileSync(join(bundle, "main.mjs"), TOPOLOGY);
    const stored = () =>
      globSync("nimbus/stormdist/*/*", { cwd: dir, absolute: true })
        .sort()
        .map((file) => readFileSync(file));

    const old = await startCluster(checkout, dir);
    await old.command("submit", "words", bundle, "-c", "word=hello", "-c", `folder=${folder}`);
    const before = await old.atWork();
    await old.crash();
    const files = stored();
    expect(files).toHaveLength(3);

    const inspected = await storm(ROOT, "inspect", dir);
    for (const part of ["name: 'words'", "word: 'hello'", `supervisorId: '${before.supervisor}`]) {
      expect(inspected).toContain(part);
    }

    const today = await startCluster(ROOT, dir);
    expect(await today.atWork()).toEqual(before);
    // Its successor starts from the files that the release downloaded.
    process.kill(Number(before.pid), "SIGKILL");
    expect(await today.atWork(before.pid)).toEqual({ ...before, pid: expect.any(String) });
    expect(stored()).toEqual(files);

    await today.command("kill", "words");
    await expect.poll(() => globSync("{workers,*/stormdist}/**", { cwd: dir }), SOON).toEqual([]);
  },
);
