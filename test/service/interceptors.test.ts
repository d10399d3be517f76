import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcError, withOptions } from "rpcgen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Rejected } from "../../idl/testing/lab.js";
import { collect } from "../support/observe.js";
import { gate, lab } from "../support/services.js";

async function* lines(...items: string[]) {
  yield* items;
}

describe.each(["client", "server"])("interceptors on the %s", (side) => {
  const intercepted = (handlers, ...hooks) =>
    lab(handlers, { [side]: { interceptors: hooks.map((hook) => ({ [side]: hook })) } });

  test("wrap an ask, the first outermost", async () => {
    const wrap = (mark) => async (call, next) => {
      call.args = [call.args[0] + mark];
      return (await next()) + mark.toUpperCase();
    };
    const { stub } = await intercepted({ echo: (text) => `${text}.` }, wrap("a"), wrap("b"));
    expect(await stub.echo("")).toBe("ab.BA");
  });

  test("see each kind of call, and keep the order of tells and asks", async () => {
    const [seen, runs] = [[] as string[], [] as string[]];
    const echo = (text) => (runs.push(text), text);
    const { stub } = await intercepted(
      { echo, note: echo, chat: (items) => items },
      (call, next) => {
        seen.push(`${call.kind} ${call.protocol}.${call.method}`);
        return next();
      },
    );
    stub.note("a");
    await stub.echo("b");
    expect(await collect(stub.chat(lines("c")))).toEqual(["c"]);
    expect(seen).toEqual(["tell Lab.note", "ask Lab.echo", "stream Lab.chat"]);
    expect(runs).toEqual(["a", "b"]);
  });

  test("wrap the items of both streams, and pass a break on", async () => {
    async function* marked(source, mark) {
      for await (const item of source) yield item + mark;
    }
    const ended = gate();
    async function* chat(items) {
      try {
        for await (const item of items) for (;;) yield item;
      } finally {
        ended.open();
      }
    }
    const { stub } = await intercepted({ chat }, async (call, next) => {
      call.args[0] = marked(call.args[0], ">");
      return marked(await next(), "<");
    });
    for await (const item of stub.chat(lines("a"))) {
      expect(item).toBe("a><");
      break;
    }
    await ended.opened;
  });

  test("see a declared error, and may answer in its place", async () => {
    const echo = () => Promise.reject(new Rejected("why"));
    const { stub } = await intercepted({ echo }, (_call, next) =>
      next().catch(({ reason }) => reason),
    );
    expect(await stub.echo("")).toBe("why");
  });

  test("may refuse any kind of call, and no handler runs", async () => {
    const handler = vi.fn();
    const made = await intercepted({ echo: handler, note: handler, chat: handler }, () => {
      throw new RpcError("PERMISSION_DENIED", "no", { outcome: "not-executed" });
    });
    const refusal = { code: "PERMISSION_DENIED", message: "no", outcome: "not-executed" };
    made.stub.note("");
    await expect(made.stub.echo("")).rejects.toMatchObject(refusal);
    await expect(collect(made.stub.chat(lines()))).rejects.toMatchObject(refusal);
    expect(made[side].errors).toMatchObject([refusal]);
    expect(handler).not.toHaveBeenCalled();
  });
});

test("one object serves both sides, keeps its this, and carries metadata", async () => {
  class Tracer {
    count = 0;
    client(call, next) {
      call.metadata.trace = `${++this.count}`;
      return next();
    }
    server({ context }) {
      return JSON.stringify([context.metadata, this.count]);
    }
  }
  const options = { interceptors: [new Tracer()] };
  const { stub } = await lab({ echo() {} }, { server: options, client: options });
  const answer = await withOptions(stub, { metadata: { own: "a" } }).echo("");
  expect(JSON.parse(answer)).toEqual([{ own: "a", trace: "1" }, 1]);
});

test("a call that ends while an interceptor waits is not run", async () => {
  const [echo, waiting, over] = [vi.fn(), gate(), gate()];
  const server = async ({ context }, next) => {
    waiting.open();
    await once(context.signal, "abort");
    return next().finally(over.open);
  };
  const made = await lab({ echo }, { server: { interceptors: [{ server }] } });
  const controller = new AbortController();
  void withOptions(made.stub, { signal: controller.signal }).echo("").catch(String);
  await waiting.opened;
  controller.abort();
  await over.opened;
  expect([echo.mock.calls, made.server.errors]).toEqual([[], []]);
});

test("stats() counts calls, errors, times, connections and bytes", async () => {
  const handlers = {
    read: () => sleep(30, ""),
    echo: (text) => text || Promise.reject(new Rejected("")),
  };
  const { server, stub } = await lab(handlers, { server: { maxConcurrentCalls: 1 } });
  const text = "x".repeat(10_000);
  await Promise.allSettled([stub.read(text), stub.echo(text), stub.echo(""), stub.write("")]);
  const { methods, bytesIn, bytesOut, ...rest } = server.stats();
  expect(rest).toMatchObject({ queueLength: 0, runningCalls: 0, connections: 1, refusedCalls: 1 });
  expect([bytesIn, bytesOut].map((count) => Math.floor(count / 1000))).toEqual([20, 10]);
  expect(methods).toMatchObject({
    "Lab.read": { calls: 1, errors: 0 },
    "Lab.echo": { calls: 2, errors: 1 },
    "Lab.write": { calls: 0 },
  });
  expect(methods["Lab.read"].handlingMs).toBeGreaterThan(25);
  expect(methods["Lab.echo"].queueMs).toBeGreaterThan(methods["Lab.echo"].maxQueueMs);
});

test("the health check and ping fail while the service drains", async () => {
  const [started, released] = [gate(), gate<string>()];
  const read = () => (started.open(), released.opened);
  const { server, client, stub } = await lab({ read }, { client: { retryForMs: 0 } });
  const http = createServer(server.healthHandler).listen(0, "127.0.0.1");
  onTestFinished(() => http.close().closeAllConnections());
  await once(http, "listening");
  const url = `http://127.0.0.1:${(http.address() as { port: number }).port}`;
  const health = async () => [
    (await fetch(url)).status,
    await client.ping(stub).catch(({ code }) => code),
  ];
  const running = stub.read("");
  await started.opened;
  expect(await health()).toEqual([200, undefined]);
  void server.close({ graceMs: 30_000 });
  expect(await health()).toEqual([503, "UNAVAILABLE"]);
  released.open("done");
  expect(await running).toBe("done");
});
