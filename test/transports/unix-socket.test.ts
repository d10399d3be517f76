import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { socketPath } from "../support/scratch.js";
import { service } from "../support/services.js";

function named(name: string) {
  const server = service();
  return Object.assign(server, { endpoint: server.serve(LabProtocol, { echo: () => name }) });
}

/** Another process that listens on the path. */
async function otherServer(path: string) {
  const script = `require("net").createServer().listen(process.argv[1], () => console.log())`;
  const child = spawn(process.execPath, ["-e", script, path]);
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return child;
}

async function stalePath() {
  const path = socketPath();
  const child = await otherServer(path);
  child.kill("SIGKILL");
  await once(child, "exit");
  return path;
}

test("each form of its address reaches the server, whose file goes when it closes", async () => {
  const path = socketPath("é 100%?.sock");
  const server = named("a");
  const { address, host, port } = await server.listen({ path });
  expect([host, port]).toEqual([path, 0]);
  for (const form of [address, server.endpoint.getAddress(), `unix:${path}`, `unix://${path}`]) {
    expect(await service().connect(LabProtocol, form).echo("")).toBe("a");
  }
  await server.close();
  expect(existsSync(path)).toBe(false);
});

test("of several servers that find a killed one's file, one takes it", async () => {
  const path = await stalePath();
  const results = await Promise.allSettled([..."abcd"].map((name) => named(name).listen({ path })));
  const outcomes = results.map(({ reason }) => reason?.code ?? "listening");
  expect(outcomes.toSorted()).toEqual([...Array(3).fill("EADDRINUSE"), "listening"]);
  const winner = "abcd"[outcomes.indexOf("listening")];
  expect(await service().connect(LabProtocol, `unix:${path}`).echo("")).toBe(winner);
  expect(existsSync(`${path}.lock`)).toBe(false);
});

test("the lock of a server that died while it took the path does not stop the next", async () => {
  const path = await stalePath();
  mkdirSync(`${path}.lock`);
  utimesSync(`${path}.lock`, 0, 0);
  await named("a").listen({ path });
});

test("a frozen server's socket is not taken, and nor is another file", async () => {
  const [path, file] = [socketPath(), socketPath()];
  (await otherServer(path)).kill("SIGSTOP");
  writeFileSync(file, "data");
  for (const taken of [path, file]) {
    await expect(named("a").listen({ path: taken })).rejects.toMatchObject({ code: "EADDRINUSE" });
  }
  expect(readFileSync(file, "utf8")).toBe("data");
});

test.each([
  [{ path: `/${"x".repeat(200)}` }, "a socket's path may have"],
  [{ path: "/a.sock", port: 1 }, "listen takes no port with a path"],
  [{ path: 1 }, "path must be"],
])("listen(%j) says what is wrong", async (options, message) => {
  await expect(named("a").listen(options)).rejects.toThrow(message);
});
