import { spawn } from "node:child_process";
import cluster from "node:cluster";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { forkReaders, listenAsReader } from "rpcgen/cluster";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../../generated/testing/lab.js";
import { authority } from "../../support/certificates.js";
import { service } from "../../support/services.js";
import { bundled } from "../../support/modules.js";

const module = bundled(new URL("reader.ts", import.meta.url));
const primary = bundled(new URL("primary.ts", import.meta.url));

const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });
const dial = (address, options?) =>
  service({ retryForMs: 20_000 }).connect(LabProtocol, address, options);

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A folder through which a test and its readers signal each other. */
function sharedFolder() {
  const folder = (process.env.READER_FOLDER = mkdtempSync(join(tmpdir(), "rpcgen-readers-")));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const pids = () => readdirSync(folder).flatMap((name) => parseInt(name) || []);
  return {
    pids,
    alive: () => pids().filter(isAlive),
    put: (name, text = "") => writeFileSync(join(folder, name), text),
    has: (name) => existsSync(join(folder, name)),
    remove: (name) => rmSync(join(folder, name)),
    appears: (name) => until(() => expect(existsSync(join(folder, name))).toBe(true)),
  };
}

async function start(processes, tls?) {
  const folder = sharedFolder();
  if (tls) folder.put("tls", JSON.stringify(tls));
  const errors = [];
  const readers = await forkReaders(module, { processes, onError: (error) => errors.push(error) });
  onTestFinished(() => readers.close({ graceMs: 0 }));
  return { folder, errors, readers, address: readers.address };
}

test("connections are dealt out in turn, and each stays with its reader", async () => {
  const { address, folder } = await start(3);
  const pids = [];
  for (let count = 0; count < 6; count++) {
    const stub = dial(address);
    pids.push(Number(await stub.echo("")));
    expect(Number(await stub.echo(""))).toBe(pids.at(-1));
  }
  expect(pids.toSorted()).toEqual([...folder.pids(), ...folder.pids()].sort());
  expect(cluster.settings.exec).toBe(process.argv[1]);
});

test("a dead reader fails only its own calls, and is replaced", async () => {
  const { address, folder, errors } = await start(2);
  const [doomed, sound] = [dial(address), dial(address)];
  const [dead, other] = [await doomed.echo(""), await sound.echo("")];
  const call = doomed.echo("hold");
  await folder.appears("hold");
  process.kill(Number(dead), "SIGKILL");
  await expect(call).rejects.toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
  expect(await sound.echo("")).toBe(other);
  await until(async () => expect([dead, other]).not.toContain(await dial(address).read("")));
  expect(errors).toMatchObject([{ message: expect.stringContaining("signal SIGKILL") }]);
  expect(folder.alive()).toHaveLength(2);
});

describe("a connection on its way to a reader", () => {
  /** Dials, and waits until the main process has passed the connection on. */
  async function strand(port, pid) {
    const worker = Object.values(cluster.workers).find((one) => one.process.pid === pid);
    const send = vi.spyOn(worker.process, "send");
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    onTestFinished(() => void socket.destroy());
    await until(() => expect(send).toHaveBeenCalled());
    return socket.resume();
  }

  test.each([1, 2])("is closed when that one of %i dies, and nothing is kept", async (count) => {
    const { readers, folder } = await start(count);
    const stub = dial(readers.address);
    const pid = Number(await stub.echo(""));
    // The turn comes round to it again.
    if (count > 1) await dial(readers.address).echo("");
    stub.echo("freeze").catch(() => {});
    await folder.appears("freeze");
    const socket = await strand(readers.port, pid);
    process.kill(pid, "SIGKILL");
    await until(() => expect(socket.closed).toBe(true));
    expect(Number(await dial(readers.address).read(""))).not.toBe(pid);
    await readers.close({ graceMs: 0 });
    expect(cluster.workers).toEqual({});
    await service().listen({ port: readers.port });
  });

  test("is closed when the last reader has just stopped listening", async () => {
    const { readers, folder } = await start(1);
    const call = dial(readers.address).echo("leave");
    await folder.appears("leave");
    const socket = await strand(readers.port, folder.pids()[0]);
    folder.put("release");
    await call;
    await until(() => expect(socket.closed).toBe(true));
  });

  test("goes to another reader when that one has just stopped listening", async () => {
    const { readers, folder } = await start(2);
    const stub = dial(readers.address);
    const [pid, other] = [await stub.echo(""), await dial(readers.address).echo("")];
    const call = stub.echo("leave");
    await folder.appears("leave");
    const worker = Object.values(cluster.workers).find((one) => one.process.pid === Number(pid));
    const send = vi.spyOn(worker.process, "send");
    const answer = service({ retryForMs: 0 }).connect(LabProtocol, readers.address).echo("");
    await until(() => expect(send).toHaveBeenCalled());
    folder.put("release");
    expect([await call, await answer]).toEqual([pid, other]);
  });
});

describe("TLS through readers", async () => {
  const [{ ca, issue }, stranger] = [await authority(), await authority("Stranger")];
  const identity = await issue();
  const refusal = (address, tls) =>
    service({ retryForMs: 0 }).connect(LabProtocol, address, { tls }).echo("ran");

  test("every reader carries large messages, for clients that trust it", async () => {
    const { address, folder } = await start(2, identity);
    expect(address).toMatch(/^avros:/);
    const data = Uint8Array.from({ length: 300_000 }, (_, index) => index % 251);
    const pids = [];
    for (const stub of [dial(address, { tls: { ca } }), dial(address, { tls: { ca } })]) {
      expect(Buffer.compare(await stub.blob(data), data)).toBe(0);
      pids.push(Number(await stub.echo("")));
    }
    expect(pids.sort()).toEqual(folder.pids().sort());
    const refused = { outcome: "not-executed" };
    await expect(refusal(address, { ca: stranger.ca })).rejects.toMatchObject(refused);
    await expect(refusal(address.replace("avros", "avro"), undefined)).rejects.toMatchObject({
      code: "UNAVAILABLE",
    });
    expect(folder.has("ran")).toBe(false);
  });

  test("mutual TLS gives authenticate the certificate, in a replacement too", async () => {
    const { address, folder } = await start(1, { ...identity, ca, requestCert: true });
    const [first] = folder.pids();
    const ann = dial(address, { tls: { ca, ...(await issue("ann")) } });
    expect(await ann.echo("who")).toBe(`${first} CN=ann`);
    for (const own of [{}, await stranger.issue("ann"), await issue("ann", { isExpired: true })]) {
      await expect(refusal(address, { ca, ...own })).rejects.toMatchObject({ name: "RpcError" });
    }
    await expect(refusal(address, { ca, ...(await issue("eve")) })).rejects.toMatchObject({
      code: "UNAUTHENTICATED",
      outcome: "not-executed",
    });
    expect(folder.has("ran")).toBe(false);

    process.kill(first, "SIGKILL");
    const second = await ann.read("");
    expect(second).not.toBe(String(first));
    expect(await ann.echo("who")).toBe(`${second} CN=ann`);
  });
});

test("an at-most-once call does not run again in another reader", async () => {
  const { address, folder } = await start(2);
  await expect(dial(address).write("ran")).rejects.toMatchObject({ outcome: "unknown" });
  await folder.appears("ran");
});

test("the port is kept when every reader is dead, and replacements fail at first", async () => {
  const { address, folder, errors } = await start(1);
  folder.put("fails");
  process.kill(folder.pids()[0], "SIGKILL");
  await until(() => expect(errors[1]?.message).toContain("exit code 7"));
  folder.remove("fails");
  const pid = Number(await dial(address).read(""));
  expect(folder.alive()).toEqual([pid]);
});

test("close drains calls, ends a reader that never had a connection, and frees the port", async () => {
  const { readers, folder, errors } = await start(2);
  const call = dial(readers.address).echo("hold");
  await folder.appears("hold");
  const closed = readers.close({ graceMs: Infinity });
  await until(() => expect(folder.alive()).toHaveLength(1));
  folder.put("release");
  expect(folder.pids()).toContain(Number(await call));
  await closed;
  expect([folder.alive(), errors]).toEqual([[], []]);
  await service().listen({ port: readers.port });
});

test("close ends a reader that is frozen, and one that is still loading", async () => {
  const { readers, folder } = await start(2);
  const stub = dial(readers.address);
  const frozen = Number(await stub.echo(""));
  const call = stub.echo("freeze").catch((error) => error);
  await folder.appears("freeze");
  folder.put("hangs");
  process.kill(
    folder.pids().find((pid) => pid !== frozen),
    "SIGKILL",
  );
  await until(() => expect(folder.pids()).toHaveLength(3));
  await readers.close({ graceMs: 0 });
  expect(folder.alive()).toEqual([]);
  expect((await call).code).toBe("UNAVAILABLE");
});

test("a reader that is sent SIGTERM drains, and is replaced", async () => {
  const { address, folder } = await start(1);
  const [first] = folder.pids();
  const stub = dial(address);
  const call = stub.echo("hold");
  await folder.appears("hold");
  process.kill(first, "SIGTERM");
  folder.put("release");
  expect(Number(await call)).toBe(first);
  await until(async () => expect(Number(await stub.read(""))).not.toBe(first));
});

test.each([
  ["SIGTERM", 0],
  ["SIGKILL", null],
])("a program that is sent %s leaves no reader", async (signal, code) => {
  sharedFolder();
  const child = spawn(process.execPath, [fileURLToPath(primary), module.href], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [address] = await once(child.stdout, "data");
  await dial(String(address).trim()).echo("");
  child.kill(signal);
  // The readers share the program's output, which closes only with the last of them.
  expect((await once(child, "close"))[0]).toBe(code);
});

test("a start that fails says why, and leaves no reader", async () => {
  const folder = sharedFolder();
  const fork = (options?) => forkReaders(module, { processes: 2, ...options });
  const { port } = await service().listen();
  await expect(fork({ port })).rejects.toMatchObject({ code: "EADDRINUSE" });
  folder.put("hangs");
  await expect(fork({ startTimeoutMs: 200 })).rejects.toThrow("startTimeoutMs");
  folder.put("fails");
  await expect(fork()).rejects.toThrow(/reader.mjs did not get to listenAsReader\(\): exit code 7/);
  expect(folder.alive()).toEqual([]);

  await expect(fork({ processes: 1.5 })).rejects.toThrow("processes must be");
  await expect(fork({ tls: {} })).rejects.toThrow('forkReaders has no option "tls"');
  await expect(listenAsReader(service())).rejects.toThrow("forkReaders");
});
