import { withOptions } from "rpcgen";
import { describe, expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { foreignLab } from "../support/avsc-lab.js";
import { collect, eventually, fate, never, plateau, whenAborted } from "../support/observe.js";
import { relayedLab, vacantAddress } from "../support/relay.js";
import { gate, lab, service } from "../support/services.js";

const WINDOW_CALLS = 16_384;
const echo = (text) => text;
const numbers = (length) => Array.from({ length }, (_, index) => String(index));

describe.each([
  ["rpcgen", (handlers, client) => relayedLab(handlers, { client })],
  ["avsc", foreignLab],
])("tells to %s", (_, open) => {
  test("start in order with asks, and close() delivers them", async () => {
    const seen: string[] = [];
    const record = (text) => (seen.push(text), text);
    const { stub, client } = await open({ note: record, echo: record }, {});
    const asks = numbers(2000).map((text, index) =>
      index % 7 ? stub.note(text) : stub.echo(text),
    );
    await Promise.all([client.close(), ...asks]);
    await eventually(() => expect(seen).toEqual(numbers(2000)));
    expect(client.errors).toEqual([]);
  });

  test("throw at the byte cap behind a stalled peer, and flush() waits for room", async () => {
    let received = 0;
    const handlers = { note: () => void received++, echo };
    const { stub, client, network } = await open(handlers, { maxPendingBytes: 2 ** 20 });
    await client.ping(stub);
    for (const socket of network.sockets) socket.pause();
    const text = "x".repeat(2 ** 16);
    let sent = 0;
    expect(() => {
      for (; sent < 2000; sent++) stub.note(text);
    }).toThrow(expect.objectContaining({ code: "RESOURCE_EXHAUSTED", outcome: "not-executed" }));
    const onFlushed = vi.fn();
    const flushed = client.flush(stub).then(onFlushed);
    await new Promise(setImmediate);
    expect(onFlushed).not.toHaveBeenCalled();
    for (const socket of network.sockets) socket.resume();
    await flushed;
    stub.note(text);
    await stub.echo("");
    expect([received, client.errors]).toEqual([sent + 1, []]);
  });

  test("reach onError when they are written to a broken connection", async () => {
    const { stub, client, network } = await open({ note() {} }, {});
    await client.ping(stub);
    for (const socket of network.sockets) socket.resetAndDestroy();
    stub.note("");
    await eventually(() => expect(client.errors).toMatchObject([{ code: "UNAVAILABLE" }]));
  });
});

describe("tells", () => {
  test("a bad argument, or a closed service, throws at the caller", async () => {
    const { stub, client } = await lab({});
    expect(() => stub.note(7)).toThrow("text: expected a string");
    await client.close();
    expect(() => stub.note("")).toThrow("the service is closed");
  });

  test("one that finds no server reaches onError with its method's name", async () => {
    const lost = gate();
    const client = service({ retryForMs: 0, onError: (...report) => lost.open(report) });
    const stub = client.connect(LabProtocol, (await vacantAddress()).address);
    stub.note("");
    await client.flush(stub);
    expect(await lost.opened).toMatchObject([
      { code: "UNAVAILABLE", outcome: "not-executed" },
      { method: "Lab.note" },
    ]);
  });

  test("onError may send a lost one again", async () => {
    const note = vi.fn();
    const client = { onError: () => stub.note("again") };
    const { stub, network } = await relayedLab({ note }, { client });
    network.holdRequests();
    for (const text of numbers(3)) stub.note(text);
    network.cut();
    await eventually(() =>
      expect(note.mock.calls.map(([text]) => text)).toEqual(Array(3).fill("again")),
    );
  });

  test("those that close() has no time for reach onError", async () => {
    const { stub, client, network } = await relayedLab({ note() {} });
    network.holdRequests();
    stub.note("");
    await client.close({ graceMs: 20 });
    expect(client.errors).toMatchObject([{ code: "CANCELLED", outcome: "unknown" }]);
  });
});

describe("the window", () => {
  test("holds the excess at the client, and a cancel and a stream's credit pass it", async () => {
    const [held, reason] = [gate(), gate()];
    const handlers = {
      note() {},
      echo: (text) => held.opened.then(() => text),
      read: (_, { signal }) => whenAborted(signal).then(reason.open),
      download: (count) => Array(count).fill(new Uint8Array(2 ** 16)),
    };
    const { stub, server } = await relayedLab(handlers, { server: { maxQueueWaitMs: 60_000 } });
    const controller = new AbortController();
    const cancelled = fate(withOptions(stub, { signal: controller.signal }).read(""));
    const stream = stub.download(64)[Symbol.asyncIterator]();
    await stream.next();
    const calls = numbers(WINDOW_CALLS + 100).map((text) => stub.echo(text));
    const taken = () => server.stats().queueLength + server.stats().runningCalls;
    await eventually(() => expect(taken()).toBeGreaterThanOrEqual(WINDOW_CALLS));
    expect(await plateau(taken)).toBe(WINDOW_CALLS);

    expect(await fate(withOptions(stub, { timeoutMs: 5 }).echo(""))).toBe(
      "DEADLINE_EXCEEDED not-executed",
    );
    controller.abort();
    expect(await reason.opened).toMatchObject({ code: "CANCELLED" });
    expect(await collect(stream)).toHaveLength(63);
    held.open();
    expect(await Promise.all(calls)).toEqual(numbers(WINDOW_CALLS + 100));
    await cancelled;
  });

  test("is bounded in bytes too", async () => {
    const held = gate();
    const blob = vi.fn(() => held.opened.then(() => new Uint8Array()));
    const { stub } = await lab({ blob });
    const calls = numbers(10).map(() => stub.blob(new Uint8Array(8 * 2 ** 20)));
    await eventually(() => expect(blob.mock.calls.length).toBeGreaterThanOrEqual(8));
    expect(await plateau(() => blob.mock.calls.length)).toBe(8);
    held.open();
    await Promise.all(calls);
  });

  test("that a foreign server's unanswered calls fill is replaced", async () => {
    const { stub, client } = await foreignLab({ read: never, echo });
    await client.ping(stub);
    const controller = new AbortController();
    const view = withOptions(stub, { signal: controller.signal });
    const calls = numbers(WINDOW_CALLS).map(() => view.read(""));
    const next = stub.echo("next");
    controller.abort();
    await Promise.allSettled(calls);
    expect(await next).toBe("next");
  });
});
