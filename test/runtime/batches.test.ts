/** Large batches borrow pooled memory, so each test reuses what it can at the worst moment. */
import { createHash } from "node:crypto";
import { Socket } from "node:net";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { defaultLimits } from "../../src/codec/limits.js";
import { takeBuffer } from "../../src/codec/spare-buffer.js";
import { acquireWriter } from "../../src/codec/writer-pool.js";
import { Outbox } from "../../src/runtime/wire/outbox.js";
import { memoryPipes } from "../../src/transports/memory.js";
import { collect } from "../support/observe.js";
import { relayedLab } from "../support/relay.js";
import { gate, lab } from "../support/services.js";

const KIB = 2 ** 10;
const MIB = 2 ** 20;

const bytesOf = (size, seed) => Buffer.alloc(size, `${seed} of ${size};`);
const hashOf = (data) => createHash("md5").update(data).digest("hex");

/** Writes over all the memory that is free for reuse, and leaves the pool empty. */
function spoilFreeMemory(size = 0) {
  for (let count = 0; count < 32; count++) acquireWriter(defaultLimits).buffer.fill(255);
  takeBuffer(size).fill(255);
}

// A batch that finds a much larger buffer in the pool is copied, and borrows nothing.
beforeEach(() => spoilFreeMemory());

test("messages of many sizes cross, and stay as they arrived", async () => {
  const kept = [];
  const { stub } = await lab({ blob: (data) => (kept.push(data), data) });
  const sizes = [10, 100 * KIB, 256 * KIB - 20, 256 * KIB, 700 * KIB, MIB, 9 * MIB];
  const sent = [...sizes, ...sizes].map(bytesOf);
  const replies = [];
  for (const data of sent) replies.push(await stub.blob(data));
  replies.push(...(await Promise.all(sent.map((data) => stub.blob(data)))));
  const expected = [...sent, ...sent].map(hashOf);
  expect([replies.map(hashOf), kept.map(hashOf)]).toEqual([expected, expected]);
});

test.each([MIB, 9 * MIB])("a call of %i bytes is sent again as it was made", async (size) => {
  const arrived = gate();
  const seen = [];
  const read = (key) => (seen.push(hashOf(key)), arrived.open(), "");
  const { stub, network } = await relayedLab({ read });
  // Room is made for three bytes a character, and only a batch that fills its room borrows.
  const key = "€".repeat(size / 3);
  network.holdReplies();
  const answer = stub.read(key);
  await arrived.opened;
  spoilFreeMemory(size);
  network.cut();
  await answer;
  expect(seen).toEqual([hashOf(key), hashOf(key)]);
});

test("a reply stays whole while a slow caller has yet to take it", async () => {
  const { server, stub, network } = await relayedLab({ blob: () => data });
  const data = bytesOf(24 * MIB, "mine");
  network.holdReplies();
  const answer = stub.blob(new Uint8Array(0));
  await expect.poll(() => server.stats().bufferedBytes).toBeGreaterThan(MIB);
  spoilFreeMemory(data.length);
  network.release();
  expect(hashOf(await answer)).toBe(hashOf(data));
});

test("bytes stay whole once the far end of a local pipe has them", async () => {
  const [near, far] = memoryPipes();
  const arrived = gate<Uint8Array>();
  far.start({ onData: arrived.open, onProgress() {} });
  const outbox = new Outbox(defaultLimits, (batch) => near.write(batch));
  const data = bytesOf(MIB, "mine");
  outbox.begin(1).putRaw(data);
  outbox.commit();
  const chunk = await arrived.opened;
  await new Promise(setImmediate);
  spoilFreeMemory();
  expect(hashOf(chunk.subarray(-MIB))).toBe(hashOf(data));
});

test("a borrowed buffer goes back to the pool once the call is over", async () => {
  const { stub } = await lab({ blob: () => new Uint8Array(0) });
  await stub.blob(new Uint8Array(0));
  await stub.blob(bytesOf(MIB, "mine"));
  const sizes = Array.from({ length: 32 }, () => acquireWriter(defaultLimits).buffer.length);
  expect(sizes.filter((size) => size > MIB)).toHaveLength(1);
});

test.each([20, 40, 130])("%i KiB of bytes show no other call through their buffer", async (kib) => {
  const seen = [];
  const { stub } = await lab({ blob: (data) => (seen.push(data), data) });
  const sent = [bytesOf(6 * KIB, "other"), bytesOf(kib * KIB, "mine"), bytesOf(6 * KIB, "other")];
  for (let round = 0; round < 5; round++) {
    seen.push(...(await Promise.all(sent.map((data) => stub.blob(data)))));
  }
  const mine = seen.filter(({ length }) => length === kib * KIB);
  expect(mine.map(({ buffer }) => Buffer.from(buffer).includes("other"))).toEqual(
    Array(10).fill(false),
  );
});

test("a streamed item shows no other item through its buffer", async () => {
  const items = [bytesOf(6 * KIB, "other"), bytesOf(20 * KIB, "mine")];
  const seen = [];
  const upload = async (chunks) => (await collect(chunks, seen)).length;
  const { stub } = await lab({ download: () => items, upload });
  await stub.upload(items);
  await collect(stub.download(0), seen);
  const showsOther = seen.map(({ buffer }) => Buffer.from(buffer).includes("other"));
  expect(showsOther).toEqual([true, false, true, false]);
});

test("calls one by one are written at once, and calls made together share a write", async () => {
  const { stub, port } = await lab({ echo: async (text) => text });
  await stub.echo("");
  const write = vi.spyOn(Socket.prototype, "write");
  // With the clock stopped, no pause of the machine ends the handlers' turn amid the calls.
  vi.spyOn(performance, "now").mockReturnValue(performance.now());
  onTestFinished(() => void vi.restoreAllMocks());
  const writesOf = async (count) => {
    write.mockClear();
    const writes = (side) => write.mock.contexts.filter((socket) => socket[side] === port).length;
    const calls = Array.from({ length: count }, () => stub.echo(""));
    const atOnce = writes("remotePort");
    await Promise.all(calls);
    return { atOnce, client: writes("remotePort"), server: writes("localPort") };
  };
  expect(await writesOf(1)).toEqual({ atOnce: 1, client: 1, server: 1 });
  await writesOf(8);
  expect(await writesOf(8)).toEqual({ atOnce: 0, client: 1, server: 1 });
});
