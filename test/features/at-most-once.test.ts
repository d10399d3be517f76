import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { withOptions } from "rpcgen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { foreignLab } from "../support/avsc-lab.js";
import { eventually, fate, never, whenAborted } from "../support/observe.js";
import { listenRaw, relayedLab, vacantAddress } from "../support/relay.js";
import { gate, lab, service } from "../support/services.js";

const echo = (text) => text;

/** The first run of `method` is whole, but its reply is lost with the connection. */
async function losingReply(method, handler = echo, options = {}) {
  const run = vi.fn(handler).mockImplementationOnce((...args) => {
    parts.network.cut();
    return handler(...args);
  });
  const parts = await relayedLab({ [method]: run }, options);
  return { ...parts, run };
}

/** Moves the clock that deadlines are kept by, until the test ends. */
function skipTime(ms) {
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + ms);
  onTestFinished(() => clock.mockRestore());
}

describe("a server that cannot be reached", () => {
  test("fails the call with the system's error as the cause", async () => {
    const stub = service({ retryForMs: 100 }).connect(LabProtocol, (await vacantAddress()).address);
    await expect(stub.echo("")).rejects.toMatchObject({
      code: "UNAVAILABLE",
      outcome: "not-executed",
      cause: { code: "ECONNREFUSED" },
    });
  });

  test("gets the calls, in order and as they were made, once it is there", async () => {
    const { address, port } = await vacantAddress();
    const stub = service({ retryForMs: 30_000 }).connect(LabProtocol, address);
    const data = Uint8Array.of(1);
    const seen: unknown[] = [];
    stub.note("first");
    const call = stub.blob(data);
    data[0] = 2;
    await sleep(60);
    const server = service();
    const record = (value) => (seen.push(value.toString()), value);
    server.serve(LabProtocol, { note: record, blob: (bytes) => (record(bytes[0]), bytes) });
    await server.listen({ port });
    await call;
    expect(seen).toEqual(["first", "1"]);
  });

  test("is dialled less and less often, however many calls wait", async () => {
    const dials: number[] = [];
    const { address } = await listenRaw(
      (socket) => (dials.push(performance.now()), socket.destroy()),
    );
    const stub = service({ retryForMs: 30_000 }).connect(LabProtocol, address);
    for (let count = 0; count < 100; count++) stub.note("");
    await eventually(() => expect(dials.length).toBeGreaterThan(4));
    [25, 50, 100, 200].forEach((least, index) =>
      expect(dials[index + 1] - dials[index]).toBeGreaterThan(least - 5),
    );
  });

  test("is not tried past the call's deadline", async () => {
    const stub = service({ retryForMs: Infinity }).connect(
      LabProtocol,
      (await vacantAddress()).address,
    );
    expect(await fate(withOptions(stub, { timeoutMs: 80 }).echo(""))).toMatch("not-executed");
  });
});

describe("a lost connection", () => {
  test("fails a plain call, aborts its handler, and the next call dials again", async () => {
    const reason = gate();
    const { stub, run } = await losingReply("echo", (text, { signal }) =>
      text === "next" ? text : whenAborted(signal).then(reason.open),
    );
    expect(await fate(stub.echo(""))).toBe("UNAVAILABLE unknown");
    expect(await reason.opened).toMatchObject({ code: "CANCELLED" });
    expect(await stub.echo("next")).toBe("next");
    expect(run).toHaveBeenCalledTimes(2);
  });

  test("has an idempotent call sent again, with its metadata", async () => {
    const { stub, run } = await losingReply("read", (key, { metadata }) => key + metadata.tag);
    expect(await withOptions(stub, { metadata: { tag: "!" } }).read("key")).toBe("key!");
    expect(run).toHaveBeenCalledTimes(2);
  });

  test("is final with retryForMs: 0", async () => {
    const { stub } = await losingReply("read", echo, { client: { retryForMs: 0 } });
    expect(await fate(stub.read(""))).toBe("UNAVAILABLE unknown");
  });

  test.each([
    ["finds no server", { retryForMs: 100 }, {}],
    ["is cancelled", {}, { timeoutMs: 100 }],
  ])("leaves the outcome unknown where the retry %s", async (_, client, options) => {
    const { stub, network } = await losingReply("read", echo, { client });
    network.port = (await vacantAddress()).port;
    expect(await fate(withOptions(stub, options).read(""))).toMatch("unknown");
  });

  test("leaves it unknown where the retry is refused", async () => {
    const { stub, network } = await losingReply("read");
    network.port = (await lab({})).port;
    expect(await fate(stub.read(""))).toBe("UNIMPLEMENTED unknown");
  });

  test("ends a call that breaks every connection after ten attempts", async () => {
    const read = vi.fn(() => (network.cut(), ""));
    const { stub, network } = await relayedLab({ read }, { client: { retryForMs: Infinity } });
    expect(await fate(stub.read(""))).toBe("UNAVAILABLE unknown");
    expect(read).toHaveBeenCalledTimes(10);
  });

  test("has no more calls sent again than the budget allows, and new calls refill it", async () => {
    const { stub, network } = await relayedLab({ read: echo });
    const survivors = async (length) => {
      network.holdRequests();
      const calls = Array.from({ length }, () => stub.read(""));
      network.cut();
      return (await Promise.allSettled(calls)).filter(({ status }) => status === "fulfilled")
        .length;
    };
    expect(await survivors(1100)).toBe(1000);
    expect(await survivors(52)).toBe(10);
  });
});

describe("an at-most-once call", () => {
  test("gets the first run's result", async () => {
    const { stub, run } = await losingReply("write");
    expect(await stub.write("key")).toBe("key");
    expect(run).toHaveBeenCalledTimes(1);
    expect(run.mock.calls[0][1].metadata).toEqual({});
  });

  test.each([
    [new Rejected("no"), { reason: "no" }],
    [new Error("no"), { code: "INTERNAL", outcome: "executed" }],
  ])("gets the first run's %s", async (error, expected) => {
    const { stub, run } = await losingReply("write", () => Promise.reject(error));
    await expect(stub.write("")).rejects.toMatchObject(expected);
    expect(run).toHaveBeenCalledTimes(1);
  });

  test("runs on its retry if the request was lost", async () => {
    const write = vi.fn(echo);
    const { stub, network } = await relayedLab({ write });
    network.holdRequests();
    const call = stub.write("key");
    network.cut();
    expect(await call).toBe("key");
    expect(write).toHaveBeenCalledTimes(1);
  });

  test("is not run again by a first attempt that arrives after its retry", async () => {
    const write = vi.fn(echo);
    const { client, port } = await lab({ write });
    const delayed: Buffer[] = [];
    let first;
    const { address } = await listenRaw((near) => {
      const far = connect(port, "127.0.0.1");
      onTestFinished(() => void far.destroy());
      near.pipe(far).pipe(near);
      first ??= { near, far };
    });
    const stub = client.connect(LabProtocol, address);
    await client.ping(stub);
    first.near
      .unpipe()
      .once("data", (bytes) => (delayed.push(bytes), first.near.destroy()))
      .resume();
    await stub.write("delayed");
    await stub.write("next");
    first.far.unpipe().write(delayed[0]);
    const reply = await new Promise((resolve) => first.far.once("data", resolve).resume());
    expect(String(reply)).toContain("delayed");
    expect(write).toHaveBeenCalledTimes(2);
  });

  test.each(["answer", "cancel"])("joins a run that goes on, up to its %s", async (ending) => {
    const held = gate<string>();
    const { stub, run, server } = await losingReply("write", () => held.opened);
    const controller = new AbortController();
    const call = withOptions(stub, { signal: controller.signal }).write("");
    await eventually(() =>
      expect(server.stats()).toMatchObject({ runningCalls: 2, connections: 1 }),
    );
    const { signal } = run.mock.calls[0][1];
    expect(signal.aborted).toBe(false);
    if (ending === "answer") {
      held.open("done");
      expect(await call).toBe("done");
    } else {
      controller.abort();
      expect(await fate(call)).toBe("CANCELLED unknown");
      await eventually(() => expect(signal.aborted).toBe(true));
    }
    expect(run).toHaveBeenCalledTimes(1);
  });

  test("keeps running when its retry's connection is lost too", async () => {
    const held = gate<string>();
    const { stub, run, server, network } = await losingReply("write", () => held.opened);
    const call = stub.write("");
    await eventually(() => expect(server.stats().runningCalls).toBe(2));
    network.cut();
    await eventually(() => expect(network.dials).toHaveLength(3));
    held.open("done");
    expect(await call).toBe("done");
    expect(run).toHaveBeenCalledTimes(1);
  });

  test("is not sent to a restarted server", async () => {
    const write = vi.fn(echo);
    const { stub, network } = await losingReply("write");
    network.port = (await lab({ write })).port;
    expect(await fate(stub.write(""))).toBe("UNAVAILABLE unknown");
    expect(write).not.toHaveBeenCalled();
    expect(await stub.write("next")).toBe("next");
  });

  test("is not sent again once the server may have forgotten it", async () => {
    const client = { timeoutMs: Infinity };
    const { stub, run } = await losingReply("write", (key) => (skipTime(61_000), key), { client });
    expect(await fate(stub.write(""))).toBe("UNAVAILABLE unknown");
    expect(run).toHaveBeenCalledTimes(1);
  });

  test("is sent only once to a server with no cache", async () => {
    const { stub, run } = await losingReply("write", echo, { server: { retryCacheBytes: 0 } });
    expect(await fate(stub.write(""))).toBe("UNAVAILABLE unknown");
    expect(run).toHaveBeenCalledTimes(1);
  });

  test("is sent only once to a foreign server, and an idempotent one again", async () => {
    const handler = () => vi.fn(echo).mockImplementationOnce(() => (network.cut(), never()));
    const [write, read] = [handler(), handler()];
    const { stub, network } = await foreignLab({ write, read });
    expect(await fate(stub.write(""))).toBe("UNAVAILABLE unknown");
    expect(await stub.read("key")).toBe("key");
    expect(write).toHaveBeenCalledTimes(1);
  });
});

describe("the retry cache", () => {
  test("forgets a call as soon as its caller has the reply", async () => {
    const { stub, server } = await lab({ write: echo });
    await Promise.all(Array.from({ length: 200 }, () => stub.write("x".repeat(1000))));
    await eventually(() => expect(server.stats().retryCacheBytes).toBe(0));
  });

  test("is not filled by callers that make one call and leave", async () => {
    const { address } = await lab({ write: echo }, { server: { retryCacheBytes: 1000 } });
    for (let count = 0; count < 5; count++) {
      const client = service();
      expect(await client.connect(LabProtocol, address).write("x".repeat(1000))).toHaveLength(1000);
      await client.close();
    }
  });

  test("refuses when full and never evicts, until its entries are old", async () => {
    const { stub, run } = await losingReply("write", echo, { server: { retryCacheBytes: 1 } });
    expect(await stub.write("kept")).toBe("kept");
    expect(await fate(stub.write("refused"))).toBe("RESOURCE_EXHAUSTED not-executed");
    skipTime(301_000);
    expect(await stub.write("later")).toBe("later");
    expect(run.mock.calls.map(([key]) => key)).toEqual(["kept", "later"]);
  });

  test("never gives one principal another's reply", async () => {
    const names = ["first", "second"];
    const server = { authenticate: () => names.shift() };
    const { stub } = await losingReply("write", (_, { peer }) => peer.principal, { server });
    expect(await stub.write("")).toBe("second");
  });
});
