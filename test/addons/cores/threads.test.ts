import { withOptions } from "rpcgen";
import { handleOnThread, serveOnThreads } from "rpcgen/threads";
import { describe, expect, test } from "vitest";
import { BankProtocol } from "../../../generated/bank.js";
import { LabProtocol } from "../../../generated/testing/lab.js";
import { Rejected } from "../../../idl/testing/lab.js";
import { service } from "../../support/services.js";
import { module, sharedCells, threadedLab, until } from "./threaded-lab.js";

const failure = (promise) => promise.then(expect.unreachable, (error) => error);
const queued = (server, length) => until(() => expect(server.stats().queueLength).toBe(length));

/** The Lab protocol of a caller whose `echo` is written otherwise. */
function withEcho(request, writeRequest) {
  const definition = JSON.parse(LabProtocol.text);
  if (request) definition.messages.echo.request = request;
  const echo = { ...LabProtocol.methods[0], writeRequest };
  return {
    ...LabProtocol,
    text: JSON.stringify(definition),
    methods: LabProtocol.methods.with(0, echo),
    createStub: (channel) =>
      LabProtocol.createStub({ ask: (_method, args) => channel.ask(echo, args) }),
  };
}

describe.each([
  ["as bytes", {}],
  ["past an interceptor", { interceptors: [{ server: (_call, next) => next() }] }],
])("calls that cross %s", (_name, settings) => {
  test("values, the context and tells arrive", async () => {
    const { stub } = await threadedLab({}, settings);
    const data = Uint8Array.from({ length: 300_000 }, (_, index) => index % 251);
    expect(await stub.echo("héllo")).toBe("héllo");
    expect(Buffer.compare(await stub.blob(data), data.toReversed())).toBe(0);
    expect(await stub.write("once")).toBe("once");
    expect(Number(await stub.echo("thread"))).toBeGreaterThan(0);

    const deadline = Date.now() + 600_000;
    const view = withOptions(stub, { deadline, metadata: { user: "ann" } });
    const context = JSON.parse(await view.echo("context"));
    expect(context).toMatchObject({ metadata: { user: "ann" }, peer: { address: "127.0.0.1" } });
    expect(Math.abs(context.deadline - deadline)).toBeLessThan(10_000);

    stub.note("order");
    stub.note("order");
    expect(await stub.echo("order")).toBe("2");
  });

  test("JSON calls arrive", async () => {
    const { server } = await threadedLab({}, { ...settings, json: true });
    const init = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: '{"data":"AQI="}',
    };
    const response = await server.fetchHandler(new Request("http://localhost/Lab/blob", init));
    expect(await response.json()).toBe("AgE=");
  });

  test("errors are what they would be on the event loop", async () => {
    const { stub, server, another } = await threadedLab({}, { ...settings, maxMessageBytes: 4000 });
    const declared = await failure(stub.echo("declared"));
    expect(declared).toBeInstanceOf(Rejected);
    expect(declared).toMatchObject({ reason: "no", message: "rejected: no" });
    expect(await failure(stub.echo("deliberate"))).toMatchObject({
      code: "NOT_FOUND",
      message: expect.stringContaining("no such thing"),
    });
    expect(await failure(stub.read("a"))).toMatchObject({ code: "UNIMPLEMENTED" });
    const garbled = another(withEcho(undefined, (writer) => writer.int(40, "text")));
    expect(await failure(garbled.echo(""))).toMatchObject({
      code: "INVALID_ARGUMENT",
      outcome: "not-executed",
    });
    expect(server.errors).toEqual([]);

    const undeclared = await failure(stub.echo("undeclared"));
    expect(undeclared).toMatchObject({ code: "INTERNAL", outcome: "executed" });
    expect(undeclared.message).not.toContain("secret");
    expect(await failure(stub.echo("number"))).toMatchObject({ code: "INTERNAL" });
    expect(await failure(stub.echo("long"))).toMatchObject({ code: "RESOURCE_EXHAUSTED" });
    expect(await failure(stub.echo("onward"))).toMatchObject({ code: "INTERNAL" });
    stub.note("declared");
    await until(() => expect(server.errors).toHaveLength(5));
    expect(server.errors).toMatchObject([
      {
        name: "TypeError",
        message: "secret",
        code: "E_SECRET",
        stack: expect.stringContaining("thread.mjs"),
        cause: { message: "deeper" },
      },
      { message: "result: expected a string, got 7" },
      { message: expect.stringContaining("maxMessageBytes") },
      { name: "RpcError", outcome: "not-executed" },
      { reason: "no" },
    ]);
  });

  test("a caller of another version is resolved", async () => {
    const { another } = await threadedLab({}, settings);
    const request = [
      { name: "extra", type: "int" },
      { name: "text", type: "string" },
    ];
    const stub = another(
      withEcho(request, (writer, [text]) => {
        writer.int(99, "extra");
        writer.string(text, "text");
      }),
    );
    expect(await Promise.all([stub.echo("one"), stub.echo("two")])).toEqual(["one", "two"]);
  });
});

test("interceptors see and replace values, and see declared errors", async () => {
  const seen = [];
  const server = async (call, next) => {
    seen.push(call.args[0]);
    if (call.args[0] === "a") call.args = ["b"];
    return `${await next().catch((error) => error instanceof Rejected)}!`;
  };
  const { stub } = await threadedLab({}, { interceptors: [{ server }] });
  expect([await stub.echo("a"), await stub.echo("declared")]).toEqual(["b!", "true!"]);
  expect(seen).toEqual(["a", "declared"]);
});

describe("while every thread is busy", () => {
  test("pings and other endpoints are answered", async () => {
    const { stub, client, server, cells } = await threadedLab({ threads: 2 });
    const calls = [stub.echo("hold"), stub.echo("hold"), stub.echo("waits")];
    await cells.reach("held", 2);
    await client.ping(stub);
    const plain = server.serve(LabProtocol, { echo: (text) => text }, { id: "plain" });
    expect(await client.connect(LabProtocol, plain.getAddress()).echo("a")).toBe("a");
    expect(server.stats()).toMatchObject({ runningCalls: 2, queueLength: 1 });
    cells.set("release");
    expect(new Set(await Promise.all(calls)).size).toBe(3);
  });

  test("calls wait in the service's queue, under its bound and their deadlines", async () => {
    const { stub, server, cells } = await threadedLab({}, { maxQueuedCalls: 2 });
    const held = stub.echo("hold");
    await cells.reach("held", 1);
    expect(await failure(withOptions(stub, { timeoutMs: 20 }).echo("order"))).toMatchObject({
      code: "DEADLINE_EXCEEDED",
    });
    await stub.read("comes after the cancel").catch(() => {});
    await queued(server, 0);
    const waiting = [stub.echo("order"), stub.echo("order")];
    expect(await failure(stub.echo("order"))).toMatchObject({
      code: "RESOURCE_EXHAUSTED",
      outcome: "not-executed",
    });
    cells.set("release");
    expect(await Promise.all([...waiting, held])).toEqual(["0", "1", expect.any(String)]);
  });

  test("a call that waits too long is refused", async () => {
    const { stub, cells } = await threadedLab({}, { maxQueueWaitMs: 100 });
    stub.note("hold");
    await cells.reach("held", 1);
    expect((await failure(stub.echo("a"))).message).toContain("maxQueueWaitMs");
  });

  test.each([true, false])("with fairQueue %s, a light caller has its turn", async (fairQueue) => {
    const { stub, another, server, cells } = await threadedLab({}, { fairQueue });
    stub.note("hold");
    await cells.reach("held", 1);
    const heavy = Array.from({ length: 50 }, () => stub.echo("order"));
    await queued(server, 50);
    const light = another().echo("order");
    await queued(server, 51);
    cells.set("release");
    expect(Number(await light)).toBeLessThan(3);
    await Promise.all(heavy);
  });

  test("an interceptor that waits does not let more calls out of the queue", async () => {
    const interceptors = [{ server: (_call, next) => new Promise(setImmediate).then(next) }];
    const { stub, server, cells } = await threadedLab({ callsPerThread: 2 }, { interceptors });
    const calls = ["hold", "a", "b", "c", "d"].map((text) => stub.echo(text));
    await cells.reach("held", 1);
    expect(server.stats()).toMatchObject({ runningCalls: 2, queueLength: 3 });
    cells.set("release");
    await Promise.all(calls);
  });
});

describe("aborts", () => {
  test.each(["spin", "listen"])("a cancel reaches a handler that would %s", async (act) => {
    const { stub, server, cells } = await threadedLab({ graceMs: Infinity });
    const thread = await stub.echo("thread");
    const controller = new AbortController();
    const call = failure(withOptions(stub, { signal: controller.signal }).echo(act));
    await cells.reach("held", 1);
    controller.abort();
    expect((await call).code).toBe("CANCELLED");
    await cells.reach("aborted", 1);
    expect(await stub.echo("thread")).toBe(thread);
    expect(server.errors).toEqual([]);
  });

  test("a deadline reaches a handler that computes", async () => {
    const { stub, cells } = await threadedLab();
    await stub.echo("warm");
    const error = await failure(withOptions(stub, { timeoutMs: 1000 }).echo("spin"));
    expect(error.code).toBe("DEADLINE_EXCEEDED");
    await cells.reach("aborted", 1);
  });

  test("a call that is aborted behind a sound one never runs, and costs no thread", async () => {
    const { stub, server, cells } = await threadedLab({ callsPerThread: 2, graceMs: 1000 });
    const controller = new AbortController();
    const held = stub.echo("hold");
    const dropped = failure(withOptions(stub, { signal: controller.signal }).echo("order"));
    await until(() => expect(server.stats().runningCalls).toBe(2));
    controller.abort();
    await dropped;
    await until(() => expect(server.stats().runningCalls).toBe(1));
    await new Promise((resolve) => setTimeout(resolve, 1100));
    cells.set("release");
    const thread = await held;
    expect(await stub.echo("thread")).toBe(thread);
    expect(await stub.echo("order")).toBe("0");
  });

  test("a handler that ignores its abort loses its thread", async () => {
    const { stub, server, cells } = await threadedLab({ graceMs: 20 });
    const thread = await stub.echo("thread");
    const controller = new AbortController();
    const call = failure(withOptions(stub, { signal: controller.signal }).echo("hold"));
    await cells.reach("held", 1);
    controller.abort();
    await call;
    expect(await stub.echo("thread")).not.toBe(thread);
    expect(server.errors).toMatchObject([{ message: expect.stringMatching(/Lab.echo.*graceMs/) }]);
  });
});

describe("a thread that ends", () => {
  test("fails only its own call, and is replaced", async () => {
    const { stub, server, cells } = await threadedLab({ threads: 2 });
    const [sound, doomed] = [stub.echo("hold"), failure(stub.echo("holdThenCrash"))];
    await cells.reach("held", 2);
    const waiting = stub.echo("thread");
    cells.set("crash");
    expect(await doomed).toMatchObject({ code: "INTERNAL", outcome: "unknown" });
    const replacement = await waiting;
    cells.set("release");
    expect(await sound).not.toBe(replacement);
    expect(server.errors).toMatchObject([{ message: expect.stringContaining("exit code 3") }]);
  });

  test("is replaced once its module loads again", async () => {
    const { stub, server, cells } = await threadedLab();
    cells.set("failsToLoad");
    expect((await failure(stub.echo("uncaught"))).code).toBe("INTERNAL");
    await until(() => expect(server.errors.length).toBeGreaterThan(1));
    cells.set("failsToLoad", 0);
    expect(await stub.echo("back")).toBe("back");
    expect(server.errors[0].cause.message).toBe("out of the blue");
    expect(server.errors[1].cause.message).toBe("no such model");
  });
});

describe("starting and stopping", () => {
  const ports = () => process.getActiveResourcesInfo().filter((name) => name === "MessagePort");

  test("stop lets running and queued calls finish, and leaves no thread", async () => {
    const before = ports();
    const { stub, server, endpoint, cells } = await threadedLab();
    const calls = Promise.all([stub.echo("hold"), stub.echo("queued")]);
    await cells.reach("held", 1);
    await queued(server, 1);
    expect(ports()).not.toEqual(before);
    const stopped = server.stop(endpoint, { graceMs: 20_000 });
    cells.set("release");
    expect((await calls)[1]).toBe("queued");
    await stopped;
    await until(() => expect(ports()).toEqual(before));
  });

  test("close ends a thread that is stuck", async () => {
    const { stub, server, cells } = await threadedLab();
    const call = failure(stub.echo("hold"));
    await cells.reach("held", 1);
    await server.close({ graceMs: 0 });
    expect(await call).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
    expect(server.errors).toEqual([]);
  });

  test("a start that fails says why, and leaves no thread", async () => {
    const before = ports();
    const server = service();
    const cells = sharedCells();
    const start = (protocol, url, options?) =>
      failure(serveOnThreads(server, protocol, url, { threads: 1, ...options })).then(String);
    expect(await start(BankProtocol, module)).toContain("its protocol is not the Bank");
    expect(await start(LabProtocol, new URL("none.js", module))).toContain("Cannot find module");
    server.serve(LabProtocol, {});
    expect(await start(LabProtocol, module)).toContain('the id "Lab" is taken');
    cells.set("hangsInLoad");
    expect(await start(LabProtocol, module, { startTimeoutMs: 50 })).toContain("startTimeoutMs");
    cells.set("failsToLoad");
    expect(await start(LabProtocol, module, { threads: 2 })).toContain("no such model");
    await until(() => expect(ports()).toEqual(before));

    expect(await start(LabProtocol, "./thread.js")).toContain("import.meta.url");
    expect(await start(LabProtocol, module, { threads: 0 })).toContain("threads must be");
    expect(await start(LabProtocol, module, { thread: 2 })).toContain('no option "thread"');
    expect(() => handleOnThread(LabProtocol, {})).toThrow("serveOnThreads");
  });
});
