import { AsyncLocalStorage } from "node:async_hooks";
import { RpcError, withOptions } from "rpcgen";
import { expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { collect, eventually, fate, never } from "../support/observe.js";
import { relay } from "../support/relay.js";
import { gate, lab, service } from "../support/services.js";

async function observed(handlers, settings = {}) {
  const ended = [];
  const interceptors = [...(settings.interceptors ?? []), { onEnd: (call) => ended.push(call) }];
  const made = await lab(handlers, { server: { ...settings, interceptors } });
  const stub = withOptions(made.stub, { metadata: { requestId: "7" } });
  const only = async () => (await eventually(() => expect(ended).toHaveLength(1)), ended[0]);
  return { ...made, stub, ended, only };
}

const fault = new Error("broken");
const declared = new Rejected("no");
const deliberate = new RpcError("NOT_FOUND", "gone");

test.each([
  ["a result", () => "fine", "OK", undefined],
  ["a declared error", () => Promise.reject(declared), "DECLARED_ERROR", declared],
  ["an RpcError", () => Promise.reject(deliberate), "NOT_FOUND", deliberate],
  ["a fault", () => Promise.reject(fault), "INTERNAL", fault],
  ["a result that cannot be encoded", () => 5, "INTERNAL", expect.any(Error)],
  ["a result that is too large", () => "x".repeat(5000), "RESOURCE_EXHAUSTED", expect.any(Error)],
  ["no handler", undefined, "UNIMPLEMENTED", expect.any(RpcError)],
])("onEnd hears of %s", async (_name, echo, code, error) => {
  const { stub, only } = await observed({ echo }, { maxMessageBytes: 4000 });
  const told = await stub.echo("").catch((thrown) => thrown);
  expect(await only()).toEqual({
    protocol: "Lab",
    method: "echo",
    kind: "ask",
    code,
    outcome: echo ? "executed" : "not-executed",
    error,
    queueMs: expect.any(Number),
    handlingMs: expect.any(Number),
    context: expect.objectContaining({ metadata: { requestId: "7" } }),
  });
  if (told instanceof RpcError) expect(told.code).toBe(code);
});

test.each([
  ["an RpcError", deliberate, "NOT_FOUND"],
  [
    "one that Node wrapped",
    Object.assign(new Error("", { cause: deliberate }), { name: "AbortError" }),
    "NOT_FOUND",
  ],
  ["a fault", fault, "INTERNAL"],
])("a tell that throws %s ends with the code that an ask gets", async (_name, error, code) => {
  const fail = () => Promise.reject(error);
  const { stub, ended, server } = await observed({ echo: fail, note: fail });
  await expect(stub.echo("")).rejects.toMatchObject({ code });
  server.errors.length = 0;
  stub.note("");
  await eventually(() => expect(ended).toMatchObject([{ code }, { code, kind: "tell" }]));
  expect(server.errors).toHaveLength(1);
});

test("it hears of calls that were refused in the queue, with their metadata", async () => {
  const { stub, ended } = await observed(
    { echo: never, read: () => "" },
    { maxConcurrentCalls: 1, maxQueueWaitMs: 20 },
  );
  stub.echo("").catch(() => {});
  expect(await fate(stub.read(""))).toBe("RESOURCE_EXHAUSTED not-executed");
  expect(ended).toMatchObject([
    { method: "read", code: "RESOURCE_EXHAUSTED", outcome: "not-executed", handlingMs: 0 },
  ]);
  expect(ended[0].queueMs).toBeGreaterThanOrEqual(19);
  expect(ended[0].context.metadata).toEqual({ requestId: "7" });
});

test("it hears of a call that found the queue full", async () => {
  const { stub, ended } = await observed(
    { echo: never },
    { maxConcurrentCalls: 1, maxQueuedCalls: 1, maxQueueWaitMs: 30_000 },
  );
  await Promise.race(Array.from({ length: 5 }, () => stub.echo("").catch(() => {})));
  expect(ended[0]).toMatchObject({ code: "RESOURCE_EXHAUSTED", outcome: "not-executed" });
  expect(ended[0].context.metadata).toEqual({ requestId: "7" });
});

test("it hears of a deadline when it passes, and not again when the handler ends", async () => {
  const late = gate<string>();
  const { stub, ended, only } = await observed({ echo: () => late.opened, read: () => "" });
  await stub.read("");
  ended.length = 0;
  await fate(withOptions(stub, { timeoutMs: 200 }).echo(""));
  expect(await only()).toMatchObject({ code: "DEADLINE_EXCEEDED", outcome: "unknown" });
  late.open("too late");
  await stub.read("");
  expect(ended.map(({ method }) => method)).toEqual(["echo", "read"]);
});

test("a tell ends with its handler, not with its acknowledgement", async () => {
  const held = gate();
  const note = () => held.opened.then(() => Promise.reject(fault));
  const { stub, ended } = await observed({ note, read: () => "" });
  stub.note("");
  await stub.read("");
  held.open();
  await eventually(() => expect(ended).toHaveLength(2));
  expect(ended[1]).toMatchObject({ kind: "tell", code: "INTERNAL", error: fault });
});

test("a stream ends with its last item, its fault or its caller's break", async () => {
  async function* chat(lines) {
    for await (const line of lines) yield line === "bad" ? 5 : line;
  }
  async function* download() {
    yield new Uint8Array();
    await never();
  }
  const { stub, ended } = await observed({ chat, download });
  await collect(stub.chat(["a"]));
  await fate(collect(stub.chat(["a", "bad"])));
  const items = stub.download(1)[Symbol.asyncIterator]();
  await items.next();
  await items.return();
  await eventually(() => expect(ended).toHaveLength(3));
  expect(ended.map(({ code }) => code)).toEqual(["OK", "INTERNAL", "CANCELLED"]);
});

test("an at-most-once call that is resent counts once", async () => {
  const [started, held] = [gate(), gate<string>()];
  const { port, ended } = await observed({ write: () => (started.open(), held.opened) });
  const network = await relay(port);
  const result = service().connect(LabProtocol, network.address).write("");
  await started.opened;
  network.cut();
  held.open("done");
  expect(await result).toBe("done");
  expect(ended).toMatchObject([{ method: "write", code: "OK" }]);
});

test("it has the call's locals and async context, and cannot harm the call", async () => {
  const [storage, seen] = [new AsyncLocalStorage(), []];
  const interceptor = {
    server({ args: [user], context }, next) {
      context.locals.user = user;
      return storage.run(user, next);
    },
    onEnd({ context }) {
      seen.push([context.locals.user, storage.getStore()]);
      throw fault;
    },
  };
  const made = await observed({ echo: async (text) => text }, { interceptors: [interceptor] });
  expect(await Promise.all([made.stub.echo("ann"), made.stub.echo("bob")])).toEqual(["ann", "bob"]);
  expect(seen).toEqual([
    ["ann", "ann"],
    ["bob", "bob"],
  ]);
  expect(made.ended).toHaveLength(2);
  expect(made.server.errors).toEqual([fault, fault]);
});

test("onError has the call's metadata", async () => {
  const onError = vi.fn();
  const { stub } = await observed({ write: () => Promise.reject(fault) }, { onError });
  await fate(stub.write(""));
  expect(onError.mock.calls[0][1].metadata).toEqual({ requestId: "7" });
});
