/** User code never runs in the `AsyncLocalStorage` context of another call. */
import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";
import { RpcEndpoint, RpcService, withOptions } from "rpcgen";
import { connect } from "rpcgen/web";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { httpLab, listenHttp } from "../support/http.js";
import { collect, never, whenAborted } from "../support/observe.js";
import { relayedLab } from "../support/relay.js";
import { gate, lab, service } from "../support/services.js";

const als = new AsyncLocalStorage<string>();
const who = () => als.getStore() ?? "nobody";
const USERS = Array.from({ length: 12 }, (_, index) => `user ${index}`);
const busy = (ms) => {
  for (const end = performance.now() + ms; performance.now() < end;);
};

describe.each([
  ["no body parser", []],
  ["a body parser", [express.raw({ type: "*/*" })]],
])("behind middleware, with %s", (_, parsers) => {
  test.each([1, 10_000])("a call has its request's context (%i at once)", async (slots) => {
    const seen: [string, string][] = [];
    const see = (user) => void seen.push([user, who()]);
    const server = service({
      maxConcurrentCalls: slots,
      authenticate: ({ headers }) => (see(headers["x-user"]), headers["x-user"]),
      interceptors: [{ server: ({ context }, next) => (see(context.peer.principal), next()) }],
      onError: (_error, { peer }) => see(peer.principal),
    });
    server.serve(LabProtocol, {
      async echo(user) {
        see(user);
        busy(3);
        await sleep(1);
        see(user);
        throw new Error("for onError");
      },
      async *chat(lines) {
        for await (const user of lines) yield (see(user), await sleep(1, user));
      },
    });
    const enter = (request, _response, next) => als.run(request.headers["x-user"], next);
    const { url } = await listenHttp(express().use(...parsers, enter, server.httpHandler));
    const client = service();
    await Promise.all(
      USERS.flatMap((user) => {
        const stub = client.connect(LabProtocol, url, { headers: { "x-user": user } });
        return [stub.echo(user).catch(() => {}), collect(stub.chat([user, user]))];
      }),
    );
    expect(seen).toHaveLength(USERS.length * 9);
    expect(seen.filter(([user, context]) => user !== context)).toEqual([]);
  });
});

describe.each([
  ["a socket", (server, client, address) => client.connect(LabProtocol, address)],
  ["a local pipe", (server, _client, address) => server.connect(LabProtocol, address)],
])("over %s", (_, connect) => {
  test("each call starts clean, whatever was entered before", async () => {
    const seen = new Set<string>();
    const enter = (name) => void (seen.add(who()), als.enterWith(name));
    const made = await als.run("the program", () =>
      lab(
        {
          echo: (text) => (enter("sync"), text),
          read: async (text) => (enter("async"), await sleep(1), als.enterWith("later"), text),
          note: () => (enter("tell"), Promise.reject(new Error())),
        },
        {
          server: {
            maxConcurrentCalls: 1,
            authenticate: () => (enter("authenticate"), "someone"),
            onError: () => als.enterWith("onError"),
          },
        },
      ),
    );
    const stub = connect(made.server, made.client, made.address);
    const calls = (user) => [stub.note(user), stub.echo(user), stub.read(user), stub.echo(user)];
    await Promise.all(USERS.flatMap((user) => als.run(user, calls, user)));
    expect([...seen]).toEqual(["nobody"]);
  });
});

test("nothing is kept of a request that loaded the runtime", async () => {
  vi.resetModules();
  const loaded = await als.run("first visitor", () => import("rpcgen"));
  const { LabProtocol: protocol } = await import("../../generated/testing/lab.js");
  expect(loaded.RpcService).not.toBe(RpcService);
  const rpc = new loaded.RpcService();
  onTestFinished(() => rpc.close());
  const endpoint = rpc.serve(protocol, { echo: who });
  expect(await rpc.connect(protocol, endpoint.getAddress()).echo("")).toBe("nobody");
});

describe.each([
  ["run", (user, next) => als.run(user, next)],
  ["enterWith", (user, next) => (als.enterWith(user), next())],
])("what an interceptor sets with %s", (_, enter) => {
  const server = ({ context }, next) => enter(context.metadata.user, next);
  const as = (stub, user, signal?) => withOptions(stub, { metadata: { user }, signal });

  test("is there in every step of a stream, and in its finally", async () => {
    const ended: string[] = [];
    async function* chat() {
      try {
        for (;;) yield who().padEnd(100_000);
      } finally {
        ended.push(who());
      }
    }
    const { stub } = await lab({ chat }, { server: { interceptors: [{ server }] } });
    const read = async (user) => {
      const seen = [];
      for await (const line of as(stub, user).chat([])) if (seen.push(line.trim()) > 20) break;
      expect(new Set(seen)).toEqual(new Set([user]));
    };
    await Promise.all(USERS.map(read));
    await expect.poll(() => ended.toSorted()).toEqual(USERS.toSorted());
  });

  test("is there for the signal's listeners, whoever aborts the call", async () => {
    const seen: string[] = [];
    const echo = (_text, { signal }) => {
      signal.addEventListener("abort", () => seen.push(who()));
      return whenAborted(signal);
    };
    const made = await lab({ echo }, { server: { interceptors: [{ server }] } });
    const calls = Promise.allSettled(USERS.map((user) => as(made.stub, user).echo("")));
    await expect.poll(() => made.server.stats().runningCalls).toBe(USERS.length);
    await als.run("operator", () => made.server.close({ graceMs: 0 }));
    await calls;
    expect(seen.toSorted()).toEqual(USERS.toSorted());
  });

  test("reaches neither the next call of a serial endpoint nor its tasks", async () => {
    const seen: string[] = [];
    class Serial extends RpcEndpoint {
      async echo(text) {
        this.runAsync(() => void (seen.push(who()), als.enterWith("task")));
        return sleep(2, text);
      }
      async *chat() {
        yield who();
      }
    }
    const rpc = service({ interceptors: [{ server }] });
    await rpc.start(new Serial(LabProtocol, { serial: true }));
    const stub = service().connect(LabProtocol, (await rpc.listen()).address);
    const chats = USERS.map((user) => (as(stub, "other").echo(""), as(stub, user).chat([])));
    expect((await Promise.all(chats.map((chat) => collect(chat)))).flat()).toEqual(USERS);
    await expect.poll(() => seen).toEqual(USERS.map(() => "nobody"));
  });
});

describe("a client that somebody else made dial", () => {
  test.each([
    ["a socket", lab],
    ["HTTP", httpLab],
  ])("pulls an upload in its caller's context, over %s", async (_, open) => {
    const { stub } = await open({ echo: () => "", chat: (lines) => lines });
    await als.run("alice", () => stub.echo(""));
    async function* lines() {
      for (let count = 0; count < 8; count++) yield await sleep(1, who().padEnd(100_000));
    }
    const chats = USERS.map((user) => als.run(user, () => collect(stub.chat(lines()))));
    const seen = (await Promise.all(chats)).map((all) => [...new Set(all.map((x) => x.trim()))]);
    expect(seen).toEqual(USERS.map((user) => [user]));
  });

  test("ends an upload's source in its caller's context", async () => {
    const ended = gate<string>();
    const { stub } = await lab({ echo: () => "", upload: (chunks) => chunks.next().then(() => 0) });
    await als.run("alice", () => stub.echo(""));
    function* chunks() {
      try {
        for (;;) yield new Uint8Array(2 ** 20);
      } finally {
        ended.open(who());
      }
    }
    await als.run("bob", () => stub.upload(chunks()));
    expect(await ended.opened).toBe("bob");
  });

  test("runs the user's fetch in its caller's context, also behind a tell", async () => {
    const { url } = await httpLab({ note() {}, echo: (text) => text });
    const seen: string[] = [];
    const stub = connect(LabProtocol, url, {
      fetch: (...args) => (seen.push(who()), als.enterWith("fetch"), fetch(...args)),
    });
    als.run("alice", () => stub.note(""));
    await Promise.all(USERS.map((user) => als.run(user, () => stub.echo(""))));
    expect(seen).toEqual(["alice", ...USERS]);
  });

  test("asks a resolver and looks up names in nobody's context", async () => {
    const { port } = await lab({ echo: () => "" });
    const seen: string[] = [];
    const resolver = () => (seen.push(who()), [`avro://lab.test:${port}`]);
    const lookup = () => (seen.push(who()), ["127.0.0.1"]);
    const stub = service().connect(LabProtocol, resolver, { lookup, resolveEveryMs: 0 });
    while (seen.length < 10) await als.run("alice", () => stub.echo(""));
    expect(new Set(seen)).toEqual(new Set(["nobody"]));
  });

  test("reports each lost tell in its sender's context", async () => {
    const seen: string[] = [];
    const onError = () => void (seen.push(who()), als.enterWith("onError"));
    const { stub, network } = await als.run("alice", () =>
      relayedLab({ note: never }, { client: { onError } }),
    );
    network.holdRequests();
    for (const user of USERS) als.run(user, () => stub.note(""));
    network.cut();
    await expect.poll(() => seen.toSorted()).toEqual(USERS.toSorted());
  });
});
