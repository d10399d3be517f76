import { getEventListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcError, withOptions } from "rpcgen";
import { describe, expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { foreignLab } from "../support/avsc-lab.js";
import { collect, eventually, fate, never, whenAborted } from "../support/observe.js";
import { listenRaw, relayedLab } from "../support/relay.js";
import { gate, lab, service } from "../support/services.js";

const echo = (text) => text;

describe("withOptions", () => {
  test("gives a view on the same connection, and leaves the stub alone", async () => {
    const { stub, server } = await lab({ echo: (_, { metadata }) => JSON.stringify(metadata) });
    const outer = withOptions(stub, { metadata: { a: "1", b: "1" } });
    const inner = withOptions(outer, { metadata: { b: "2", é: "𝄞" } });
    const seen = await Promise.all([stub, outer, inner].map((view) => view.echo("")));
    expect(seen).toEqual(["{}", '{"a":"1","b":"1"}', '{"a":"1","b":"2","é":"𝄞"}']);
    expect(inner.getAddress()).toBe(stub.getAddress());
    expect(server.stats().connections).toBe(1);
  });

  test.each([
    [{ timeoutMs: "5" }, "timeoutMs must be a number"],
    [{ timeoutMs: NaN }, "timeoutMs must be a number"],
    [{ deadline: new Date() }, "deadline must be a number"],
    [{ signal: new AbortController() }, "signal must be an AbortSignal"],
    [{ metadata: { a: 1 } }, '"a" is not a string'],
    [{ metadata: { "rpcgen.once": "" } }, "is reserved"],
    [{ metadata: new Map([["a", "1"]]) }, "metadata must be an object of strings"],
    [{ metadata: "a=1" }, "metadata must be an object of strings"],
  ])("refuses %o", (options, message) => {
    const stub = service().connect(LabProtocol, "avro://127.0.0.1:1");
    expect(() => withOptions(stub, options)).toThrow(message);
  });

  test.each([0, 1])("a view of a view heeds signal %i", async (index) => {
    const { stub } = await lab({ echo: never });
    const controllers = [new AbortController(), new AbortController()];
    const call = controllers
      .reduce((view, { signal }) => withOptions(view, { signal }), stub)
      .echo("");
    controllers[index].abort();
    expect(await fate(call)).toBe("CANCELLED not-executed");
  });

  test("calls that share a signal put one listener on it, and take it off", async () => {
    const { stub } = await lab({ echo });
    const { signal } = new AbortController();
    const calls = Array.from({ length: 100 }, () => withOptions(stub, { signal }).echo(""));
    expect(getEventListeners(signal, "abort")).toHaveLength(1);
    await Promise.all(calls);
    expect(getEventListeners(signal, "abort")).toHaveLength(0);
  });
});

describe("errors", () => {
  test("a declared error arrives as an instance of its class", async () => {
    const { stub } = await lab({ echo: (text) => Promise.reject(new Rejected(text)) });
    const error = await stub.echo("why").catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Rejected);
    expect(error).toMatchObject({ reason: "why", message: "rejected: why" });
  });

  test.each([
    ["INTERNAL executed", () => Promise.reject(new Error("secret"))],
    ["INTERNAL executed", () => undefined],
    ["NOT_FOUND executed", () => Promise.reject(new RpcError("NOT_FOUND", "no such thing"))],
    ["UNIMPLEMENTED not-executed", undefined],
  ])("%s leaves the connection open", async (expected, read) => {
    const { stub, network } = await relayedLab({ echo, read });
    expect(await fate(stub.read(""))).toBe(expected);
    expect(await stub.echo("next")).toBe("next");
    expect(network.dials).toHaveLength(1);
  });

  test("a bad argument is refused before and after the dial, and spoils no other call", async () => {
    const { stub } = await lab({ echo });
    for (let round = 0; round < 2; round++) {
      const calls = [stub.echo("a"), stub.echo(7).catch((error) => error), stub.echo("b")];
      const refusal = { code: "INVALID_ARGUMENT", outcome: "not-executed" };
      expect(await Promise.all(calls)).toMatchObject(["a", refusal, "b"]);
    }
  });

  test.each(["client", "server"])("the %s's size limit fails one call only", async (side) => {
    const handlers = { echo, read: (size) => "x".repeat(Number(size)) };
    const { stub } = await lab(handlers, { [side]: { maxMessageBytes: 1000 } });
    const calls = [fate(stub.echo("x".repeat(1001))), fate(stub.read("1001")), stub.echo("fits")];
    expect(await Promise.all(calls)).toEqual([
      "RESOURCE_EXHAUSTED not-executed",
      "RESOURCE_EXHAUSTED executed",
      "fits",
    ]);
  });

  test("a foreign server's system error has an unknown outcome", async () => {
    const { stub } = await foreignLab({ echo: () => Promise.reject(new Error("no")) });
    expect(await fate(stub.echo(""))).toBe("INTERNAL unknown");
  });

  test("a foreign reply over the limit is not asked for again", async () => {
    const read = vi.fn(() => "x".repeat(2000));
    const { stub } = await foreignLab({ read }, { maxMessageBytes: 1000 });
    expect(await fate(stub.read(""))).toBe("RESOURCE_EXHAUSTED unknown");
    expect(read).toHaveBeenCalledTimes(1);
  });

  test("options that make the dial throw fail the call, and leave nothing waiting", async () => {
    const { address } = await listenRaw(() => {});
    const client = service();
    const tls = { key: "no key", cert: "no certificate" };
    const stub = client.connect(LabProtocol, address.replace("avro", "avros"), { tls });
    const error = await stub.echo("").catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "INVALID_ARGUMENT", outcome: "not-executed" });
    expect(error.cause.code).toMatch(/^ERR_OSSL/);
    await client.close({ graceMs: Infinity });
  });

  test("a call that fails while it is being sent does not hold up close()", async () => {
    const { address } = await listenRaw(() => {});
    const client = service();
    const stub = client.connect(LabProtocol, address.replace("avro", "http"));
    const first = new AbortController();
    const dialing = withOptions(stub, { signal: first.signal }).echo("");
    const metadata = { huge: "x".repeat(65 * 2 ** 20) };
    expect(await fate(withOptions(stub, { metadata }).echo(""))).toMatch("RESOURCE_EXHAUSTED");
    first.abort();
    await fate(dialing);
    await client.close({ graceMs: Infinity });
  });
});

describe("deadlines and cancellation", () => {
  test.each([
    ["DEADLINE_EXCEEDED", { timeoutMs: 0 }],
    ["DEADLINE_EXCEEDED", { timeoutMs: -1 }],
    ["DEADLINE_EXCEEDED", { deadline: 1 }],
    ["CANCELLED", { signal: AbortSignal.abort() }],
    ["DEADLINE_EXCEEDED", { signal: AbortSignal.abort(new RpcError("DEADLINE_EXCEEDED", "")) }],
  ])("a call that is over already is not sent: %s for %o", async (code, options) => {
    const handler = vi.fn();
    const { stub } = await relayedLab({ echo, read: handler, note: handler, download: handler });
    const view = withOptions(stub, options);
    expect(await fate(view.read(""))).toBe(`${code} not-executed`);
    expect(await fate(collect(view.download(1)))).toBe(`${code} not-executed`);
    expect(await fate((async () => view.note(""))())).toBe(`${code} not-executed`);
    await stub.echo("");
    expect(handler).not.toHaveBeenCalled();
  });

  test("the service's timeout ends an ask, and aborts its handler", async () => {
    const reason = gate();
    const handlers = { echo: (_, { signal }) => whenAborted(signal).then(reason.open) };
    const { stub, client } = await lab(handlers, { client: { timeoutMs: 200 } });
    await client.ping(withOptions(stub, { timeoutMs: Infinity }));
    expect(await fate(stub.echo(""))).toBe("DEADLINE_EXCEEDED unknown");
    expect(await reason.opened).toMatchObject({ code: "DEADLINE_EXCEEDED" });
  });

  test("an abort ends an ask with its reason as the cause, and aborts its handler", async () => {
    const started = gate();
    const { stub, server } = await lab({
      echo: (_, { signal }) => (started.open(signal), never()),
    });
    const controller = new AbortController();
    const call = withOptions(stub, { signal: controller.signal }).echo("");
    const reason = whenAborted(await started.opened);
    controller.abort("enough");
    await expect(call).rejects.toMatchObject({
      code: "CANCELLED",
      outcome: "unknown",
      cause: "enough",
    });
    expect(await reason).toMatchObject({ code: "CANCELLED" });
    expect(server.stats().runningCalls).toBe(0);
  });

  test("the deadline travels as the time that is left", async () => {
    const { stub } = await lab({ echo: (_, { deadline }) => String(deadline! - Date.now()) });
    const left = Number(await withOptions(stub, { timeoutMs: 600_000 }).echo(""));
    expect(left).toBeGreaterThan(550_000);
    expect(left).toBeLessThan(600_005);
    expect(Number(await stub.echo(""))).toBeLessThan(30_005);
  });

  test.each([2 ** 31 - 1, 2 ** 31, 2 ** 53, Infinity])(
    "%d ms is not at once",
    async (timeoutMs) => {
      const { stub } = await lab({ echo: (text) => sleep(15, text) });
      expect(await withOptions(stub, { timeoutMs }).echo("a")).toBe("a");
      expect(await withOptions(stub, { deadline: Date.now() + timeoutMs }).echo("b")).toBe("b");
    },
  );

  test("a short timeout fires though a longer one was set first", async () => {
    const { stub } = await relayedLab({ echo: never });
    const ended: number[] = [];
    const end = (timeoutMs) =>
      withOptions(stub, { timeoutMs })
        .echo("")
        .catch(() => ended.push(timeoutMs));
    void end(Infinity);
    await Promise.all([end(100), end(10)]);
    expect(ended.toSorted()).toEqual([10, 100]);
  });

  test("a call that expires, or is cancelled, in the server's queue is not run", async () => {
    const [held, read] = [gate<string>(), vi.fn(echo)];
    const server = { maxConcurrentCalls: 1 };
    const parts = await relayedLab({ echo: () => held.opened, read }, { server });
    const controller = new AbortController();
    const first = parts.stub.echo("");
    const cancelled = fate(
      withOptions(parts.stub, { signal: controller.signal }).read("cancelled"),
    );
    await eventually(() => expect(parts.server.stats().queueLength).toBe(1));
    const expired = fate(withOptions(parts.stub, { timeoutMs: 20 }).read("expired"));
    controller.abort();
    await Promise.all([cancelled, expired]);
    await eventually(() => expect(parts.server.stats().refusedCalls).toBe(2));
    held.open("");
    await Promise.all([first, parts.stub.read("in time")]);
    expect(read.mock.calls.map(([key]) => key)).toEqual(["in time"]);
  });

  test.each(["DEADLINE_EXCEEDED", "CANCELLED"])("%s passes on to an onward call", async (code) => {
    const started = gate();
    const back = await relayedLab({
      echo: (_, context) => (started.open([context, whenAborted(context.signal)]), never()),
    });
    const front = await relayedLab({
      echo: (text, context) => withOptions(back.stub, context).echo(text),
    });
    const controller = new AbortController();
    const deadline = Date.now() + (code === "CANCELLED" ? 50_000 : 500);
    const options = { deadline, signal: controller.signal, metadata: { trace: "t" } };
    const call = fate(withOptions(front.stub, options).echo(""));
    const [context, reason] = await started.opened;
    expect(context.metadata).toEqual({ trace: "t" });
    expect(Math.abs(context.deadline - deadline)).toBeLessThan(10_000);
    if (code === "CANCELLED") controller.abort();
    expect(await call).toMatch(code);
    expect(await reason).toMatchObject({ code });
    expect(front.server.errors).toEqual([]);
  });
});

describe("late replies", () => {
  test("one is dropped, and never taken for another call's", async () => {
    const { stub, network, client } = await relayedLab({ echo });
    network.holdReplies();
    expect(await fate(withOptions(stub, { timeoutMs: 20 }).echo("late"))).toMatch("DEADLINE");
    const next = stub.echo("next");
    network.release();
    expect(await next).toBe("next");
    expect(client.errors).toEqual([]);
  });

  test("so is a foreign server's", async () => {
    const held = gate();
    const { stub, client } = await foreignLab({
      echo: (text) => (text === "next" && held.open(), held.opened.then(() => text)),
    });
    await client.ping(stub);
    expect(await fate(withOptions(stub, { timeoutMs: 20 }).echo("late"))).toMatch("DEADLINE");
    expect(await stub.echo("next")).toBe("next");
  });

  test("a serial is reused once it is answered, and no sooner, as avsc has only 2^16", async () => {
    const { stub, client, network } = await foreignLab({ echo, read: never });
    const serials: number[] = [];
    await client.ping(stub);
    for (const socket of network.sockets)
      socket.on("data", (frame) => serials.push(frame.readInt32BE()));
    await stub.echo("");
    await fate(withOptions(stub, { timeoutMs: 5 }).read(""));
    await eventually(() => expect(serials).toHaveLength(2));
    await stub.echo("");
    await stub.echo("");
    expect(serials).toEqual([1, 1, 2, 2]);
  });
});

describe("required extensions", () => {
  test.each([
    ["/teller", {}, 'cannot choose "teller"'],
    ["", { fencingToken: 1n }, "cannot check a fencing token"],
  ])("a foreign server gets no call that depends on %o %o", async (path, options, problem) => {
    const handler = vi.fn(echo);
    const { client, network } = await foreignLab({ echo: handler, note: handler });
    const stub = client.connect(LabProtocol, network.address + path, options);
    const refusal = { code: "FAILED_PRECONDITION", outcome: "not-executed" };
    stub.note("");
    await expect(stub.echo("")).rejects.toMatchObject(refusal);
    expect(client.errors).toMatchObject([
      { ...refusal, message: expect.stringContaining(problem) },
    ]);
    expect(handler).not.toHaveBeenCalled();
  });

  test("deadlines and metadata are optional, so a foreign server takes them", async () => {
    const { stub } = await foreignLab({ echo });
    expect(await withOptions(stub, { timeoutMs: 9000, metadata: { a: "b" } }).echo("x")).toBe("x");
  });
});

test("a handler's time counts what it computes after an await, beside quick calls", async () => {
  async function read() {
    await null;
    for (const end = performance.now() + 30; performance.now() < end;);
    return "";
  }
  const { stub, server } = await lab({ echo: async (text) => text, read });
  await stub.echo("");
  await Promise.all([stub.echo(""), stub.read(""), stub.echo("")]);
  expect(server.stats().methods["Lab.read"].handlingMs).toBeGreaterThanOrEqual(30);
});
