import { withOptions } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { call, frame, RawPeer, string } from "../support/raw-peer.js";
import { gate, lab, service } from "../support/services.js";

const refused = (option: string) => ({
  code: "RESOURCE_EXHAUSTED",
  outcome: "not-executed",
  message: expect.stringContaining(option),
});
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const settle = (promise: Promise<unknown>) => promise.catch((error) => error);

/** A server whose one slot is taken until `release`. */
async function stalled(options = {}) {
  const [started, released] = [gate(), gate()];
  const runs: string[] = [];
  const echo = (text) => (runs.push(text), text);
  const read = () => (started.open(), released.opened.then(() => ""));
  const server = { maxConcurrentCalls: 1, maxQueueWaitMs: Infinity, ...options };
  const made = await lab({ echo, note: echo, read }, { server });
  void settle(made.stub.read(""));
  await started.opened;
  const queued = (length: number) =>
    expect.poll(() => made.server.stats().queueLength).toBe(length);
  const another = () => service().connect(LabProtocol, made.address);
  return { ...made, runs, queued, another, release: released.open };
}

describe("the plain queue", () => {
  test("refuses what is beyond its count at once, and still answers a ping", async () => {
    const { server, client, stub, runs, release } = await stalled({ maxQueuedCalls: 3 });
    const calls = times(5, (index) => settle(stub.echo(`${index}`)));
    expect(await Promise.all(calls.slice(3))).toMatchObject(
      times(2, () => refused("maxQueuedCalls")),
    );
    await client.ping(stub);
    expect(server.stats()).toMatchObject({ queueLength: 3, runningCalls: 1, refusedCalls: 2 });
    release();
    await Promise.all(calls);
    expect(runs).toEqual(["0", "1", "2"]);
  });

  test("is bounded in bytes, which come back", async () => {
    const { stub, release } = await stalled({ maxQueuedBytes: 25_000 });
    const send = () => settle(stub.echo("x".repeat(10_000)));
    const calls = times(3, send);
    expect(await calls[2]).toMatchObject(refused("maxQueuedBytes"));
    release();
    await Promise.all(calls);
    for (let count = 0; count < 10; count++) expect(await send()).toHaveLength(10_000);
  });

  test("does not run a call that expired in it", async () => {
    const { stub, runs, queued, release } = await stalled();
    const late = settle(withOptions(stub, { timeoutMs: 30 }).echo("late"));
    expect(await late).toMatchObject({ code: "DEADLINE_EXCEEDED" });
    await queued(0);
    release();
    await stub.echo("next");
    expect(runs).toEqual(["next"]);
  });

  test("drops the asks of a caller that is gone, and keeps its tells", async () => {
    const { port, stub, runs, queued, release } = await stalled();
    const peer = await RawPeer.open(port, LabProtocol.text);
    peer.send(frame(1, call("echo", string("ask"))), frame(2, call("note", string("tell"))));
    await queued(2);
    peer.socket.destroy();
    await queued(1);
    release();
    await stub.echo("next");
    expect(runs).toEqual(["tell", "next"]);
  });

  test("A calls B calls A with no slot free: a refusal, and no deadlock", async () => {
    const options = { server: { maxConcurrentCalls: 1, maxQueueWaitMs: 300 } };
    const a = await lab({ echo: () => b.stub.echo(""), read: () => "" }, options);
    const b = await lab({ echo: () => a.stub.read("").catch(String) });
    expect(await a.stub.echo("")).toContain("maxQueueWaitMs");
    expect(await a.stub.read("")).toBe("");
  });

  test("streams hold no slot", async () => {
    const download = function* () {
      for (;;) yield new Uint8Array(100_000);
    };
    const { stub } = await lab(
      { download, echo: (text) => text },
      { server: { maxConcurrentCalls: 1 } },
    );
    await Promise.all(times(3, () => stub.download(0)[Symbol.asyncIterator]().next()));
    expect(await stub.echo("a")).toBe("a");
  });

  test("timers get their turn while it is worked off", async () => {
    let timerAt = Infinity;
    let count = 0;
    const echo = () => {
      if (count++ === 0) setTimeout(() => (timerAt = count));
      for (const end = performance.now() + 1; performance.now() < end;);
      return "";
    };
    const { stub } = await lab({ echo });
    await Promise.all(times(100, () => stub.echo("")));
    expect(timerAt).toBeLessThan(20);
  });
});

describe("the fair queue", () => {
  test.each([
    [false, 20],
    [true, 0],
  ])(
    "fairQueue: %s puts a light caller %i behind one with 20 connections",
    async (fairQueue, place) => {
      const { address, runs, queued, another, release } = await stalled({ fairQueue });
      const heavy = service();
      const stubs = times(20, (id) =>
        heavy.connect(LabProtocol, address, { credentials: { id: `${id}` } }),
      );
      const flood = times(200, (index) => stubs[index % 20].echo("heavy"));
      await queued(200);
      const light = another().echo("light");
      await queued(201);
      release();
      await Promise.all([light, ...flood]);
      expect(Math.abs(runs.indexOf("light") - place)).toBeLessThanOrEqual(1);
    },
  );

  test("refuses the heavy caller first, and knows it by its principal", async () => {
    const authenticate = ({ credentials }) => credentials.user ?? "heavy";
    const made = await stalled({ fairQueue: true, maxQueuedCalls: 40, authenticate });
    const flood = times(100, () => settle(made.stub.echo("heavy")));
    expect(await flood.at(-1)).toMatchObject(refused("maxQueuedCalls"));
    await expect(made.another().echo("twin")).rejects.toMatchObject(refused("maxQueuedCalls"));
    const light = service().connect(LabProtocol, made.address, { credentials: { user: "light" } });
    const answer = light.echo("light");
    await made.queued(11);
    made.release();
    expect(await answer).toBe("light");
  });

  test("keeps a connection's order as its caller sinks through the levels", async () => {
    const { stub, runs, queued, another, release } = await stalled({ fairQueue: true });
    const others = times(20, () => stub.echo("other"));
    await queued(20);
    const sinking = another();
    const calls = times(100, (index) => sinking[index % 2 ? "echo" : "note"](`${index}`));
    await queued(120);
    release();
    await Promise.all([...others, ...calls]);
    expect(runs.filter((text) => text !== "other")).toEqual(times(100, String));
  });
});

test.each([false, true])("a burst makes room for itself (fairQueue: %s)", async (fairQueue) => {
  const made = await lab({ echo: (text) => text }, { server: { fairQueue, maxQueuedCalls: 4 } });
  // A burst has 2 ms to make room in, which a busy machine may take away from any one of them.
  const burst = () => Promise.all(times(8, () => made.stub.echo("a")));
  await expect.poll(burst).toEqual(times(8, () => "a"));
});

describe("a peer that does not read", () => {
  async function deaf(options) {
    let runs = 0;
    const reply = "x".repeat(2 ** 20);
    const handlers = { read: () => (runs++, reply), echo: (text) => text };
    const made = await lab(handlers, { server: { maxQueueWaitMs: Infinity, ...options } });
    const peer = await RawPeer.open(made.port, LabProtocol.text);
    peer.socket.pause();
    const ask = (count) => peer.send(...times(count, () => frame(1, call("read", string("")))));
    return { ...made, peer, ask, runs: () => runs };
  }

  test("has no more of its calls run, and takes no places from others", async () => {
    const { server, stub, ask, runs } = await deaf({ maxQueuedCalls: 100 });
    const askMore = () => (ask(20), server.stats());
    await expect
      .poll(askMore)
      .toSatisfy(
        ({ bufferedBytes, queueLength }) => bufferedBytes > 2 ** 22 && queueLength === 100,
      );
    expect(await stub.echo("a")).toBe("a");
    expect(runs()).toBeLessThan(50);
  });

  test("is cut off after stallTimeoutMs, and its memory comes back", async () => {
    const { server, ask } = await deaf({ stallTimeoutMs: 100 });
    ask(100);
    await expect.poll(() => server.errors.join()).toContain("stallTimeoutMs");
    expect(server.stats()).toMatchObject({ bufferedBytes: 0, queueLength: 0, runningCalls: 0 });
  });

  test("is cut off at maxBufferedBytes, and nobody else is", async () => {
    const { server, stub, ask } = await deaf({ maxBufferedBytes: 3 * 2 ** 20 });
    await stub.echo("");
    ask(100);
    await expect.poll(() => server.errors.join()).toContain("maxBufferedBytes");
    await expect.poll(() => server.stats().connections).toBe(1);
  });
});

test("a foreign peer is paused at its window, and loses no tell", async () => {
  const { port, runs, server, release } = await stalled();
  const peer = await RawPeer.open(port, LabProtocol.text);
  peer.send(...times(40_000, (index) => frame(index, call("note", string(`${index}`)))));
  await expect.poll(() => server.stats().queueLength).toBeGreaterThanOrEqual(16_384);
  await RawPeer.open(port, LabProtocol.text);
  expect(server.stats().queueLength).toBeLessThan(20_000);
  release();
  await expect.poll(() => runs.length).toBe(40_000);
  expect(runs.join()).toBe(times(40_000, String).join());
});
