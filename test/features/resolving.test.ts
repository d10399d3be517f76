import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { FencedRpcEndpoint } from "rpcgen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { authority } from "../support/certificates.js";
import { doorTo, replica, spread } from "../support/replicas.js";
import { gate, service } from "../support/services.js";

const NEVER = { resolveEveryMs: Infinity };

/** Servers on one port of 127.0.0.1, 127.0.0.2 and so on. */
async function pods(context, names: string[], listen = {}) {
  const servers = [];
  for (const [index, name] of names.entries()) {
    const host = `127.0.0.${index + 1}`;
    const started = replica(name, { listen: { ...listen, host, port: servers[0]?.port } });
    servers.push(
      await started.catch((error) => {
        context.skip(error.code === "EADDRNOTAVAIL", `this system does not route ${host}`);
        throw error;
      }),
    );
  }
  return servers;
}

describe("a name", () => {
  test("spreads over its records, and follows them as they change", async (context) => {
    const [a, b, c] = await pods(context, ["a", "b", "c"]);
    const lookup = vi.fn(() => [a.host, b.host]);
    const address = `avro://lab.test:${a.port}`;
    const stub = service().connect(LabProtocol, address, { lookup, resolveEveryMs: 20 });
    await expect.poll(() => spread(stub)).toEqual({ a: 6, b: 6 });
    lookup.mockReturnValue([c.host, b.host]);
    await expect.poll(() => spread(stub)).toEqual({ b: 6, c: 6 });
    await expect.poll(() => a.server.stats().connections).toBe(0);
    expect(lookup).toHaveBeenCalledWith("lab.test");
    expect([stub.getAddress(), stub.getHostname()]).toEqual([address, "lab.test"]);
  });

  test("is looked up again as soon as a server fails", async (context) => {
    const [a, b, c] = await pods(context, ["a", "b", "c"]);
    const lookup = vi.fn(() => [a.host, b.host]);
    const stub = service().connect(LabProtocol, `avro://lab.test:${a.port}`, { lookup, ...NEVER });
    await expect.poll(() => spread(stub)).toEqual({ a: 6, b: 6 });
    expect(lookup).toHaveBeenCalledOnce();
    lookup.mockReturnValue([b.host, c.host]);
    await a.server.close();
    await expect.poll(() => spread(stub)).toEqual({ b: 6, c: 6 });
  });

  test("keeps its records while look-ups fail, and is not looked up while unused", async () => {
    const a = await replica("a");
    const lookup = vi.fn().mockResolvedValueOnce([a.host]).mockRejectedValue(new Error("down"));
    const options = { lookup, resolveEveryMs: 1 };
    const stub = service({ retryForMs: 0 }).connect(
      LabProtocol,
      `avro://lab.test:${a.port}`,
      options,
    );
    while (lookup.mock.calls.length < 5) expect(await stub.echo("")).toBe("a");
    lookup.mockClear();
    await sleep(50);
    expect(lookup).not.toHaveBeenCalled();
  });

  test.each([
    [() => Promise.reject(new Error("ENOTFOUND")), "ENOTFOUND"],
    [() => [], "lab.test has no IP address"],
    [() => ["localhost"], "lookup must give an array of IP addresses"],
    [() => new Promise(() => {}), "no answer in 50 ms (handshakeTimeoutMs)"],
  ])("fails a call if it has never had a record: %#", async (lookup, reason) => {
    const client = service({ retryForMs: 0, handshakeTimeoutMs: 50 });
    await expect(
      client.connect(LabProtocol, "avro://lab.test:1", { lookup }).echo(""),
    ).rejects.toMatchObject({
      code: "UNAVAILABLE",
      outcome: "not-executed",
      message: `cannot connect to avro://lab.test:1: ${reason}`,
    });
  });

  test("with a record of each family is one server, which keeps the order of calls", async () => {
    const a = await replica("a");
    const lookup = () => ["::ffff:127.0.0.1", "127.0.0.1"];
    const stub = service().connect(LabProtocol, `avro://lab.test:${a.port}`, { lookup });
    const texts = Array.from({ length: 200 }, (_, i) => `${i}`);
    for (const text of texts) stub.note(text);
    await stub.echo("end");
    expect(a.seen).toEqual([...texts, "end"]);
    expect(a.server.stats().connections).toBe(1);
  });

  test("falls back on the other family", async () => {
    const a = await replica("a");
    const lookup = () => ["127.0.0.2", "::ffff:127.0.0.1"];
    expect(
      await service().connect(LabProtocol, `avro://lab.test:${a.port}`, { lookup }).echo(""),
    ).toBe("a");
  });

  test("is looked up by the system unless told otherwise, and an IP address is not", async () => {
    const a = await replica("a");
    expect(await service().connect(LabProtocol, `avro://localhost:${a.port}`).echo("")).toBe("a");
    const lookup = vi.fn();
    expect(await service().connect(LabProtocol, a.address, { lookup }).echo("")).toBe("a");
    expect(lookup).not.toHaveBeenCalled();
  });

  test("is what TLS verifies, at each of its records", async (context) => {
    const { ca, issue } = await authority();
    const [a, b] = await pods(context, ["a", "b"], { tls: await issue("lab.test") });
    const connect = (name, tls = { ca }) =>
      service().connect(LabProtocol, `avros://${name}:${a.port}`, {
        tls,
        lookup: () => [a.host, b.host],
      });
    const stub = connect("lab.test");
    await expect.poll(() => spread(stub)).toEqual({ a: 6, b: 6 });
    await expect(connect("other.test").echo("")).rejects.toMatchObject({
      code: "UNAUTHENTICATED",
      message: expect.stringContaining("other.test"),
    });
    await expect(connect("lab.test", { ca, key: "x", cert: "x" }).echo("")).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      outcome: "not-executed",
    });
  });

  test("is the Host header over HTTP", async () => {
    const { server } = await replica("a", {
      options: { authenticate: ({ headers }) => headers.host },
      handlers: { echo: (_text, { peer }) => peer.principal },
    });
    const http = createServer(server.httpHandler).listen(0, "127.0.0.1");
    onTestFinished(() => void http.close().closeAllConnections());
    await once(http, "listening");
    const host = `lab.test:${http.address().port}`;
    const stub = service().connect(LabProtocol, `http://${host}/`, { lookup: () => ["127.0.0.1"] });
    expect(await stub.echo("")).toBe(host);
  });
});

/** A resolver whose answer the test sets. */
function settable(locations) {
  let notify;
  const resolver = (onChange) => ((notify = onChange), locations);
  const set = (next, { isSilent = false } = {}) => {
    locations = next;
    if (!isSilent) notify();
  };
  return { resolver, set };
}

async function fenced(server, fencingToken: bigint, handlers = {}) {
  const answer = () => `${fencingToken}`;
  const endpoint = Object.assign(new FencedRpcEndpoint(LabProtocol, { fencingToken }), {
    echo: answer,
    read: answer,
    ...handlers,
  });
  await server.start(endpoint);
  return { endpoint, fencingToken, address: endpoint.getAddress() };
}

describe("a resolver", () => {
  test("is asked again every resolveEveryMs", async () => {
    const [a, b] = await Promise.all([replica("a"), replica("b")]);
    const addresses = [a.address];
    const stub = service().connect(LabProtocol, async () => addresses, { resolveEveryMs: 20 });
    expect(await spread(stub)).toEqual({ a: 12 });
    addresses.push(b.address);
    await expect.poll(() => spread(stub)).toEqual({ a: 6, b: 6 });
  });

  test("is followed when it announces a change; the server that left finishes its calls", async () => {
    const [started, finish] = [gate(), gate<string>()];
    const handlers = { write: () => (started.open(), finish.opened) };
    const [a, b] = await Promise.all([replica("a", { handlers }), replica("b")]);
    const { resolver, set } = settable([a.address]);
    const stub = service().connect(LabProtocol, resolver, NEVER);
    expect(stub.getAddress()).toBe("(not resolved)");
    const slow = stub.write("");
    await started.opened;
    set([b.address]);
    await expect.poll(() => stub.getAddress()).toBe(b.address);
    expect(await spread(stub)).toEqual({ b: 12 });
    await sleep(300);
    finish.open("late");
    expect(await slow).toBe("late");
    await expect.poll(() => a.server.stats().connections).toBe(0);
  });

  test("with no server has calls wait, in order", async () => {
    const a = await replica("a");
    const { resolver, set } = settable([]);
    const stub = service({ retryForMs: 20_000 }).connect(LabProtocol, resolver, NEVER);
    stub.note("1");
    const answer = stub.echo("2");
    await sleep(100);
    set([a.address]);
    await answer;
    expect(a.seen).toEqual(["1", "2"]);
  });

  test.each([
    [
      function labs() {
        return [];
      },
      'the resolver "labs" knows no server',
    ],
    [() => Promise.reject(new Error("down")), "the resolver failed: down"],
    [() => "avro://127.0.0.1:1", "the resolver failed: expected an array of addresses"],
    [() => ["127.0.0.1:1"], 'the resolver failed: "127.0.0.1:1" is not an address'],
    [() => new Promise(() => {}), "the resolver failed: no answer in 50 ms"],
  ])("that has never had a server fails the call: %#", async (resolver, message) => {
    const stub = service({ retryForMs: 60, handshakeTimeoutMs: 50 }).connect(LabProtocol, resolver);
    await expect(stub.echo("")).rejects.toMatchObject({
      code: "UNAVAILABLE",
      outcome: "not-executed",
      message: expect.stringContaining(message),
    });
  });

  test("that throws leaves its last answer standing", async () => {
    const a = await replica("a");
    const resolver = vi
      .fn()
      .mockResolvedValueOnce([a.address])
      .mockRejectedValue(new Error("down"));
    const stub = service({ retryForMs: 0 }).connect(LabProtocol, resolver, { resolveEveryMs: 0 });
    while (resolver.mock.calls.length < 5) expect(await stub.echo("")).toBe("a");
  });

  test("that answers after the service has closed has nothing dialled", async () => {
    const door = await doorTo((await replica("a")).port);
    const answer = gate<string[]>();
    const client = service();
    const call = client
      .connect(LabProtocol, () => answer.opened)
      .echo("")
      .catch((error) => error);
    await client.close({ graceMs: 0 });
    expect(await call).toMatchObject({ code: "CANCELLED", outcome: "not-executed" });
    answer.open([door.address]);
    await sleep(50);
    expect(door.dials).toBe(0);
  });

  test("is asked again when a token is refused, as the same address may have a newer one", async () => {
    const server = service();
    await server.listen();
    const leader = await fenced(server, 2n);
    const { resolver, set } = settable([{ ...leader, fencingToken: 1n }]);
    const stub = service().connect(LabProtocol, resolver, NEVER);
    await expect(stub.echo("")).rejects.toMatchObject({ code: "FAILED_PRECONDITION" });
    set([leader], { isSilent: true });
    expect(await stub.echo("")).toBe("2");
  });

  test("that is failing when a token is refused is waited for, up to retryForMs", async () => {
    const server = service();
    await server.listen();
    const leader = await fenced(server, 2n);
    const failingOnce = () =>
      vi
        .fn()
        .mockResolvedValueOnce([{ ...leader, fencingToken: 1n }])
        .mockRejectedValue(new Error("down"));
    const hasty = service({ retryForMs: 50 }).connect(LabProtocol, failingOnce(), NEVER);
    await expect(hasty.echo("")).rejects.toMatchObject({
      code: "UNAVAILABLE",
      outcome: "not-executed",
      message: expect.stringContaining("down"),
    });

    const resolver = failingOnce();
    const answer = service({ retryForMs: 20_000 }).connect(LabProtocol, resolver, NEVER).echo("");
    await expect.poll(() => resolver.mock.calls.length).toBeGreaterThan(2);
    resolver.mockResolvedValue([leader]);
    expect(await answer).toBe("2");
  });

  test("that lists a process which lost the endpoint has calls wait for the next", async () => {
    const [restarted, next] = [await replica("standby"), service()];
    await next.listen();
    const { resolver, set } = settable([`${restarted.address}/leader`]);
    const answer = service({ retryForMs: 20_000 }).connect(LabProtocol, resolver, NEVER).echo("");
    await expect.poll(() => restarted.server.stats().refusedConnections).toBeGreaterThan(1);
    set([await fenced(next, 2n)]);
    expect(await answer).toBe("2");
  });

  test("that drops a fenced server does not wait for it, as it may be frozen", async () => {
    const [old, next] = [service(), service()];
    await Promise.all([old.listen(), next.listen()]);
    const hang = () => new Promise(() => {});
    const { resolver, set } = settable([await fenced(old, 1n, { read: hang, write: hang })]);
    const stub = service().connect(LabProtocol, resolver, NEVER);
    const [read, write] = [stub.read(""), stub.write("").catch((error) => error)];
    await stub.echo("");
    set([await fenced(next, 2n)]);
    expect(await read).toBe("2");
    expect(await write).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
  });
});
