/** No caller can take all of something that callers share. The options are the defaults unless stated. */
import { setTimeout as sleep } from "node:timers/promises";
import { RpcEndpoint, withOptions } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Budgets } from "../../src/runtime/server/calls/budgets.js";
import { ConnectionStreams } from "../../src/runtime/server/calls/connection-streams.js";
import { httpLab } from "../support/http.js";
import { collect, fate, never, plateau } from "../support/observe.js";
import { call, frame, RawPeer, string } from "../support/raw-peer.js";
import { gate, lab, service } from "../support/services.js";

const KiB = 1024;
const MiB = 2 ** 20;
const echo = (text) => text;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const ignore = () => {};
const busy = (ms) => {
  for (const end = performance.now() + ms; performance.now() < end;);
};
const another = (address) => service({ onError: ignore }).connect(LabProtocol, address);

describe("the queue and the slots", () => {
  test.each(["read", "note"])("three floods of %s that never end leave room", async (method) => {
    const handlers = { read: never, note: never, echo };
    const { server, stub, address } = await lab(handlers, { server: { maxQueueWaitMs: 60_000 } });
    for (const flood of times(3, () => another(address))) {
      times(16_384, () => flood[method]("")?.catch(ignore));
    }
    const taken = ({ queueLength, runningCalls, refusedCalls } = server.stats()) =>
      queueLength + runningCalls + refusedCalls;
    await expect.poll(taken).toBe(3 * 16_384);
    await expect.poll(() => server.stats().runningCalls).toBeGreaterThan(9500);
    await plateau(() => server.stats().runningCalls);
    expect(await Promise.all(times(50, () => stub.echo("a")))).toHaveLength(50);
  });

  test("a caller that was held at its share goes on when another leaves", async () => {
    const server = { maxConcurrentCalls: 4000, maxQueueWaitMs: Infinity };
    const made = await lab({ read: never }, { server });
    const leaving = new AbortController();
    const other = withOptions(another(made.address), { signal: leaving.signal });
    for (const stub of [other, made.stub]) times(3000, () => stub.read("").catch(ignore));
    await expect.poll(() => made.server.stats().queueLength).toBeGreaterThan(2000);
    leaving.abort();
    await expect
      .poll(() => made.server.stats())
      .toMatchObject({ runningCalls: 3000, queueLength: 0 });
  });

  /** How many of the flood's calls start between a light call's arrival and its start. */
  async function overtaken({ server, stub }, light, runs, release) {
    const flood = times(100, () => stub.echo("heavy"));
    await expect.poll(() => server.stats().queueLength).toBe(99);
    const answer = light.echo("light");
    await expect.poll(() => server.stats().queueLength).toBe(100);
    release();
    await Promise.all([answer, ...flood]);
    return runs.indexOf("light") - 1;
  }

  test.each([
    ["connections", lab],
    ["HTTP clients", httpLab],
  ])("%s take turns", async (_, open) => {
    const [runs, held] = [[], gate()];
    const handlers = { echo: (text) => (runs.push(text), held.opened.then(() => text)) };
    const made = await open(handlers, {
      server: { maxConcurrentCalls: 1, maxQueueWaitMs: 60_000 },
    });
    expect(await overtaken(made, another(made.address ?? made.url), runs, held.open)).toBe(1);
  });

  test("a serial endpoint lets a call pass another caller's long backlog", async () => {
    const [runs, held] = [[], gate()];
    const server = service({ maxQueueWaitMs: 60_000 });
    const endpoint = new RpcEndpoint(LabProtocol, { serial: true });
    endpoint.echo = (text) => (runs.push(text), held.opened.then(() => text));
    await server.start(endpoint);
    const { address } = await server.listen();
    const made = { server, stub: another(address) };
    expect(await overtaken(made, another(address), runs, held.open)).toBe(8);
  });

  test("a call that expires in the queue is known not to have run, and ends on time", async () => {
    const { stub } = await lab({ read: never, echo }, { server: { maxConcurrentCalls: 1 } });
    void stub.read("").catch(ignore);
    // The refusal has 25 ms to arrive, which a busy machine may take from any one call.
    const expire = async () => {
      const start = performance.now();
      const ending = await fate(withOptions(stub, { timeoutMs: 100 }).echo(""));
      return [ending, performance.now() - start >= 100];
    };
    await expect.poll(expire).toEqual(["DEADLINE_EXCEEDED not-executed", true]);
  });
});

describe("the queue's bytes", () => {
  const server = { maxQueuedBytes: 32 * MiB, maxQueueWaitMs: 60_000 };

  test("peers that do not read cannot fill them", async () => {
    const reply = "x".repeat(8 * MiB);
    const made = await lab({ read: () => reply, echo }, { server });
    const request = frame(1, call("read", string("x".repeat(32 * KiB))));
    for (let count = 0; count < 2; count++) {
      const peer = await RawPeer.open(made.port, LabProtocol.text);
      peer.socket.pause();
      const refused = made.server.stats().refusedCalls;
      peer.send(...times(1100, () => request));
      await expect.poll(() => made.server.stats().refusedCalls).toBeGreaterThan(refused);
    }
    expect(await made.stub.echo("x".repeat(64 * KiB))).toHaveLength(64 * KiB);
  });

  test("producers of large tells are slowed down, and lose none", async () => {
    const held = gate();
    let started = 0;
    const made = await lab({ note: () => (started++, held.opened), echo }, { server });
    const producers = times(3, () => service());
    for (const rpc of producers) {
      const stub = rpc.connect(LabProtocol, made.address);
      times(300, () => stub.note("x".repeat(64 * KiB)));
    }
    expect(await plateau(() => started)).toBeLessThan(512);
    expect(await made.stub.echo("a")).toBe("a");
    held.open();
    await expect.poll(() => started).toBe(900);
    expect(producers.flatMap(({ errors }) => errors)).toEqual([]);
  });
});

test("one caller cannot fill the retry cache", async () => {
  const made = await lab(
    { write: (key) => key || never() },
    { server: { retryCacheBytes: 2 * MiB } },
  );
  const flood = another(made.address);
  times(5000, () => flood.write("").catch(ignore));
  await expect.poll(() => made.server.stats().refusedCalls).toBeGreaterThan(0);
  expect(await made.stub.write("a")).toBe("a");
});

describe("streams", () => {
  const chunk = new Uint8Array(64 * KiB);
  // 300 windows of credit would be 150 MiB.
  const server = { maxBufferedBytes: 16 * MiB };

  test("many downloads on one connection all finish, beside an ask", async () => {
    const started = gate();
    async function* download(count) {
      await started.opened;
      yield* Array(count).fill(chunk);
    }
    const made = await lab(
      { download, echo: (text) => started.opened.then(() => text) },
      { server },
    );
    const all = times(300, () => collect(made.stub.download(9)).then(({ length }) => length));
    const ask = made.stub.echo("a");
    await expect.poll(() => made.server.stats().runningCalls).toBe(301);
    started.open();
    expect(await Promise.all([ask, ...all])).toEqual(["a", ...times(300, () => 9)]);
  });

  test("many uploads all finish, though their handlers read late", async () => {
    const started = gate();
    const upload = (chunks) => started.opened.then(() => collect(chunks)).then((all) => all.length);
    const made = await lab({ upload, echo }, { server });
    const all = times(300, () => made.stub.upload(Array(9).fill(chunk)));
    await expect.poll(() => made.server.stats().runningCalls).toBe(300);
    expect(await plateau(() => made.server.stats().bufferedBytes)).toBeLessThan(5 * MiB);
    expect(await made.stub.echo("a")).toBe("a");
    started.open();
    expect(await Promise.all(all)).toEqual(times(300, () => 9));
    expect(made.server.stats().bufferedBytes).toBe(0);
  });

  test("uploads that nobody reads leave credit for one that is read", async () => {
    const made = await lab({ upload: never, chat: (lines) => lines }, { server });
    times(100, () => made.stub.upload(Array(9).fill(chunk)).catch(ignore));
    await expect.poll(() => made.server.stats().runningCalls).toBe(100);
    const lines = times(20_000, String);
    expect(await collect(made.stub.chat(lines))).toEqual(lines);
  });

  test("uploads get credit in the order they ask, after one that keeps its turn", async () => {
    const streams = new ConnectionStreams(new Budgets({ maxBufferedBytes: 64 * MiB }));
    const served = [];
    // Each takes all the credit that there is for now, so the next must wait.
    const ask = (name, keepsTurn) =>
      streams.askForCredit(keepsTurn, () => (served.push(name), MiB));
    for (const name of ["first", "second", "third"]) ask(name, false);
    ask("first again", true);
    expect(served).toEqual(["first"]);
    await expect.poll(() => served).toEqual(["first", "first again", "second", "third"]);
  });

  test("a handler that never asks for its items still has their source ended", async () => {
    const made = await lab({ upload: () => sleep(20, 0) }, { server: { maxBufferedBytes: MiB } });
    const ended = times(3, () => gate());
    const source = ({ open }) => ({
      [Symbol.asyncIterator]: () => ({ next: never, return: open }),
    });
    await Promise.all(ended.map((end) => made.stub.upload(source(end))));
    expect(await Promise.all(ended.map(({ opened }) => opened))).toHaveLength(3);
  });

  test.each(["download", "upload"])("%ss that compute let the event loop turn", async (method) => {
    let [inTurn, most, total] = [0, 0, 0];
    const compute = () => {
      if (inTurn++ === 0) setImmediate(() => (inTurn = 0));
      most = Math.max(most, inTurn);
      total++;
      busy(1);
      return new Uint8Array();
    };
    const { stub } = await lab({
      *download(count) {
        while (count-- > 0) yield compute();
      },
      async upload(chunks) {
        await sleep(50);
        for await (const item of chunks) compute(item);
        return 0;
      },
    });
    const items = Array(10).fill(new Uint8Array());
    const run = { download: () => collect(stub.download(10)), upload: () => stub.upload(items) };
    await Promise.all(times(20, run[method]));
    expect(total).toBe(200);
    // Each of the 20 may have been handed an item before the first of them computed.
    expect(most).toBeLessThan(30);
  });
});
