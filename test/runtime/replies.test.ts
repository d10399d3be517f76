/** What a caller gets for each thing that a handler may do, and the limits on size. */
import { RpcError } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { generateIdl } from "../support/generate.js";
import { call, frame, handshake, hex, RawPeer, readReply, string } from "../support/raw-peer.js";
import { lab, service } from "../support/services.js";

const failureOf = (promise: Promise<unknown>) => promise.then(expect.unreachable, (error) => error);
const throwing = (thrown: unknown) => () => {
  throw thrown;
};

describe("errors", () => {
  test("a declared one arrives as its class, and is no fault", async () => {
    class Subclass extends Rejected {}
    const { server, stub } = await lab({ echo: throwing(new Subclass("why")) });
    const error = await failureOf(stub.echo(""));
    expect(Object.getPrototypeOf(error)).toBe(Rejected.prototype);
    expect([error.message, error.reason, server.errors]).toEqual(["rejected: why", "why", []]);
  });

  test.each([
    new Error("secret"),
    new Rejected("secret"),
    "secret",
    undefined,
    null,
    Object.create(null),
    new RpcError("secret" as never, "secret"),
    new RpcError(undefined as never, "secret"),
  ])("anything else stays on the server (%#)", async (thrown) => {
    const { server, stub } = await lab({ read: throwing(thrown), echo: (text) => text });
    expect(await failureOf(stub.read(""))).toMatchObject({
      code: "INTERNAL",
      outcome: "executed",
      message: "read failed on the server",
    });
    expect(server.errors).toHaveLength(1);
    expect(await stub.echo("a")).toBe("a");
  });

  test("exposeErrors sends the message, and never the stack", async () => {
    const options = { server: { exposeErrors: true } };
    const { port } = await lab({ echo: throwing(new Error("why")) }, options);
    const peer = await RawPeer.open(port, LabProtocol.text);
    expect(await peer.ask(call("echo", string("")))).toMatchObject({
      metadata: { "rpcgen.code": "INTERNAL", "rpcgen.outcome": "executed" },
      failure: "INTERNAL: why",
    });
  });

  test("a handler's own RpcError passes, and an onward call's does not", async () => {
    const inner = await lab({ echo: throwing(new RpcError("NOT_FOUND", "no such thing")) });
    const outer = await lab({ echo: () => inner.stub.echo("") });
    const own = { code: "NOT_FOUND", message: "no such thing", outcome: "executed" };
    expect(await failureOf(inner.stub.echo(""))).toMatchObject(own);
    expect(await failureOf(outer.stub.echo(""))).toMatchObject({ code: "INTERNAL" });
    expect(outer.server.errors).toMatchObject([own]);
  });

  test.each([
    ["nothing", () => undefined],
    ["a number, later", async () => 12345],
    ["a broken declared error", throwing(Object.assign(new Rejected(""), { reason: 12345 }))],
  ])("a handler that gives %s fails its call alone", async (_name, echo) => {
    const { server, stub } = await lab({ echo, read: (key) => key });
    const replies = [stub.read("a"), failureOf(stub.echo("")), stub.read("b")];
    const message = "the server cannot send its answer to echo";
    const failure = { code: "INTERNAL", outcome: "executed", message };
    expect(await Promise.all(replies)).toMatchObject(["a", failure, "b"]);
    expect(server.errors.join()).toMatch(/(result|error.reason): expected a string/);
  });

  test("a foreign caller gets no reply to a one-way call that fails", async () => {
    const { server, port } = await lab({ note: throwing(new Error("why")), echo: () => "" });
    const peer = await RawPeer.open(port, LabProtocol.text);
    peer.send(frame(1, call("note", string(""))), frame(2, call("note", hex("7f"))));
    peer.send(frame(3, call("echo", string(""))));
    expect((await peer.next()).serial).toBe(3);
    expect(server.errors).toMatchObject([{ message: "why" }, { code: "INVALID_ARGUMENT" }]);
  });
});

describe("method names", () => {
  const names = ["close", "start", "toString", "constructor", "valueOf", "__proto__"];

  async function serving(handlersFor) {
    const { PProtocol } = await generateIdl(names.map((name) => `string ${name}();`).join(""));
    const server = service();
    server.serve(PProtocol, handlersFor(PProtocol.methods));
    const stub = service().connect(PProtocol, (await server.listen()).address);
    return PProtocol.methods.map(({ key }) => stub[key]().catch(({ code }) => code));
  }

  test("those of the stub's and Object's own members reach the server", async () => {
    const calls = await serving((methods) =>
      Object.fromEntries(methods.map(({ key, name }) => [key, () => name])),
    );
    expect(await Promise.all(calls)).toEqual(names);
  });

  test.each([{}, new (class {})()])("inherited members are no handlers (%#)", async (handlers) => {
    const codes = await Promise.all(await serving(() => handlers));
    expect(codes).toEqual(names.map(() => "UNIMPLEMENTED"));
  });

  test("a caller reaches only what the protocol declares", async () => {
    const { port } = await lab({ secret: expect.unreachable });
    const peer = await RawPeer.open(port, LabProtocol.text);
    for (const name of ["secret", "callAsync()", ...names]) {
      expect((await peer.ask(call(name))).failure).toMatch(/^UNIMPLEMENTED: Lab has no method/);
    }
  });
});

describe("limits", () => {
  const small = { maxMessageBytes: 2000 };
  const refused = (outcome) => ({ code: "RESOURCE_EXHAUSTED", outcome });

  test.each(["client", "server"])("the %s's limit on size fails one call", async (side) => {
    const handlers = { blob: (data) => data, read: (size) => "x".repeat(Number(size)) };
    const { server, stub } = await lab(handlers, { [side]: small });
    expect(await failureOf(stub.blob(new Uint8Array(2000)))).toMatchObject(refused("not-executed"));
    expect(await failureOf(stub.read("1997"))).toMatchObject(refused("executed"));
    expect(await stub.read("1996")).toHaveLength(1996);
    expect(server.errors).toHaveLength(1);
  });

  test.each([50, 2000])("a long error is cut to fit a limit of %i", async (maxMessageBytes) => {
    const echo = throwing(new RpcError("FAILED_PRECONDITION", "€".repeat(10_000)));
    const { stub } = await lab({ echo }, { client: { maxMessageBytes } });
    expect(await failureOf(stub.echo(""))).toMatchObject({ code: "FAILED_PRECONDITION" });
  });

  test("a call may not use the room that a handshake has", async () => {
    const { port } = await lab({ echo: expect.unreachable }, { server: small });
    const large = call("echo", string("x".repeat(2000)));
    const { rest } = await (await RawPeer.dial(port)).greet(handshake(LabProtocol.text), large);
    expect(readReply(rest).failure).toMatch(/^RESOURCE_EXHAUSTED: .*maxMessageBytes/);
  });

  // The buffer of the smaller size is used again, and that of the larger is handed to the socket.
  test.each([5, 9])("messages of %i MiB arrive whole, on two connections at once", async (mib) => {
    const echoes = ["0123456", "abcdefg"].map(async (pattern) => {
      const { stub } = await lab({ blob: (data) => data });
      const sent = [pattern, pattern.slice(2)].map((fill) => Buffer.alloc(mib * 2 ** 20, fill));
      const received = await Promise.all(sent.map((data) => stub.blob(data)));
      return sent.map((data, i) => data.equals(received[i]));
    });
    expect((await Promise.all(echoes)).flat()).toEqual([true, true, true, true]);
  });

  test("depth and items are limited by the server's options", async () => {
    const { PProtocol } = await generateIdl(
      "record Node { array<Node> children; } void take(Node node);",
    );
    const server = service({ maxDepth: 10, maxItems: 20 });
    server.serve(PProtocol, { take() {} });
    const stub = service().connect(PProtocol, (await server.listen()).address);
    const deep = (depth) => ({ children: depth > 0 ? [deep(depth - 1)] : [] });
    await expect(stub.take(deep(11))).rejects.toThrow("maxDepth");
    await expect(stub.take({ children: Array(21).fill(deep(0)) })).rejects.toThrow("maxItems");
    await stub.take(deep(3));
  });
});
