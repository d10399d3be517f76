/** Restarts processes that run the first sample of docs/http.md, under traffic. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../cli/project.js";
import { service } from "../support/services.js";
import { generateFrom } from "../support/generate.js";

const GREETER = `protocol Greeter {
  record Greeting { string text; timestamp_ms at; }
  Greeting greet(string name);
}`;

async function buildSample() {
  const { root: folder } = await generateFrom({ "greeter.avdl": GREETER });
  const [, sample] = /```ts\n(.*?)```/s.exec(readFileSync(join(root, "docs/http.md"), "utf8"));
  const contents = `${sample.replace("8080", "Number(process.argv[2])")}
    http.on("listening", () => process.send(http.address().port, () => process.disconnect()));
    http.once("request", () => console.log("called"));`;
  const file = join(folder, "server.mjs");
  const stdin = { contents, resolveDir: folder, loader: "ts" } as const;
  buildSync({
    stdin,
    outfile: file,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    tsconfigRaw: "{}",
  });
  return { file, ...(await import(join(folder, "generated/greeter.ts"))) };
}

async function start(file: string, wantedPort = 0) {
  const child = fork(file, [`${wantedPort}`], {
    execArgv: [],
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const called = once(child.stdout, "data");
  const [port] = await once(child, "message");
  return { child, port, called };
}

test("the manual's shutdown loses no call in a rolling restart", { timeout: 120_000 }, async () => {
  const { file, GreeterProtocol } = await buildSample();
  const servers = await Promise.all([start(file), start(file)]);
  const stub = service().connect(
    GreeterProtocol,
    servers.map(({ port }) => `http://127.0.0.1:${port}`),
  );
  const failures = [];
  let [answers, isOver] = [0, false];
  onTestFinished(() => void (isOver = true));
  const callers = Array.from({ length: 16 }, async () => {
    while (!isOver)
      await stub.greet("a").then(
        () => answers++,
        (error) => failures.push(error.message),
      );
  });
  for (const index of [0, 1, 0, 1]) {
    await Promise.all(servers.map(({ called }) => called));
    const before = answers;
    await expect.poll(() => answers).toBeGreaterThan(before + 300);
    const { child, port } = servers[index];
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([0, null]);
    servers[index] = await start(file, port);
  }
  isOver = true;
  await Promise.all(callers);
  expect(failures).toEqual([]);
});
