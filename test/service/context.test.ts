import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcEndpoint, RpcError, withOptions } from "rpcgen";
import * as web from "rpcgen/web";
import { describe, expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { httpLab, listenFetch, listenHttp, listenWebSocket } from "../support/http.js";
import { collect, fate, never } from "../support/observe.js";
import { gate, lab, service } from "../support/services.js";
import { TRANSPORTS } from "../transports/transports.js";

describe("locals", () => {
  test.each(TRANSPORTS)("are each call's own, over $name", async ({ open }) => {
    const server = service({
      authenticate: () => ({ principal: "ann", locals: { role: "admin" } }),
      interceptors: [
        { server: ({ context, args }, next) => ((context.locals[args[0]] = true), next()) },
      ],
    });
    server.serve(LabProtocol, {
      echo: async (_text, { locals, peer }) => JSON.stringify([peer.principal, await locals]),
    });
    const { stub } = await open(server, {});
    const answers = await Promise.all([stub.echo("a"), stub.echo("b")]);
    expect(answers.map((text) => JSON.parse(text))).toEqual([
      ["ann", { role: "admin", a: true }],
      ["ann", { role: "admin", b: true }],
    ]);
  });

  test.each([{ locals: {} }, { principal: 7 }, { principal: "ann", locals: "admin" }, true])(
    "the verdict %j lets nobody in",
    async (verdict) => {
      const { stub, server } = await lab({}, { server: { authenticate: () => verdict } });
      expect(await fate(stub.echo(""))).toBe("UNAUTHENTICATED not-executed");
      expect(server.errors).toMatchObject([{ message: expect.stringContaining("principal") }]);
    },
  );

  test("and headers do not travel on with a context", async () => {
    const echo = (_text, { locals, headers, metadata }) =>
      JSON.stringify([locals, headers.cookie, metadata]);
    const inner = await httpLab({ echo });
    const authenticate = () => ({ principal: "ann", locals: { role: "admin" } });
    const { client, url } = await httpLab(
      { echo: (text, context) => withOptions(inner.stub, context).echo(text) },
      { server: { authenticate } },
    );
    const stub = client.connect(LabProtocol, url, { headers: { cookie: "id=1" } });
    expect(await stub.echo("")).toBe("[{},null,{}]");
  });
});

const HTTP_SERVERS = [
  ["httpHandler", async (server) => (await listenHttp(server.httpHandler)).url],
  ["fetchHandler", async (server) => `http://127.0.0.1:${await listenFetch(server.fetchHandler)}`],
];

describe("the request's headers", () => {
  const echo = (_text, context) => `${context.headers?.cookie} ${!!context.responseHeaders}`;

  test.each([
    ...HTTP_SERVERS.map((row) => [...row, "id=1 true"]),
    ["a WebSocket", async (server) => (await listenWebSocket(server)).url, "id=1 false"],
  ])("are there in lower case, behind %s", async (_name, listen, expected) => {
    const server = service();
    server.serve(LabProtocol, { echo });
    const headers = { Cookie: "id=1", Connection: "keep-alive" };
    const stub = service().connect(LabProtocol, await listen(server), { headers });
    expect(await stub.echo("")).toBe(expected);
  });

  test("are absent over TCP", async () => {
    expect(await (await lab({ echo })).stub.echo("")).toBe("undefined false");
  });
});

describe.each(HTTP_SERVERS)("response headers, from %s,", (_name, listen) => {
  /** `send` stands for the network. */
  async function page(handlers, send = fetch) {
    const server = service();
    server.serve(LabProtocol, handlers);
    const responses: Headers[] = [];
    const stub = web.connect(LabProtocol, await listen(server), {
      async fetch(url, init) {
        const response = await send(url, init);
        responses.push(response.headers);
        return response;
      },
    });
    return { stub, server, last: () => responses.at(-1) };
  }

  function logIn(text, { responseHeaders }) {
    responseHeaders.append("set-cookie", "a=1; HttpOnly");
    responseHeaders.append("set-cookie", "b=2");
    if (text === "fail") throw new RpcError("PERMISSION_DENIED", "no");
    return text;
  }
  const COOKIES = ["a=1; HttpOnly", "b=2"];

  test("go out with a result and with an error, and with no other call", async () => {
    const { stub, last } = await page({ echo: logIn, read: () => "" });
    await stub.echo("");
    expect(last().getSetCookie()).toEqual(COOKIES);
    expect(await fate(stub.echo("fail"))).toMatch(/^PERMISSION_DENIED/);
    expect(last().getSetCookie()).toEqual(COOKIES);
    await stub.read("");
    expect(last().getSetCookie()).toEqual([]);
  });

  test("go out with a stream's first item", async () => {
    async function* chat(_lines, context) {
      await sleep(5);
      yield logIn("first", context);
    }
    const { stub, last } = await page({ chat });
    expect(await collect(stub.chat([]))).toEqual(["first"]);
    expect(last().getSetCookie()).toEqual(COOKIES);
  });

  test("cannot replace the transport's own", async () => {
    function echo(text, { responseHeaders }) {
      responseHeaders.set("content-type", "text/html");
      responseHeaders.set("content-length", "1");
      responseHeaders.set("content-encoding", "gzip");
      responseHeaders.set("transfer-encoding", "gzip");
      responseHeaders.set("proxy-connection", "close");
      responseHeaders.set("x-mine", "yes");
      return text;
    }
    const { stub, last } = await page({ echo });
    expect(await stub.echo("whole")).toBe("whole");
    expect([last().get("content-type"), last().get("x-mine")]).toEqual(["avro/binary", "yes"]);
    expect(last().has("proxy-connection")).toBe(false);
  });

  test("come with a replayed reply too", async () => {
    const write = vi.fn(logIn);
    const twice = async (url, init) => {
      await (await fetch(url, init)).arrayBuffer();
      return fetch(url, init);
    };
    const { stub, last } = await page({ write }, twice);
    expect(await stub.write("once")).toBe("once");
    expect(write).toHaveBeenCalledOnce();
    expect(last().getSetCookie()).toEqual(COOKIES);
  });
});

describe("an endpoint's interceptors", () => {
  const mark = (sign) => ({ server: async (_call, next) => sign + (await next()) });

  test("run inside the service's, and for that endpoint alone", async () => {
    class Endpoint extends RpcEndpoint<typeof LabProtocol> {
      echo = (text) => text;
    }
    const rpc = service({ interceptors: [mark("service ")] });
    const handlers = { echo: (text) => text };
    const endpoints = [
      rpc.serve(LabProtocol, handlers, { id: "a", interceptors: [mark("served ")] }),
      rpc.serve(LabProtocol, handlers, { id: "b" }),
      new Endpoint(LabProtocol, { id: "c", interceptors: [mark("started ")] }),
    ];
    await rpc.start(endpoints[2]);
    const calls = endpoints.map((one) => rpc.connect(LabProtocol, one.getAddress()).echo("."));
    expect(await Promise.all(calls)).toEqual([
      "service served .",
      "service .",
      "service started .",
    ]);
  });

  test.each([mark(""), [{}], [() => {}], [{ client: () => {} }]])("%j is refused", (given) => {
    const serve = () => service().serve(LabProtocol, {}, { interceptors: given });
    expect(serve).toThrow(TypeError);
    expect(serve).toThrow(/interceptor/);
  });
});

describe("closingSignal", () => {
  test("ends endless streams as the drain begins, however many listen", async () => {
    const warn = vi.fn();
    process.on("warning", warn);
    async function* chat() {
      // Before the `yield`: a stream may get its next turn only after the signal has fired.
      const closing = once(server.closingSignal, "abort");
      yield "first";
      await closing;
    }
    const { server, stub } = await lab({ chat });
    const streams = Array.from({ length: 20 }, () => stub.chat([])[Symbol.asyncIterator]());
    await Promise.all(streams.map((stream) => stream.next()));
    await server.close({ graceMs: Infinity });
    for (const stream of streams) expect(await stream.next()).toMatchObject({ done: true });
    process.off("warning", warn);
    expect(warn).not.toHaveBeenCalled();
  });

  test("a handler that it interrupts tells its caller why, and that is no fault", async () => {
    async function* chat() {
      yield "first";
      await sleep(1e6, undefined, { signal: server.closingSignal });
    }
    const { server, stub } = await lab({ chat });
    const stream = stub.chat([])[Symbol.asyncIterator]();
    await stream.next();
    await server.close({ graceMs: Infinity });
    expect(await fate(stream.next())).toBe("UNAVAILABLE executed");
    expect(server.errors).toEqual([]);
  });

  test("so does a handler whose onward call it cancels", async () => {
    const asked = gate();
    const far = await lab({ echo: () => (asked.open(), never()) });
    const { server, stub } = await lab({
      echo: (text) => withOptions(far.stub, { signal: server.closingSignal }).echo(text),
    });
    const told = fate(stub.echo(""));
    await asked.opened;
    await server.close({ graceMs: Infinity });
    expect(await told).toBe("UNAVAILABLE executed");
    expect(server.errors).toEqual([]);
  });

  test("any other reason for cancelling an onward call stays on the server", async () => {
    const signal = AbortSignal.abort(new RpcError("NOT_FOUND", "secret"));
    const far = await lab({ echo: never });
    const { stub } = await lab({ echo: (text) => withOptions(far.stub, { signal }).echo(text) });
    expect(await fate(stub.echo(""))).toBe("INTERNAL executed");
  });

  test.each([service, () => new web.RpcService()])(
    "is aborted if first read late",
    async (make) => {
      const rpc = make();
      await rpc.close();
      expect(rpc.closingSignal.aborted).toBe(true);
    },
  );
});
