import { randomUUID } from "node:crypto";
import { connectZooKeeper } from "rpcgen/zookeeper";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { conformance, contend, follow } from "../addons/coordinator/conformance.js";
import { vacantAddress } from "../support/relay.js";
import { doorTo, replica, spread } from "../support/replicas.js";
import { gate, service } from "../support/services.js";
import { startZooKeeper } from "./zookeeper.js";

let zooKeeper;
beforeAll(async () => void (zooKeeper = await startZooKeeper()));
afterAll(() => zooKeeper?.remove());

conformance((options) => connectZooKeeper(zooKeeper.hosts, options));

async function session(options = {}, hosts = zooKeeper.hosts) {
  const errors: Error[] = [];
  const coordinator = await connectZooKeeper(hosts, {
    onError: (error) => errors.push(error),
    ...options,
  });
  onTestFinished(() => coordinator.close({ graceMs: 0 }));
  return Object.assign(coordinator, { errors });
}

/** A session whose way to ZooKeeper the test can disturb. */
async function relayedSession(sessionTimeoutMs: number) {
  const door = await doorTo(zooKeeper.port);
  return { door, coordinator: await session({ sessionTimeoutMs }, new URL(door.address).host) };
}

test("connecting fails if no server answers, and succeeds if one of several does", async () => {
  const dead = `127.0.0.1:${(await vacantAddress()).port}`;
  await expect(connectZooKeeper(dead, { sessionTimeoutMs: 300 })).rejects.toMatchObject({
    code: "UNAVAILABLE",
    message: `cannot reach ZooKeeper at ${dead} within 300 ms (sessionTimeoutMs)`,
  });
  for (let i = 0; i < 4; i++) {
    const coordinator = await session({}, `${dead}, ${zooKeeper.hosts}`);
    expect(await coordinator.resolver("none")(() => {})).toEqual([]);
  }
});

test("an address that only its own service can call is refused", async () => {
  const endpoint = service().serve(LabProtocol, {});
  await expect((await session()).register("lab", endpoint)).rejects.toThrow("listen() first");
});

test("the nodes are as documented, under the root; a stranger among them is passed over", async () => {
  const root = `/${randomUUID()}/app`;
  const coordinator = await session({ root });
  const [endpoint] = (await contend(coordinator, "lab", "a")).terms;
  await zooKeeper.operate(async (client) => {
    const only = async (path) =>
      client.get(`${path}/${(await client.get_children(path, false))[0]}`, false);
    const [{ czxid }] = await only(`${root}/lab/contenders`);
    const [, data] = await only(`${root}/lab/servers`);
    expect(endpoint.fencingToken).toBe(BigInt(czxid));
    expect(JSON.parse(data)).toEqual({ address: endpoint.getAddress(), fencingToken: `${czxid}` });
    await client.create(`${root}/lab/servers/stranger`, "hello", 0);
  });
  expect(await follow(coordinator, "lab").echo("")).toBe("a");
  expect(await (await session()).resolver("lab")(() => {})).toEqual([]);
});

test("a leader whose node is deleted has its calls aborted, and the next one leads", async () => {
  const name = randomUUID();
  const started = gate<AbortSignal>();
  const write = (_key, { signal }) => (started.open(signal), new Promise(() => {}));
  const a = await contend(await session(), name, "a", { members: { write } });
  const path = `/rpcgen/${name}/contenders`;
  const [node] = await zooKeeper.operate((client) => client.get_children(path, false));
  await contend(await session(), name, "b");
  const stub = follow(await session(), name);
  const result = stub.write("").catch((error) => error);
  const signal = await started.opened;
  await zooKeeper.operate((client) => client.delete_(`${path}/${node}`, -1));
  expect(await result).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
  expect([signal.aborted, a.election.isLeader]).toEqual([true, false]);
  expect(await stub.echo("")).toBe("b");
});

test("a leader keeps its term through a short loss of its connection", async () => {
  const { door, coordinator } = await relayedSession(10_000);
  const name = randomUUID();
  const { election, terms } = await contend(coordinator, name, "a");
  // An orderly close, after which a write still succeeds.
  door.sockets.forEach((socket) => socket.end());
  await coordinator.register(`${name}-other`, "avro://127.0.0.1:1");
  expect(door.dials).toBeGreaterThan(1);
  expect([election.isLeader, terms.length, coordinator.errors]).toEqual([true, 1, []]);
});

test("a connection that is reset just before a write does not take the process down", async () => {
  const { door, coordinator } = await relayedSession(3000);
  const name = randomUUID();
  for (let round = 1; round <= 3; round++) {
    await coordinator.resolver(name)(() => {});
    door.sockets.forEach((socket) => socket.resetAndDestroy());
    await coordinator.register(name, `avro://127.0.0.1:${round}`);
  }
  await expect.poll(() => coordinator.resolver(name)(() => {})).toHaveLength(3);
});

test.each(["serving", "draining"])(
  "a leader that is cut off while %s stops before the next starts",
  async (state) => {
    const { door, coordinator } = await relayedSession(3000);
    const [name, log, started] = [randomUUID(), [], gate()];
    const write = (_key, { signal }) => {
      signal.addEventListener("abort", () => log.push("abort a"));
      started.open();
      return new Promise(() => {});
    };
    const a = await contend(coordinator, name, "a", { log, members: { write } });
    await contend(await session(), name, "b", { log });
    const stub = follow(await session(), name);
    const result = stub.write("").catch((error) => error);
    await started.opened;
    door.isSilent = true;
    if (state === "draining") await a.election.close({ graceMs: 600_000 });
    expect(await result).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
    expect(await stub.echo("")).toBe("b");
    expect(log).toEqual(["start a", "abort a", "stop a", "start b"]);
    expect(coordinator.errors[0].message).toContain("lost the session with ZooKeeper");
  },
);

test("a leader whose machine slept within an interceptor does not go on to the handler", async () => {
  const intercept = async (_call, next) => {
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
    try {
      return next();
    } finally {
      clock.mockRestore();
    }
  };
  const write = vi.fn(() => "done");
  const setup = { members: { write }, options: { interceptors: [{ server: intercept }] } };
  const [endpoint] = (await contend(await session(), randomUUID(), "a", setup)).terms;
  const { fencingToken } = endpoint;
  const stub = service().connect(LabProtocol, endpoint.getAddress(), { fencingToken });
  await expect(stub.write("")).rejects.toMatchObject({
    outcome: "not-executed",
    message: expect.stringContaining("no longer leads"),
  });
  expect(write).not.toHaveBeenCalled();
});

test("a registration expires with its session, and returns with the next", async () => {
  const { door, coordinator } = await relayedSession(3000);
  const [name, a, b, steady] = [
    randomUUID(),
    await replica("a"),
    await replica("b"),
    await session(),
  ];
  await coordinator.register(name, a.address);
  await steady.register(name, b.address);
  const stub = follow(steady, name);
  await expect.poll(() => spread(stub)).toEqual({ a: 6, b: 6 });
  door.isSilent = true;
  await expect.poll(() => spread(stub)).toEqual({ b: 12 });
  door.isSilent = false;
  await expect.poll(() => spread(stub)).toEqual({ a: 6, b: 6 });
});

test("a caller that is cut off keeps its servers, and catches up afterwards", async () => {
  const { door, coordinator } = await relayedSession(3000);
  const [name, a, b, steady] = [
    randomUUID(),
    await replica("a"),
    await replica("b"),
    await session(),
  ];
  await steady.register(name, a.address);
  const stub = follow(coordinator, name);
  await stub.echo("");
  door.isSilent = true;
  await steady.register(name, b.address);
  await expect.poll(() => coordinator.errors).not.toEqual([]);
  expect(await spread(stub)).toEqual({ a: 12 });
  door.isSilent = false;
  await expect.poll(() => spread(stub)).toEqual({ a: 6, b: 6 });
});
