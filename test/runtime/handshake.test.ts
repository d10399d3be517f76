import { RpcEndpoint } from "rpcgen";
import { describe, expect, test } from "vitest";
import { BankProtocol } from "../../generated/bank.js";
import { LabProtocol } from "../../generated/testing/lab.js";
import {
  call,
  frame,
  handshake,
  hex,
  md5,
  RawPeer,
  readReply,
  string,
} from "../support/raw-peer.js";
import { rawServer } from "../support/raw-server.js";
import { gate, lab, service } from "../support/services.js";

const OWN = LabProtocol.text;
const FOREIGN = JSON.stringify(JSON.parse(OWN), null, 1);
const ECHO = call("echo", string("hi"));
const ECHOED = hex("00 00 046869");
const withText = { serverProtocol: OWN, serverHash: md5(OWN), meta: null };

async function counted(server = {}) {
  const runs: string[] = [];
  const echo = (text) => (runs.push(text), text);
  const made = await lab({ echo, note: echo }, { server });
  const greet = async (...args: Parameters<RawPeer["greet"]>) =>
    (await RawPeer.dial(made.port)).greet(...args);
  return { ...made, runs, greet };
}

/** Lab's text, with a property that changes nothing but its hash and size. */
const padded = (padding: unknown) => JSON.stringify({ ...JSON.parse(OWN), padding });

describe("the server's answer", () => {
  test("is BOTH to a caller with its own protocol", async () => {
    const { greet } = await counted();
    const nothing = { serverProtocol: null, serverHash: null, meta: null };
    expect(await greet(handshake(OWN), ECHO)).toEqual({ match: "BOTH", ...nothing, rest: ECHOED });
  });

  test("is NONE, with its text, until it has the caller's; the call runs once", async () => {
    const { port, runs, greet } = await counted();
    const peer = await RawPeer.dial(port);
    const guess = { serverHash: md5(OWN) };
    const none = await peer.greet(handshake(FOREIGN, guess), ECHO);
    expect([none, runs]).toEqual([{ match: "NONE", ...withText, rest: hex("") }, []]);
    const both = await peer.greet(handshake(FOREIGN, { ...guess, sendsText: true }), ECHO);
    expect([both.match, both.rest, runs]).toEqual(["BOTH", ECHOED, ["hi"]]);
    const later = await greet(handshake(FOREIGN), ECHO);
    expect(later).toEqual({ match: "CLIENT", ...withText, rest: ECHOED });
  });

  test("ends the handshake even if its call fails", async () => {
    const peer = await RawPeer.dial((await counted()).port);
    const { rest } = await peer.greet(handshake(OWN), call("echo", hex("7f")));
    expect(readReply(rest).failure).toMatch(/^INVALID_ARGUMENT: /);
    expect((await peer.ask(ECHO)).result).toEqual(string("hi"));
  });

  test("to a ping runs no handler and no interceptor", async () => {
    const interceptors = [{ server: () => runs.push("intercepted") }];
    const { client, stub, runs, greet } = await counted({ interceptors });
    await client.ping(stub);
    expect((await greet(handshake(OWN))).rest).toEqual(hex("00 00"));
    expect(runs).toEqual([]);
  });

  test.each([
    ["{", "INVALID_ARGUMENT"],
    ['{"protocol":"Lab","types":["Missing"]}', "INVALID_ARGUMENT"],
    ["[".repeat(100_000), "RESOURCE_EXHAUSTED"],
    [padded("x".repeat(2 ** 22)), "RESOURCE_EXHAUSTED"],
  ])("to a text that cannot be read is BOTH and an error (%#)", async (text, code) => {
    const peer = await RawPeer.dial((await counted()).port);
    const { match, serverProtocol, rest } = await peer.greet(handshake(text, { sendsText: true }));
    expect([match, serverProtocol]).toEqual(["BOTH", null]);
    expect(readReply(rest).failure).toContain(`${code}: cannot read the caller's protocol`);
    await peer.closed;
  });

  test("does not go on for ever", async () => {
    const { server, port } = await counted();
    const peer = await RawPeer.dial(port);
    peer.send(...Array(10).fill(frame(0, handshake(FOREIGN), ECHO)));
    await peer.closed;
    await expect.poll(() => server.errors.join()).toContain("too many handshakes");
  });

  test("to a term of any length is not to keep it", async () => {
    const { port } = await counted();
    const meta = { "rpcgen.fencingToken": "1".repeat(10_000) };
    await expect(RawPeer.open(port, OWN, { meta })).rejects.toThrow("closed");
  });
});

describe("the cache of protocols", () => {
  test("is not poisoned by a text under another's hash", async () => {
    const { port, greet } = await counted();
    const poison = OWN.replace('"name":"text","type":"string"', '"name":"text","type":"int"');
    for (const clientHash of [md5(OWN), md5(FOREIGN)]) {
      const liar = await RawPeer.open(port, poison, { sendsText: true, clientHash });
      expect((await liar.ask(call("echo", hex("02")))).failure).toContain("written as int");
    }
    expect((await greet(handshake(OWN), ECHO)).rest).toEqual(ECHOED);
    expect((await greet(handshake(FOREIGN), ECHO)).match).toBe("NONE");
  });

  test("is bounded by bytes, and keeps what is in use", async () => {
    const { greet } = await counted();
    const texts = Array.from({ length: 20 }, (_, index) => padded(`${index}`.padEnd(500_000)));
    await greet(handshake(FOREIGN, { sendsText: true }));
    for (const text of texts) {
      await greet(handshake(text, { sendsText: true }));
      expect((await greet(handshake(FOREIGN))).match).toBe("CLIENT");
    }
    expect((await greet(handshake(texts[0]))).match).toBe("NONE");
    expect((await greet(handshake(texts[19]))).match).toBe("CLIENT");
  });

  test("protocols that connections hold count against maxBufferedBytes, once each", async () => {
    const maxBufferedBytes = 10 * 2 ** 20;
    const { server, port, stub } = await counted({ maxBufferedBytes });
    const open = (index) =>
      RawPeer.open(port, padded(`${index}`.padEnd(100_000)), { sendsText: true });
    const peers = await Promise.all([0, 0, 0, 0, 0, 0].map(open));
    expect(server.errors).toEqual([]);
    for (let index = 1; index < 8; index++)
      await open(index).then((peer) => peers.push(peer), String);
    await expect.poll(() => server.errors.join()).toContain("maxBufferedBytes");
    expect(server.stats().bufferedBytes).toBeLessThanOrEqual(maxBufferedBytes);
    expect(await stub.echo("hi")).toBe("hi");
    for (const peer of peers) peer.socket.destroy();
    await expect.poll(() => server.stats().bufferedBytes).toBe(0);
  });
});

test("a client sends its text after NONE, and gives up after a second", async () => {
  const { accepted, address } = await rawServer();
  const failed = service().connect(LabProtocol, address).echo("").catch(String);
  const peer = await accepted;
  const none = frame(0, hex("04 00 00 00"));
  expect((await peer.next()).body.includes(OWN)).toBe(false);
  peer.send(none);
  expect((await peer.next()).body.includes(OWN)).toBe(true);
  peer.send(none);
  expect(await failed).toContain("the server does not accept our protocol");
});

describe("the choice of endpoint", () => {
  async function serving(...ids: (string | undefined)[]) {
    const server = service();
    server.serve(BankProtocol, { withdraw: (id, cents) => ({ id, cents }) });
    for (const id of ids) server.serve(LabProtocol, { echo: () => `${id}` }, { id });
    const { address, port } = await server.listen();
    const client = service();
    const echo = (path = "") => client.connect(LabProtocol, address + path).echo("");
    return { server, port, echo, bank: client.connect(BankProtocol, address) };
  }

  test("goes by the address, then by the protocol's name", async () => {
    const { echo, bank } = await serving("a b/c", undefined);
    expect([await echo("/a%20b%2Fc"), await echo()]).toEqual(["a b/c", "undefined"]);
    expect(await bank.withdraw("a", 1n)).toEqual({ id: "a", cents: 1n });
  });

  test("is never a guess", async () => {
    const { echo } = await serving("a", "b");
    await expect(echo()).rejects.toMatchObject({
      code: "UNIMPLEMENTED",
      outcome: "not-executed",
      message: expect.stringContaining('put one in the address ("a", "b")'),
    });
    await expect(echo("/c")).rejects.toThrow('the server has no endpoint "c"');
  });

  test("for a foreign caller ignores the namespace, and the name if there is one endpoint", async () => {
    const renamed = (changes) => JSON.stringify({ ...JSON.parse(OWN), ...changes });
    const [several, single] = [await serving("a"), await counted()];
    const ask = async (port, changes) =>
      (await (await RawPeer.open(port, renamed(changes), { sendsText: true })).ask(ECHO)).result;
    expect(await ask(several.port, { namespace: "other" })).toEqual(string("a"));
    expect(await ask(single.port, { protocol: "Other" })).toEqual(string("hi"));
    await expect(ask(several.port, { protocol: "Other" })).rejects.toThrow("no endpoint for");
  });

  test("an endpoint that is starting does not turn away the callers of another", async () => {
    const server = service();
    const started = gate();
    class Slow extends RpcEndpoint {
      onStart = () => started.opened;
    }
    const starting = server.start(new Slow(BankProtocol));
    server.serve(LabProtocol, {});
    const peer = await RawPeer.dial((await server.listen()).port);
    const { match } = await peer.greet(handshake(FOREIGN));
    started.open();
    await starting;
    expect(match).toBe("NONE");
  });
});
