/** Larger batches borrow pooled memory, so each test reuses what it can at the worst moment. */
import { createHash } from "node:crypto";
import { Socket } from "node:net";
import { Duplex, PassThrough } from "node:stream";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { defaultLimits } from "../../src/codec/limits.js";
import { takeBuffer } from "../../src/codec/spare-buffer.js";
import { acquireWriter } from "../../src/codec/writer-pool.js";
import { Outbox } from "../../src/runtime/wire/outbox.js";
import { memoryPipes } from "../../src/transports/memory.js";
import { authority } from "../support/certificates.js";
import { collect } from "../support/observe.js";
import { relay, relayedLab } from "../support/relay.js";
import { gate, lab, service } from "../support/services.js";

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

describe.each(["avro", "avros"])("medium replies over %s", (scheme) => {
  const replyTo = ([seed]) => bytesOf(20 * KIB, seed);
  async function setUp() {
    const { ca, issue } = await authority();
    const server = service();
    server.serve(LabProtocol, { blob: replyTo });
    const { port } = await server.listen(scheme === "avros" ? { tls: await issue() } : {});
    const network = await relay(port);
    const address = network.address.replace("avro", scheme);
    const stub = service().connect(LabProtocol, address, scheme === "avros" ? { tls: { ca } } : {});
    await stub.blob(Uint8Array.of(0));
    return { server, network, stub, port };
  }

  test("stay whole while the socket has yet to send them", async () => {
    const { server, network, stub } = await setUp();
    network.holdReplies();
    const seeds = [];
    const answers = [];
    // One at a time, so that the socket fills up in the middle of a batch that borrows.
    while (server.stats().bufferedBytes < 100 * KIB) {
      const seed = Uint8Array.of(seeds.length);
      seeds.push(seed);
      answers.push(stub.blob(seed));
      await new Promise(setImmediate);
      spoilFreeMemory();
    }
    network.release();
    expect((await Promise.all(answers)).map(hashOf)).toEqual(seeds.map(replyTo).map(hashOf));
  });

  test("are written from one buffer, again and again", async () => {
    const { stub, port } = await setUp();
    const write = vi.spyOn(Socket.prototype, "write");
    onTestFinished(() => void vi.restoreAllMocks());
    for (let seed = 0; seed < 20; seed++) await stub.blob(Uint8Array.of(seed));
    const { calls, contexts } = write.mock;
    const replies = calls.filter(
      ([bytes], at) => contexts[at].localPort === port && bytes.length > KIB,
    );
    expect(replies).toHaveLength(20);
    expect(new Set(replies.map(([bytes]) => bytes.buffer)).size).toBeLessThan(3);
  });
});

test("a stream that is no socket may keep the medium replies that it is given", async () => {
  const [up, down] = [new PassThrough(), new PassThrough()];
  const server = service();
  server.serve(LabProtocol, { blob: (data) => data });
  server.accept(Duplex.from({ readable: up, writable: down }));
  const stub = service().connect(LabProtocol, Duplex.from({ readable: down, writable: up }));
  const kept = [];
  down.on("data", (chunk) => kept.push([chunk, hashOf(chunk)]));
  for (const seed of [1, 2, 3]) await stub.blob(bytesOf(20 * KIB, seed));
  spoilFreeMemory();
  expect(kept.length).toBeGreaterThan(3);
  for (const [chunk, hash] of kept) expect(hashOf(chunk)).toBe(hash);
});

test("a mock that extends Socket may keep the bytes that it is given", async () => {
  class Mock extends Socket {
    _writev = null;
    _read() {}
    _write(chunk, _encoding, done) {
      setImmediate(() => this.peer.push(chunk));
      done();
    }
  }
  const [near, far] = [new Mock(), new Mock()];
  [near.peer, far.peer] = [far, near];
  const server = service();
  server.serve(LabProtocol, { blob: (data) => data });
  server.accept(far);
  const stub = service().connect(LabProtocol, near);
  const sent = [20 * KIB, 20 * KIB, MIB, MIB].map(bytesOf);
  const replies = [];
  for (const data of sent) replies.push(await stub.blob(data));
  spoilFreeMemory();
  expect(replies.map(hashOf)).toEqual(sent.map(hashOf));
});

test("a large text, which leaves most of its buffer empty, does not keep that", () => {
  const batches = [];
  const outbox = new Outbox(
    defaultLimits,
    (batch) => batches.push(batch),
    () => true,
  );
  outbox.begin(1).putString("a".repeat(MIB));
  outbox.commit();
  expect(batches[0].bytes.buffer.byteLength).toBeLessThan(2 * MIB);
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
