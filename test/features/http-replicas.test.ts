import { setTimeout as sleep } from "node:timers/promises";
import { RpcError, withOptions } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { listenHttp } from "../support/http.js";
import { fate } from "../support/observe.js";
import { replica, spread } from "../support/replicas.js";
import { gate, service } from "../support/services.js";

/** While it is frozen, it takes requests and answers none. */
async function httpReplica(name: string, handlers = {}) {
  const { server } = await replica(name, { handlers });
  const state = { isFrozen: false, requests: 0 };
  const { url } = await listenHttp((request, response) => {
    state.requests++;
    if (!state.isFrozen) server.httpHandler(request, response);
  });
  return Object.assign(state, { url });
}

async function pair(options, handlers = {}) {
  const [a, b] = [await httpReplica("a", handlers), await httpReplica("b", handlers)];
  const stub = service({ timeoutMs: Infinity, ...options }).connect(LabProtocol, [a.url, b.url]);
  await expect.poll(() => spread(stub, 4)).toEqual({ a: 2, b: 2 });
  return { a, stub };
}

describe("a frozen HTTP server", () => {
  test("is ejected though its calls time out first, gets no call as a probe, and returns", async () => {
    const { a, stub } = await pair({ keepAliveMs: 200, handshakeTimeoutMs: 500 });
    a.isFrozen = true;
    const hasty = withOptions(stub, { timeoutMs: 100 });
    await expect.poll(() => spread(hasty, 4).catch(() => {})).toEqual({ b: 4 });
    const { requests } = a;
    while (a.requests < requests + 2) expect(await stub.echo("")).toBe("b");
    a.isFrozen = false;
    await expect.poll(() => spread(stub, 4)).toEqual({ a: 2, b: 2 });
  });

  test.each([
    ["read", ["b", "b"]],
    ["echo", ["UNAVAILABLE unknown", "b"]],
  ])("loses the calls that it holds: %s", async (method, expected) => {
    const { a, stub } = await pair({ keepAliveMs: 200 });
    a.isFrozen = true;
    const call = () => stub[method]("").catch((error) => fate(Promise.reject(error)));
    expect((await Promise.all([call(), call()])).sort()).toEqual(expected);
  });

  test("gets no call if it was frozen from the start", async () => {
    const [a, b] = [await httpReplica("a"), await httpReplica("b")];
    a.isFrozen = true;
    const client = service({ timeoutMs: Infinity, handshakeTimeoutMs: Infinity });
    expect(await spread(client.connect(LabProtocol, [a.url, b.url]))).toEqual({ b: 12 });
  });
});

test("a slow call is left alone while its HTTP server answers probes", async () => {
  const finish = gate<string>();
  const { a, stub } = await pair({ keepAliveMs: 250 }, { write: () => finish.opened });
  const { requests } = a;
  const calls = Promise.all([stub.write(""), stub.write("")]);
  await expect.poll(() => a.requests).toBeGreaterThan(requests + 2);
  finish.open("done");
  expect(await calls).toEqual(["done", "done"]);
});

test("an only HTTP server is not probed", async () => {
  const a = await httpReplica("a", { echo: () => sleep(100, "late") });
  const stub = service({ keepAliveMs: 5 }).connect(
    LabProtocol,
    [a.url.replace("127.0.0.1", "lab.test")],
    { lookup: () => ["127.0.0.1"] },
  );
  expect([await stub.echo(""), a.requests]).toEqual(["late", 1]);
});

test("an at-most-once call that a TCP server refuses leaves its ticket behind", async () => {
  const refuse = () => Promise.reject(new RpcError("RESOURCE_EXHAUSTED", "busy"));
  const busy = await replica("busy", { options: { interceptors: [{ server: refuse }] } });
  const stub = service().connect(LabProtocol, [busy.address, (await httpReplica("free")).url]);
  await expect.poll(() => stub.echo("")).toBe("free");
  while (busy.server.stats().methods["Lab.write"].calls < 3)
    expect(await stub.write("")).toBe("free");
});
