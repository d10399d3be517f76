import { randomUUID } from "node:crypto";
import dns from "node:dns";
import { once } from "node:events";
import { createRequire } from "node:module";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { connectZooKeeper } from "rpcgen/zookeeper";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { contend, follow } from "../addons/coordinator/conformance.js";
import { doorTo } from "../support/replicas.js";
import { startZooKeeper } from "./zookeeper.js";

const ZooKeeper = createRequire(import.meta.url)("zookeeper");

let zooKeeper;
beforeAll(async () => void (zooKeeper = await startZooKeeper()));
afterAll(() => zooKeeper?.remove());
afterEach(() => void vi.restoreAllMocks());

async function session(hosts: string, options = {}) {
  const errors: Error[] = [];
  const onError = (error) => errors.push(error);
  const coordinator = await connectZooKeeper(hosts, { onError, ...options });
  onTestFinished(() => coordinator.close({ graceMs: 0 }));
  return Object.assign(coordinator, { errors });
}

/** Makes ZooKeeper reachable at another address of loopback. */
async function forwardFrom(host: string, port = 0) {
  const sockets = [];
  const server = createServer((near) => {
    const far = connect(zooKeeper.port, "127.0.0.1");
    sockets.push(...[near, far].map((socket) => socket.on("error", () => {})));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(port, host), "listening");
  const cut = () => sockets.splice(0).forEach((socket) => socket.destroy());
  const close = () => void (server.close(), cut());
  onTestFinished(close);
  return { port: server.address().port, cut, close };
}

/** Stands in for DNS. A name's entry gives its address, or a promise of it, or throws. */
function fakeDns(names: Record<string, () => unknown>) {
  return vi
    .spyOn(dns.promises, "lookup")
    .mockImplementation(async (name) => [{ address: await names[name]() }]);
}

const hangs = () => new Promise(() => {});
const fails = () => Promise.reject(new Error("getaddrinfo EAI_AGAIN"));
/** Resolves once ZooKeeper has taken a write. */
const write = (coordinator) => coordinator.register(randomUUID(), "avro://127.0.0.1:1");

test("the native client, which looks names up on the event loop, gets only addresses", async () => {
  const init = vi.spyOn(ZooKeeper.prototype, "init");
  await write(await session(`localhost:${zooKeeper.port}`));
  const given = init.mock.calls.map(([options]) => options.connect);
  expect(given.filter((text) => !text.startsWith("::1:"))).toEqual([zooKeeper.hosts]);
});

test("an IPv6 address works, written out or as a name's record", async () => {
  const { port } = await forwardFrom("::1");
  fakeDns({ "zk.localhost": () => "::1" });
  for (const host of ["[::1]", "zk.localhost"]) {
    const { election } = await contend(await session(`${host}:${port}`), randomUUID(), "a");
    expect(election.isLeader).toBe(true);
  }
});

test("a chroot comes before the root, and is made if it is missing", async () => {
  const chroot = `/${randomUUID()}/apps`;
  const stub = follow(await session(`${zooKeeper.hosts}${chroot}`), "lab");
  const answer = stub.echo("");
  await contend(await session(`${zooKeeper.hosts}/`, { root: `${chroot}/rpcgen` }), "lab", "a");
  expect(await answer).toBe("a");
  expect(await (await session(zooKeeper.hosts)).resolver("lab")(() => {})).toEqual([]);
});

test("a name that is slow is waited for, and names that hang or fail are passed over", async () => {
  const lookup = fakeDns({
    "hangs.localhost": hangs,
    "fails.localhost": fails,
    "slow.localhost": () => sleep(500, "127.0.0.1"),
  });
  const hosts = ["hangs", "fails", "slow"].map((name) => `${name}.localhost:${zooKeeper.port}`);
  await write(await session(hosts.join()));
  // Each look-up that hangs holds a thread of Node's pool.
  expect(lookup.mock.calls.filter(([name]) => name === "hangs.localhost")).toHaveLength(1);
});

test("if no name resolves, the error says why", async () => {
  fakeDns({ "zk.localhost": fails });
  await expect(session("zk.localhost:1", { sessionTimeoutMs: 300 })).rejects.toMatchObject({
    code: "UNAVAILABLE",
    message: expect.stringContaining("(sessionTimeoutMs): getaddrinfo EAI_AGAIN"),
  });
});

test.each(Object.entries({ hangs, fails }))(
  "a term outlasts a lost connection while DNS %s",
  async (_, fault) => {
    const { port, cut } = await forwardFrom("127.0.0.1");
    const names = { "zk.localhost": () => "127.0.0.1" };
    const lookup = fakeDns(names);
    const coordinator = await session(`zk.localhost:${port}`);
    const { election, terms } = await contend(coordinator, randomUUID(), "a");
    names["zk.localhost"] = fault;
    await write(coordinator);
    expect(lookup).toHaveBeenCalledTimes(1);
    cut();
    await write(coordinator);
    expect(lookup).toHaveBeenCalledTimes(2);
    expect([election.isLeader, terms.length, coordinator.errors]).toEqual([true, 1, []]);
  },
);

test("a session follows a name to its new address, with its entries and its watches", async () => {
  const old = await forwardFrom("127.0.0.1");
  await forwardFrom("::1", old.port);
  const names = { "zk.localhost": () => "127.0.0.1" };
  fakeDns(names);
  const [name, coordinator] = [randomUUID(), await session(`zk.localhost:${old.port}`)];
  const first = await contend(await session(zooKeeper.hosts), name, "a");
  await contend(coordinator, name, "b");
  await contend(await session(zooKeeper.hosts), name, "c");
  const stub = follow(coordinator, name);
  expect(await stub.echo("")).toBe("a");
  names["zk.localhost"] = () => "::1";
  old.close();
  await write(coordinator);
  await first.election.close();
  expect([await stub.echo(""), coordinator.errors]).toEqual(["b", []]);
});

test("a silent server is not asked to close the session, which would block the event loop", async () => {
  const door = await doorTo(zooKeeper.port);
  const coordinator = await session(new URL(door.address).host, { sessionTimeoutMs: 3000 });
  const { close } = ZooKeeper.prototype;
  const states = [];
  vi.spyOn(ZooKeeper.prototype, "close").mockImplementation(function () {
    states.push(this.state);
    return close.call(this);
  });
  door.isSilent = true;
  await expect.poll(() => coordinator.errors).toHaveLength(1);
  expect(states).not.toEqual([]);
  expect(states).not.toContain(ZooKeeper.constants.ZOO_CONNECTED_STATE);
});

test("a session that only reads makes no writes while it is idle", async () => {
  const reader = await session(zooKeeper.hosts, { sessionTimeoutMs: 3000 });
  const sync = vi.spyOn(ZooKeeper.prototype, "a_sync");
  const remove = vi.spyOn(ZooKeeper.prototype, "a_delete_");
  await expect.poll(() => sync.mock.calls.length).toBeGreaterThan(1);
  expect([remove.mock.calls, reader.errors]).toEqual([[], []]);
});
