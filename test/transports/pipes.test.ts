/** `accept` and `connect` on pipes that are already open. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Duplex, PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { FencedRpcEndpoint } from "rpcgen";
import * as web from "rpcgen/web";
import { describe, expect, onTestFinished, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { bundled } from "../support/modules.js";
import { collect, fate, never } from "../support/observe.js";
import { service } from "../support/services.js";

const echo = (text) => text;
const module = bundled(new URL("pipe-server.ts", import.meta.url));

function served(handlers = {}, options = {}) {
  const server = service(options);
  server.serve(LabProtocol, { echo, ...handlers });
  const { port1, port2 } = new MessageChannel();
  server.accept(port1);
  return { server, port: port2 };
}

test("a worker serves with rpcgen/web, and its end fails the calls", async () => {
  const worker = new Worker(module);
  onTestFinished(() => void worker.terminate());
  const stub = service().connect(LabProtocol, worker);
  expect(await collect(stub.chat(["a", "b"]))).toEqual(["a", "b"]);
  expect(await fate(stub.read("exit"))).toMatch(/^UNAVAILABLE unknown/);
  expect(await fate(stub.echo(""))).toBe("UNAVAILABLE not-executed");
});

test("a child serves on its stdio, and ends when its caller closes", async () => {
  const child = spawn(process.execPath, [fileURLToPath(module)], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill());
  const client = service();
  const stub = client.connect(
    LabProtocol,
    Duplex.from({ readable: child.stdout, writable: child.stdin }),
  );
  expect(await stub.echo("x".repeat(2 ** 20))).toHaveLength(2 ** 20);
  const exited = once(child, "exit");
  await client.close();
  expect(await exited).toEqual([0, null]);
});

test("a pipe outlasts the limits for a handshake and for idling", async () => {
  const hasty = { handshakeTimeoutMs: 20, idleTimeoutMs: 20, keepAliveMs: 20 };
  const { port } = served({}, hasty);
  await sleep(100);
  const stub = service(hasty).connect(LabProtocol, port);
  await sleep(150);
  expect(await stub.echo("a")).toBe("a");
});

test("a refused handshake is the answer to every later call", async () => {
  const authenticate = ({ credentials }) => credentials.token === "right" && "ann";
  const connect = (token) =>
    web.connect(LabProtocol, served({}, { authenticate }).port, { credentials: { token } });
  expect(await connect("right").echo("a")).toBe("a");
  const stranger = connect("wrong");
  for (const _ of "12") expect(await fate(stranger.echo(_))).toBe("UNAUTHENTICATED not-executed");
});

test("fencing holds over a pipe", async () => {
  const server = service();
  await server.start(
    Object.assign(new FencedRpcEndpoint(LabProtocol, { fencingToken: 2n }), { echo }),
  );
  const connect = (fencingToken) => {
    const { port1, port2 } = new MessageChannel();
    server.accept(port1);
    return service().connect(LabProtocol, port2, { fencingToken });
  };
  expect(await connect(2n).echo("a")).toBe("a");
  expect(await fate(connect(1n).echo("a"))).toBe("FAILED_PRECONDITION not-executed");
});

test("pipes count as connections, up to maxConnections", async () => {
  const { server, port } = served({ read: never }, { maxConnections: 1 });
  const { port1, port2 } = new MessageChannel();
  server.accept(port1);
  expect(await fate(service().connect(LabProtocol, port2).echo(""))).toBe(
    "UNAVAILABLE not-executed",
  );
  const client = service();
  await client.connect(LabProtocol, port).echo("");
  expect(server.stats()).toMatchObject({ connections: 1, refusedConnections: 1 });
  await client.close();
  await expect.poll(() => server.stats().connections).toBe(0);
});

test("a message shows no other call through its buffer", async () => {
  const { port1, port2 } = new MessageChannel();
  service().connect(LabProtocol, port1);
  const [message] = await once(port2, "message");
  expect(message.buffer.byteLength).toBe(message.length);
  port2.close();
});

describe("what is no Avro frame closes that pipe, and no other", () => {
  test.each([
    ["text", "hello", "a message is text"],
    ["an object", { length: 0 }, "a message is no bytes"],
    [
      "a frame over the limit",
      Uint8Array.of(0, 0, 0, 1, 0, 0, 0, 1, 127, 0, 0, 0),
      "maxMessageBytes",
    ],
  ])("%s", async (_, message, reported) => {
    const { server, port } = served();
    const { port1, port2 } = new MessageChannel();
    server.accept(port1);
    port2.postMessage(message);
    await expect.poll(() => server.errors[0]?.message).toContain(reported);
    expect(await service().connect(LabProtocol, port).echo("a")).toBe("a");
    expect(server.stats().connections).toBe(1);
  });

  test("a stream of text", async () => {
    const server = service();
    server.accept(new PassThrough({ encoding: "utf8" }).end("hello"));
    await expect.poll(() => server.errors[0]?.message).toContain("the stream gave no bytes");
  });
});

test("a pipe that has closed already fails calls, and is not kept", async () => {
  const closed = async () => {
    const stream = new PassThrough().destroy();
    await once(stream, "close");
    return stream;
  };
  const rpc = service();
  rpc.accept(await closed());
  expect(await fate(rpc.connect(LabProtocol, await closed()).echo(""))).toBe(
    "UNAVAILABLE not-executed",
  );
  expect(rpc.stats().connections).toBe(0);
});

test("a worker that has ended already fails calls", async () => {
  const worker = new Worker("", { eval: true });
  await once(worker, "exit");
  const stub = service({ timeoutMs: 5000 }).connect(LabProtocol, worker);
  expect(await fate(stub.echo(""))).toBe("UNAVAILABLE not-executed");
});

test("a stream whose input has ended already fails calls", async () => {
  const stream = new Duplex({ read: () => stream.push(null), write: (_, __, done) => done() });
  await once(stream.resume(), "end");
  const stub = service({ timeoutMs: 5000 }).connect(LabProtocol, stream);
  expect(await fate(stub.echo(""))).toBe("UNAVAILABLE not-executed");
});

test("a stream that is refused for its origin throws nothing at the process", async () => {
  const stream = Duplex.from({ readable: new PassThrough(), writable: new PassThrough() });
  const server = service();
  server.accept(stream, { request: { headers: { origin: "https://other.example" } } });
  await new Promise((resolve) => stream.on("close", resolve));
  expect(server.stats().refusedConnections).toBe(1);
});

/** Each write is its peer's "data" before it returns. */
function synchronousPair(options = {}) {
  const side = (peer: number) =>
    new Duplex({
      ...options,
      read() {},
      write: (chunk, _, done) => (pair[peer].push(chunk), done()),
      final: (done) => (pair[peer].push(null), done()),
    });
  const pair = [side(1), side(0)];
  return pair;
}

test.each([
  ["deliver within the write", {}],
  ["emit no close", { emitClose: false }],
])("streams that %s carry calls, and close", async (_, options) => {
  const [near, far] = synchronousPair(options);
  const [server, client] = [service(), service({ timeoutMs: 5000 })];
  server.serve(LabProtocol, { echo, blob: echo, chat: echo });
  server.accept(far);
  const stub = client.connect(LabProtocol, near);
  for (const text of "abcde") expect(await sleep(1).then(() => stub.echo(text))).toBe(text);
  for (const size of [1e5, 1e6]) expect(await stub.blob(new Uint8Array(size))).toHaveLength(size);
  expect(await fate(stub.read(""))).toBe("UNIMPLEMENTED not-executed");
  const lines = Array(100).fill("x".repeat(20_000));
  expect(await collect(stub.chat(lines))).toEqual(lines);
  await client.close();
  await expect.poll(() => server.stats().connections).toBe(0);
});

test("a mistake throws a TypeError that says what is wanted", () => {
  const { server, port } = served();
  expect(() => server.accept({})).toThrow(
    /expected a WebSocket, a MessagePort, a Worker or a Duplex/,
  );
  expect(() => server.accept(port, { dialed: true })).toThrow('no option "dialed"');
  expect(() => server.accept(port, { request: "/rpc" })).toThrow("request must be");
  expect(() => server.connect(LabProtocol, port, { headers: {} })).toThrow('no option "headers"');
  server.connect(LabProtocol, port);
  expect(() => server.connect(LabProtocol, port)).toThrow("one accept or one connect");
});
