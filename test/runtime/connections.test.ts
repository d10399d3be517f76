import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcService } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import {
  call,
  frame,
  handshake,
  hex,
  int32,
  PING,
  RawPeer,
  readReply,
  string,
} from "../support/raw-peer.js";
import { rawServer } from "../support/raw-server.js";
import { gate, lab, service } from "../support/services.js";

const TEXT = LabProtocol.text;
const RPCGEN = { meta: { "rpcgen.features": "7" } };
const ECHO = call("echo", string("a"));
const echo = (text) => text;
const reported = (server, text: string) => expect.poll(() => server.errors.join()).toContain(text);

/** `read` waits for `release`. */
async function holding(options = {}) {
  const [started, released] = [gate<AbortSignal>(), gate<string>()];
  const read = (_key, { signal }) => (started.open(signal), released.opened);
  const made = await lab({ echo, read }, options);
  return { ...made, started: started.opened, release: released.open };
}

describe("bad input closes its connection at once, and no other", () => {
  test.each([
    ["HTTP", Buffer.from("GET / HTTP/1.1\r\n"), "not an Avro frame"],
    ["no buffers", hex("00000001 00000000"), "not an Avro frame"],
    ["too many buffers", hex("00000001 00100000"), "not an Avro frame"],
    ["a negative length", hex("00000001 00000001 ffffffff"), "maxMessageBytes"],
    ["a length of 1 GiB", hex("00000001 00000001 40000000"), "maxMessageBytes"],
    ["too much in all", hex("00000001 00000002 00000001 00 04000000"), "maxMessageBytes"],
    ["an empty frame", frame(1, hex("")), "it ends too soon"],
    ["endless metadata", frame(1, Buffer.concat([hex("a01f"), Buffer.alloc(4000)])), "metadata"],
    ["a serial outside the window", frame(20_000, ECHO), "outside its connection's window"],
    ["a serial in use", Buffer.concat([frame(1, ECHO), frame(1, ECHO)]), "window"],
  ])("%s", async (_name, input, reason) => {
    const { server, port, stub, started, release } = await holding();
    const bystander = stub.read("");
    const signal = await started;
    const peer = await RawPeer.open(port, TEXT, RPCGEN);
    peer.send(input);
    await peer.closed;
    await reported(server, reason);
    release("fine");
    expect([await bystander, signal.aborted]).toEqual(["fine", false]);
  });

  test("a frame costs what has arrived, and the largest goes when there is too much", async () => {
    const { server, port } = await lab({ echo }, { server: { maxBufferedBytes: 100_000 } });
    const [small, large] = [await RawPeer.open(port, TEXT), await RawPeer.open(port, TEXT)];
    const start = (size) => [int32(1), int32(1), int32(60_000_000), Buffer.alloc(size - 12)];
    large.send(...start(90_000));
    await expect.poll(() => server.stats().bufferedBytes).toBe(90_000);
    small.send(...start(20_000));
    await large.closed;
    await expect.poll(() => server.stats().bufferedBytes).toBe(20_000);
  });

  test("a server's nonsense fails the client's call", async () => {
    const { accepted, address } = await rawServer();
    const failed = service({ retryForMs: 0 }).connect(LabProtocol, address).echo("").catch(String);
    (await accepted).send(Buffer.from("HTTP/1.1 400 Bad Request\r\n\r\n"));
    expect(await failed).toContain("not an Avro frame");
  });
});

describe("timeouts", () => {
  test("a peer that makes no handshake is dropped, on either side", async () => {
    const { server, port } = await lab({}, { server: { handshakeTimeoutMs: 40 } });
    await (
      await RawPeer.dial(port)
    ).closed;
    await reported(server, "handshakeTimeoutMs");

    const client = service({ handshakeTimeoutMs: 40, retryForMs: 0 });
    await expect(client.connect(LabProtocol, (await rawServer()).address).echo("")).rejects.toThrow(
      "handshakeTimeoutMs",
    );
  });

  test("a frame that trickles is cut off", async () => {
    const { server, port } = await lab({}, { server: { stallTimeoutMs: 60 } });
    const peer = await RawPeer.open(port, TEXT);
    peer.send(int32(1), int32(1), int32(1_000_000));
    const trickle = setInterval(() => peer.send(hex("00")), 5);
    await peer.closed;
    clearInterval(trickle);
    await reported(server, "too little progress");
  });

  test("a slow reader is not cut off, even by a close", async () => {
    const size = 15 * 2 ** 20;
    const options = { server: { stallTimeoutMs: 600 } };
    const { server, port } = await lab({ read: () => "x".repeat(size) }, options);
    const socket = connect(port, "127.0.0.1");
    socket.write(frame(1, handshake(TEXT), call("read", string(""))));
    let received = 0;
    socket.on("data", (chunk) => {
      received += chunk.length;
      void server.close({ graceMs: 30_000 });
      socket.pause();
      setTimeout(() => socket.resume(), 6);
    });
    await once(socket, "close");
    expect([received > size, server.errors]).toEqual([true, []]);
  });

  test("keepalive finds a dead client, and aborts its call", async () => {
    const { server, port, started } = await holding({ server: { keepAliveMs: 40 } });
    const peer = await RawPeer.open(port, TEXT, RPCGEN);
    peer.send(frame(1, call("read", string(""))));
    expect((await peer.next()).serial).toBe(-1);
    await reported(server, "keepAliveMs");
    expect((await started).aborted).toBe(true);
  });

  test("keepalive finds a dead server", async () => {
    const { accepted, address } = await rawServer();
    const asked = service({ keepAliveMs: 40 }).connect(LabProtocol, address).echo("");
    const terms = ["rpcgen.features", "7", "rpcgen.endpoint", "Lab"].map(string);
    (await accepted).send(frame(0, hex("00 00 00 02 04"), ...terms, hex("00 0000")));
    await expect(asked).rejects.toMatchObject({
      code: "UNAVAILABLE",
      outcome: "unknown",
      message: expect.stringContaining("keepAliveMs"),
    });
  });

  test("a long call outlives keepalive and the idle timeout, and no foreign peer is pinged", async () => {
    const brief = { keepAliveMs: 100, idleTimeoutMs: 200 };
    const { server, port, stub, release } = await holding({ server: brief, client: brief });
    const peer = await RawPeer.open(port, TEXT);
    const replies = Promise.all([stub.read(""), peer.ask(call("read", string("")))]);
    await sleep(450);
    release("a");
    expect(await replies).toMatchObject(["a", { result: string("a") }]);
    expect(server.errors).toEqual([]);
  });

  test("idle connections close, and the next call succeeds", async () => {
    const { server, port, stub } = await lab({ echo }, { server: { idleTimeoutMs: 40 } });
    await stub.echo("");
    await (
      await RawPeer.open(port, TEXT)
    ).closed;
    await expect.poll(() => server.stats().connections).toBe(0);
    expect([await stub.echo("a"), server.errors]).toEqual(["a", []]);
  });
});

test("a connection beyond the cap is turned away until there is room", async () => {
  const { server, port, stub } = await lab({ echo }, { server: { maxConnections: 1 } });
  const first = await RawPeer.open(port, TEXT);
  const waiting = stub.echo("a");
  await expect.poll(() => server.stats().refusedConnections).toBeGreaterThan(0);
  first.socket.destroy();
  expect(await waiting).toBe("a");
});

describe("close", () => {
  test("lets running calls finish, and refuses new ones", async () => {
    const { server, port, stub, started, release } = await holding({ client: { retryForMs: 0 } });
    const running = stub.read("");
    await started;
    const peer = await RawPeer.open(port, TEXT);
    peer.send(frame(1, call("read", string(""))));
    await peer.ask(PING);
    const closed = server.close({ graceMs: 30_000 });
    const refusal = { code: "UNAVAILABLE", outcome: "not-executed" };
    await expect(stub.echo("")).rejects.toMatchObject(refusal);
    for (const message of [ECHO, PING]) {
      expect((await peer.ask(message, 2)).failure).toBe("UNAVAILABLE: the server is closing");
    }
    release("done");
    expect(await running).toBe("done");
    expect(readReply((await peer.next()).body).result).toEqual(string("done"));
    await closed;
  });

  test("aborts what is left after graceMs, and tells each caller what is known", async () => {
    const { server, stub, started } = await holding({ server: { maxConcurrentCalls: 1 } });
    const calls = [stub.read(""), stub.echo("")].map((reply) => reply.catch((error) => error));
    await expect.poll(() => server.stats().queueLength).toBe(1);
    await server.close({ graceMs: 20 });
    expect((await started).aborted).toBe(true);
    expect(await Promise.all(calls)).toMatchObject([
      { code: "UNAVAILABLE", outcome: "unknown" },
      { code: "UNAVAILABLE", outcome: "not-executed" },
    ]);
  });

  test("racing a flood, answers exactly the calls that ran", async () => {
    const ran = new Set<string>();
    const record = async (text) => {
      if (ran.add(text).size === 1000) void server.close({ graceMs: 30_000 });
      return text;
    };
    const { server, stub } = await lab({ echo: record }, { client: { retryForMs: 0 } });
    const answered = new Set<string>();
    const caller = async (_: unknown, id: number) => {
      for (let count = 0; ; count++) answered.add(await stub.echo(`${id}.${count}`));
    };
    const ends = await Promise.allSettled(Array.from({ length: 300 }, caller));
    expect(ends).toMatchObject(ends.map(() => ({ reason: { outcome: "not-executed" } })));
    expect(answered).toEqual(ran);
  });

  test("does not wait for a peer that never closes, and frees the port", async () => {
    const { server, port } = await lab({});
    const socket = connect({ port, host: "127.0.0.1", allowHalfOpen: true }).on("error", String);
    await expect.poll(() => server.stats().connections).toBe(1);
    await server.close({ graceMs: 0 });
    socket.destroy();
    await expect(server.listen()).rejects.toThrow("the service is closed");
    await service().listen({ port });
  });
});

describe("options", () => {
  test.each([
    [{ idleTimeoutMs: 0 }, "idleTimeoutMs must be above 0; Infinity sets no limit"],
    [{ maxConnections: "5" }, "maxConnections must be a number"],
    [{ authenticat() {} }, 'RpcService has no option "authenticat"'],
    [{ interceptors: [() => {}] }, "an interceptor must be an object"],
  ])("a mistake is named (%#)", (options, message) => {
    expect(() => new RpcService(options as never)).toThrow(message);
  });

  test("Infinity turns each limit off", async () => {
    const names = `handshakeTimeoutMs idleTimeoutMs keepAliveMs stallTimeoutMs maxConcurrentCalls
      maxQueuedCalls maxQueuedBytes maxQueueWaitMs maxConnections maxBufferedBytes maxMessageBytes`;
    const off = Object.fromEntries(names.split(/\s+/).map((name) => [name, Infinity]));
    expect(await (await lab({ echo }, { server: off, client: off })).stub.echo("a")).toBe("a");
  });

  test("listen binds to loopback, advertises, and names what it cannot do", async () => {
    const { host, port, address } = await service().listen({ advertise: "example.org" });
    expect([host, address]).toEqual(["127.0.0.1", `avro://example.org:${port}`]);
    await expect(service().listen({ port })).rejects.toThrow("EADDRINUSE");
    await expect(service().listen(port as never)).rejects.toThrow("takes an object");
    await expect(service().listen({ ssl: {} } as never)).rejects.toThrow('no option "ssl"');
  });
});
