import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcError, withOptions } from "rpcgen";
import { describe, expect, onTestFinished, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { doorTo, replica, spread } from "../support/replicas.js";
import { gate, service } from "../support/services.js";

/** A stub whose servers have all answered it. */
async function stubFor(servers: { address: string }[], options = {}) {
  const stub = service(options).connect(
    LabProtocol,
    servers.map(({ address }) => address),
  );
  await expect.poll(async () => Object.keys(await spread(stub))).toHaveLength(servers.length);
  return stub;
}

const refusing = (code) => ({
  interceptors: [{ server: (call, next) => (call.args[0] === "" ? next() : refuse(code)) }],
});
function refuse(code) {
  throw new RpcError(code, "not now");
}

describe("several addresses", () => {
  test("take turns, one call after another or all at once", async () => {
    const servers = await Promise.all(["a", "b", "c"].map((name) => replica(name)));
    const stub = await stubFor(servers);
    expect(await spread(stub)).toEqual({ a: 4, b: 4, c: 4 });
    const names = await Promise.all(Array.from({ length: 300 }, () => stub.echo("")));
    expect(names.filter((name) => name === "a")).toHaveLength(100);
  });

  test("each server gets its share of tells in the order sent", async () => {
    const [a, b] = await Promise.all([replica("a"), replica("b")]);
    const stub = await stubFor([a, b]);
    a.seen.length = b.seen.length = 0;
    for (let i = 0; i < 100; i++) stub.note(`${i}`);
    await expect.poll(() => a.seen.length + b.seen.length).toBe(100);
    for (const { seen } of [a, b]) expect(seen).toEqual(seen.toSorted((x, y) => +x - +y));
    expect(a.seen).toHaveLength(50);
  });

  test("a stream stays with its server", async () => {
    const chat = (name) =>
      async function* (lines) {
        for await (const line of lines) yield name + line;
      };
    const servers = await Promise.all(
      ["a", "b"].map((n) => replica(n, { handlers: { chat: chat(n) } })),
    );
    const stub = await stubFor(servers);
    const talk = async () => {
      let text = "";
      for await (const line of stub.chat(
        (async function* () {
          yield* ["1", "2"];
        })(),
      ))
        text += line;
      return text;
    };
    expect((await Promise.all([talk(), talk()])).sort()).toEqual(["a1a2", "b1b2"]);
  });

  test("a server that closes loses no call, and has its share again when it is back", async () => {
    const [a, b] = await Promise.all([replica("a"), replica("b")]);
    const stub = await stubFor([a, b]);
    const callers = Array.from({ length: 8 }, () => spread(stub, 100));
    await a.server.close();
    await Promise.all(callers);
    expect(await spread(stub)).toEqual({ b: 12 });
    await replica("a2", { listen: { port: a.port } });
    await expect.poll(() => spread(stub)).toEqual({ a2: 6, b: 6 });
  });

  test("a server that never answers its handshake holds no call up", async () => {
    const [a, b] = await Promise.all([replica("a"), replica("b")]);
    const mute = Object.assign(await doorTo(a.port), { isSilent: true });
    const client = service({ handshakeTimeoutMs: 120_000 });
    expect(await spread(client.connect(LabProtocol, [mute.address, b.address]))).toEqual({ b: 12 });
  });

  test("an ejected server is tried with backoff, and only while there are calls", async () => {
    const [a, b] = await Promise.all([replica("a"), replica("b")]);
    const door = Object.assign(await doorTo(a.port), { isOpen: false });
    const stub = service().connect(LabProtocol, [door.address, b.address]);
    const start = performance.now();
    await spread(stub, 500);
    expect(door.dials).toBeLessThan(6 + (performance.now() - start) / 400);
    await sleep(50);
    const { dials } = door;
    await sleep(400);
    expect(door.dials).toBe(dials);
  });

  test("with all down a call waits for the first to return, or fails after retryForMs", async () => {
    const [a, b] = await Promise.all([replica("a"), replica("b")]);
    await Promise.all([a.server.close(), b.server.close()]);
    const addresses = [a.address, b.address];
    await expect(
      service({ retryForMs: 100 }).connect(LabProtocol, addresses).echo(""),
    ).rejects.toMatchObject({
      code: "UNAVAILABLE",
      outcome: "not-executed",
      message: expect.stringContaining("ECONNREFUSED"),
    });
    const answer = service({ retryForMs: 20_000 }).connect(LabProtocol, addresses).echo("");
    await sleep(100);
    await replica("b2", { listen: { port: b.port } });
    expect(await answer).toBe("b2");
  });

  test("a server that turns the caller away is ejected; if all do, the call fails with why", async () => {
    const options = { authenticate: () => false };
    const [a, b, c] = await Promise.all([
      replica("a", { options }),
      replica("b", { options }),
      replica("c"),
    ]);
    expect(await spread(service().connect(LabProtocol, [a.address, c.address]))).toEqual({ c: 12 });
    const stub = service().connect(LabProtocol, [a.address, b.address]);
    await expect(stub.echo("")).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
  });

  test("the service's own address takes its turn without a socket", async () => {
    const [a, b] = await Promise.all([replica("a"), replica("b")]);
    const stub = a.server.connect(LabProtocol, [a.address, b.address]);
    await expect.poll(() => spread(stub)).toEqual({ a: 6, b: 6 });
    expect(a.server.stats().connections).toBe(0);
  });

  test("over HTTP they take turns too, and one that is down is passed over", async () => {
    const [a, b] = await Promise.all(
      ["a", "b"].map(async (name) => {
        const http = createServer((await replica(name)).server.httpHandler).listen(0, "127.0.0.1");
        onTestFinished(() => void http.close().closeAllConnections());
        await once(http, "listening");
        return { http, address: `http://127.0.0.1:${http.address().port}/` };
      }),
    );
    expect(await spread(await stubFor([a, b]))).toEqual({ a: 6, b: 6 });
    a.http.close().closeAllConnections();
    expect(await spread(service().connect(LabProtocol, [a.address, b.address]))).toEqual({ b: 12 });
  });

  test("stubs made alike share connections, which idleness and close release", async () => {
    const [a, b] = await Promise.all([replica("a"), replica("b")]);
    const connections = () => a.server.stats().connections + b.server.stats().connections;
    for (const idleTimeoutMs of [60_000, 200]) {
      const client = service({ idleTimeoutMs });
      const stub = () => client.connect(LabProtocol, [a.address, b.address]);
      await Promise.all([spread(stub()), spread(stub())]);
      if (idleTimeoutMs === 200) {
        await expect.poll(connections).toBe(0);
        expect(await stub().echo("")).toMatch(/a|b/);
      } else await expect.poll(connections).toBe(2);
      await client.close();
      await expect.poll(connections).toBe(0);
    }
  });

  test.each([
    [[], {}, "at least one address"],
    [["avro://127.0.0.1:1", "nonsense"], {}, '"nonsense" is not an address'],
    [[null], {}, "is not an address"],
    [undefined, {}, "is not an address"],
    [[{ address: "avro://127.0.0.1:1", fencingToken: 1 }], {}, "must be a bigint"],
    [["avros://127.0.0.1:1", "avro://127.0.0.1:1"], { tls: {} }, "tls needs an avros://"],
    ["avro://localhost:1", { lookup: "dns" }, "lookup must be a function"],
    ["avro://localhost:1", { resolveEveryMs: -1 }, "resolveEveryMs must be a number"],
  ])("%j with %j is refused at once", (servers, options, message) => {
    expect(() => service().connect(LabProtocol, servers, options)).toThrow(message);
  });
});

describe("a call whose connection is lost while it runs", () => {
  /** Two servers. Whichever gets the first call "x" holds it, and is returned with the other. */
  async function lose(method: string, options = {}) {
    const [started, finish] = [gate<number>(), gate()];
    const runs: string[] = [];
    const servers = await Promise.all(
      ["a", "b"].map(async (name, index) => {
        const hold = async (text) => {
          if (text === "" || runs.push(name) > 1) return name;
          started.open(index);
          return finish.opened.then(() => name);
        };
        const server = await replica(name, { handlers: { [method]: hold } });
        return { name, port: server.port, server: server.server, door: await doorTo(server.port) };
      }),
    );
    const stub = await stubFor(
      servers.map(({ door }) => door),
      options,
    );
    const controller = new AbortController();
    const view = withOptions(stub, { signal: controller.signal });
    const result = view[method]("x").catch((error) => error);
    const index = await started.opened;
    const [home, other] = [servers[index], servers[1 - index]];
    home.door.isOpen = false;
    home.door.cut();
    return { stub, result, runs, home, other, controller, finish: finish.open };
  }

  test("moves to another server if it is idempotent", async () => {
    const { result, other } = await lose("read");
    expect(await result).toBe(other.name);
  });

  test("is not sent again if it is plain", async () => {
    const { result, runs } = await lose("echo");
    expect(await result).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
    expect(runs).toHaveLength(1);
  });

  test("goes back to its server if it is at-most-once, and holds no other call up", async () => {
    const { stub, result, runs, home, other, finish } = await lose("write", { retryForMs: 20_000 });
    await expect.poll(() => home.door.dials).toBeGreaterThan(2);
    expect(await spread(stub)).toEqual({ [other.name]: 12 });
    finish();
    home.door.isOpen = true;
    expect(await result).toBe(home.name);
    expect(runs).toEqual([home.name]);
  });

  test("at-most-once, ends as unknown if its server stays away", async () => {
    const { result, runs, home } = await lose("write", { retryForMs: 200 });
    const message = `lost ${home.door.address}, which alone knows whether write ran`;
    expect(await result).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown", message });
    expect(runs).toHaveLength(1);
  });

  test("at-most-once, ends as unknown if its server has restarted", async () => {
    const { result, runs, home } = await lose("write", { retryForMs: 20_000 });
    await home.server.close({ graceMs: 0 });
    const { seen } = await replica("reborn", { listen: { port: home.port } });
    home.door.isOpen = true;
    expect(await result).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
    expect([...runs, ...seen]).toEqual([home.name]);
  });

  test("at-most-once, can be cancelled while it waits", async () => {
    const { result, home, controller } = await lose("write", { retryForMs: 20_000 });
    await expect.poll(() => home.door.dials).toBeGreaterThan(1);
    controller.abort();
    expect(await result).toMatchObject({ code: "CANCELLED", outcome: "unknown" });
  });
});

describe.each(["UNAVAILABLE", "RESOURCE_EXHAUSTED"])("a call that is refused as %s", (code) => {
  test.each(["echo", "write"])("moves to another server: %s", async (method) => {
    const [a, b] = await Promise.all([replica("a", { options: refusing(code) }), replica("b")]);
    const stub = await stubFor([a, b]);
    const names = await Promise.all(Array.from({ length: 20 }, () => stub[method]("x")));
    expect(new Set(names)).toEqual(new Set(["b"]));
    expect(b.seen.filter((text) => text === "x")).toHaveLength(20);
  });

  test("fails with that code if every server refuses it", async () => {
    const servers = await Promise.all(
      ["a", "b"].map((n) => replica(n, { options: refusing(code) })),
    );
    const stub = await stubFor(servers, { retryForMs: 200 });
    await expect(stub.echo("x")).rejects.toMatchObject({ code, outcome: "not-executed" });
  });

  test("does not move once its handler has run", async () => {
    const handlers = { read: () => refuse(code) };
    const servers = await Promise.all(["a", "b"].map((name) => replica(name, { handlers })));
    await expect((await stubFor(servers)).read("x")).rejects.toMatchObject({
      code,
      outcome: "executed",
    });
    const errors = servers.map(({ server }) => server.stats().methods["Lab.read"].errors);
    expect(errors.sort()).toEqual([0, 1]);
  });
});
