import { setImmediate as turn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { withOptions } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { fate, never } from "../support/observe.js";
import { call, frame, PING, RawPeer, string } from "../support/raw-peer.js";
import { gate, lab, service } from "../support/services.js";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

async function retainedBytes() {
  // Buffers are freed a collection after their objects.
  for (let count = 0; count < 3; count++) await turn(collectGarbage());
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

test("a connection retains nothing of 50,000 finished calls", async () => {
  const { stub } = await lab({ echo: (text) => text });
  const text = "x".repeat(4096);
  let before = 0;
  for (let count = 20; count <= 50_000; count += 20) {
    await Promise.all(Array.from({ length: 20 }, () => stub.echo(text)));
    if (count === 5000) before = await retainedBytes();
  }
  expect((await retainedBytes()) - before).toBeLessThan(2 ** 20);
});

test("a small call that waits does not retain the traffic around it", async () => {
  const { server, port } = await lab({ note: never }, { server: { maxConcurrentCalls: 1 } });
  const peer = await RawPeer.open(port, LabProtocol.text);
  const padding = frame(2, PING, Buffer.alloc(30_000));
  const before = await retainedBytes();
  for (let count = 0; count < 500; count++) {
    peer.send(frame(1, call("note", string(""))), padding);
    await peer.next();
  }
  expect(server.stats().queueLength).toBe(499);
  expect((await retainedBytes()) - before).toBeLessThan(3 * 2 ** 20);
});

test("both signals of a view of a view hold, though nothing else refers to one", async () => {
  const { stub } = await lab({ echo: never });
  const lasting = withOptions(stub, { signal: new AbortController().signal, timeoutMs: 20_000 });
  const ending = fate(withOptions(lasting, { signal: AbortSignal.timeout(300) }).echo(""));
  await retainedBytes();
  expect(await ending).toMatch(/^CANCELLED/);
});

test("a lasting signal retains nothing of the views that were made with it", async () => {
  const { stub } = await lab({ echo: (text) => text });
  const lasting = withOptions(stub, { signal: new AbortController().signal });
  const view = () => withOptions(lasting, { signal: new AbortController().signal });
  let before = 0;
  for (let count = 100; count <= 30_000; count += 100) {
    await Promise.all(Array.from({ length: 100 }, () => view().echo("")));
    if (count === 2000) before = await retainedBytes();
  }
  expect((await retainedBytes()) - before).toBeLessThan(2 ** 20);
  await lasting.echo("");
});

describe("maxDecodedBytes is shared by all calls", () => {
  const MiB = 2 ** 20;
  const server = { maxDecodedBytes: 20 * MiB };
  const large = "x".repeat(4 * MiB);
  const refused = {
    code: "RESOURCE_EXHAUSTED",
    outcome: "not-executed",
    message: expect.stringContaining("maxDecodedBytes"),
  };
  const echo = () => "";

  test.each([
    ["arguments", (stub) => stub.read(large)],
    ["metadata", (stub) => withOptions(stub, { metadata: { a: large.slice(2 * MiB) } }).read("")],
  ])("%s count while their calls run, and leave room for others", async (_, send) => {
    const held = gate<string>();
    const made = await lab({ read: () => held.opened, echo }, { server });
    const running = Array.from({ length: 4 }, () => send(made.stub));
    await expect(send(made.stub)).rejects.toMatchObject(refused);
    await service().connect(LabProtocol, made.address).echo("x".repeat(MiB));
    held.open("");
    await Promise.all(running);
    await made.stub.echo(large.repeat(4));
  });

  test("the item that an upload's handler has read counts", async () => {
    async function* chat(lines) {
      for await (const line of lines) yield line[0];
    }
    const { stub } = await lab({ chat }, { server });
    async function* lines() {
      yield* [large, large];
      await never();
    }
    const open = async (items = stub.chat(lines())[Symbol.asyncIterator]()) => {
      await items.next();
      await items.next();
    };
    for (let count = 0; count < 4; count++) await open();
    await expect(open()).rejects.toThrow("maxDecodedBytes");
  });

  test("a handler that outlives its call counts until it ends, or can never end", async () => {
    const [held, started] = [gate<string>(), []];
    const read = (text) => (started.push(0), text[0] === "x" ? held.opened : never());
    const made = await lab({ read, echo }, { server });
    async function abandon(text) {
      const controller = new AbortController();
      const count = started.length;
      const ending = fate(withOptions(made.stub, { signal: controller.signal }).read(text));
      await expect.poll(() => started.length).toBe(count + 1);
      controller.abort();
      await ending;
    }
    await abandon(large.repeat(4));
    await expect(made.stub.echo(large)).rejects.toMatchObject(refused);
    held.open("");
    await abandon(`y${large.repeat(4)}`);
    await expect.poll(() => retainedBytes().then(() => made.stub.echo(large))).toBe("");
  });

  test("callers' protocols count", async () => {
    const { port, stub } = await lab({ echo }, { server });
    const open = (doc) => {
      const text = JSON.stringify({ protocol: "Lab", doc: doc.repeat(200_000), messages: {} });
      return RawPeer.open(port, text, { sendsText: true });
    };
    const first = await open("a");
    await expect(open("b")).rejects.toThrow("maxDecodedBytes");
    expect(await stub.echo(large)).toBe("");
    first.socket.destroy();
    await expect.poll(() => open("b")).toBeInstanceOf(RawPeer);
  });
});
