import { once } from "node:events";
import { request } from "node:http";
import express from "express";
import { FencedRpcEndpoint, RpcError, withOptions } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { authority } from "../support/certificates.js";
import { httpLab, listenHttp } from "../support/http.js";
import { collect, fate } from "../support/observe.js";
import { call, handshake, int32, long } from "../support/raw-peer.js";
import { gate, service } from "../support/services.js";

const echo = (text) => text;
const AVRO = { "content-type": "avro/binary" };
const post = (url, body, headers = {}) =>
  fetch(url, { method: "POST", headers: { ...AVRO, ...headers }, body });

/** Counts turns of the event loop, as a poll would also pass once an idle socket had closed. */
async function expectFreed(server) {
  for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
  expect(server.stats().bufferedBytes).toBe(0);
}

test("asks, errors, tells and streams, on one socket that is kept alive", async () => {
  const notes = [];
  const { stub, sockets, server } = await httpLab({
    echo: (text, { metadata }) =>
      text ? text + (metadata.tail ?? "") : Promise.reject(new Rejected("empty")),
    note: (text) => void notes.push(text),
    read: () => Promise.reject(new RpcError("NOT_FOUND", "no such key")),
    async *chat(lines) {
      for await (const line of lines) yield line.toUpperCase();
    },
  });
  expect(await withOptions(stub, { metadata: { tail: "!" } }).echo("é")).toBe("é!");
  await expect(stub.echo("")).rejects.toBeInstanceOf(Rejected);
  const texts = Array.from({ length: 20 }, (_, index) => `${index}`);
  texts.forEach((text) => stub.note(text));
  await expect(stub.read("a")).rejects.toMatchObject({ code: "NOT_FOUND", outcome: "executed" });
  expect(notes).toEqual(texts);
  const heard = [];
  for await (const line of stub.chat(["a", "b"])) heard.push(line);
  expect(heard).toEqual(["A", "B"]);
  expect(sockets).toHaveLength(1);
  expect(server.stats().methods["Lab.echo"]).toMatchObject({ errors: 1 });
  await expectFreed(server);
});

test("calls over HTTP wait in the same queue as those over TCP", async () => {
  const held = gate<string>();
  const { stub, server, client } = await httpLab(
    { read: () => held.opened, echo },
    {
      server: { maxConcurrentCalls: 1, maxQueueWaitMs: Infinity },
      client: { timeoutMs: Infinity },
    },
  );
  const first = client.connect(LabProtocol, (await server.listen()).address).read("");
  await expect.poll(() => server.stats().runningCalls).toBe(1);
  const second = stub.echo("second");
  await expect.poll(() => server.stats().queueLength).toBe(1);
  held.open("first");
  expect(await Promise.all([first, second])).toEqual(["first", "second"]);
});

test("a deadline reaches the handler, and a cancelled call aborts its signal", async () => {
  const started = gate();
  const { stub } = await httpLab({
    echo: (_text, context) => new Promise(() => started.open(context)),
  });
  const controller = new AbortController();
  const call = withOptions(stub, { signal: controller.signal, timeoutMs: 500_000 }).echo("");
  const { signal, deadline } = await started.opened;
  expect(deadline - Date.now()).toBeGreaterThan(400_000);
  expect(deadline - Date.now()).toBeLessThan(505_000);
  controller.abort();
  await expect(call).rejects.toMatchObject({ code: "CANCELLED", outcome: "unknown" });
  await expect.poll(() => signal.reason?.code).toBe("CANCELLED");
});

describe("statuses", () => {
  test("a wrong method, content type or body", async () => {
    const { url, stub, server } = await httpLab({ echo });
    const get = await fetch(url);
    expect([get.status, get.headers.get("allow")]).toEqual([405, "POST"]);
    expect((await post(url, "{}", { "content-type": "application/json" })).status).toBe(415);
    for (const hex of ["", "00000000", "0000000161", "ffffffff00000000", "000000016100000000"]) {
      const reply = await post(url, Buffer.from(hex, "hex"), {
        "content-type": "Avro/Binary; x=1",
      });
      expect(reply.status, hex).toBe(400);
    }
    expect(await stub.echo("still")).toBe("still");
    await expectFreed(server);
  });

  test.each([1100, 4 * 2 ** 20])("a call of %i bytes, over the limit", async (size) => {
    const { stub } = await httpLab({ blob: echo }, { server: { maxMessageBytes: 1000 } });
    await expect(stub.blob(new Uint8Array(size))).rejects.toMatchObject({
      code: "RESOURCE_EXHAUSTED",
      outcome: "not-executed",
      message: expect.stringMatching(/413.*maxMessageBytes/),
    });
    expect(await stub.blob(new Uint8Array(900))).toHaveLength(900);
  });

  test.each([
    ["announced", { "content-length": 2 ** 40 }, 1],
    ["chunked", {}, 2 ** 20],
  ])("a body that is too large is refused before its end: %s", async (_name, headers, size) => {
    const { url, server } = await httpLab({}, { server: { maxMessageBytes: 1000 } });
    const upload = request(url, { method: "POST", headers: { ...AVRO, ...headers } });
    upload.on("error", () => {}).write(new Uint8Array(size));
    expect((await once(upload, "response"))[0].statusCode).toBe(413);
    expect(server.stats().bufferedBytes).toBe(0);
  });

  test("an upload that breaks off frees its bytes", async () => {
    const { url, server } = await httpLab({});
    const upload = request(url, { method: "POST", headers: AVRO });
    upload.on("error", () => {}).write(new Uint8Array(5000));
    await expect.poll(() => server.stats().bufferedBytes).toBe(5000);
    upload.destroy();
    await expect.poll(() => server.stats().bufferedBytes).toBe(0);
  });

  test("a call that has run is never said not to have, when memory runs short", async () => {
    const download = (count) => Array.from({ length: count }, () => new Uint8Array(1000));
    const { stub, url } = await httpLab({ download }, { server: { maxBufferedBytes: 10_000 } });
    const message = Buffer.concat([handshake(LabProtocol.text), call("download", long(100))]);
    const gathered = await post(url, Buffer.concat([int32(message.length), message, int32(0)]));
    expect([gathered.status, gathered.headers.has("rpcgen-refused")]).toEqual([503, false]);
    expect(await gathered.text()).toContain("maxBufferedBytes");
    expect(await fate(collect(stub.download(100)))).toBe("UNAVAILABLE unknown");
  });
});

describe("origins", () => {
  const preflight = (url, origin) =>
    fetch(url, {
      method: "OPTIONS",
      headers: { origin, "access-control-request-headers": "content-type,x-key" },
    });
  const corsOf = ({ headers }) =>
    Object.fromEntries(
      [...headers]
        .filter(([name]) => name.startsWith("access-control-allow"))
        .map(([name, value]) => [name.slice(21), value]),
    );

  test("none is allowed unless it is listed", async () => {
    for (const allowedOrigins of [undefined, ["https://app.example"]]) {
      const { url } = await httpLab({}, { server: { allowedOrigins } });
      for (const origin of ["https://app.example.net", "http://app.example", "null"]) {
        const reply = await preflight(url, origin);
        expect([reply.status, corsOf(reply)]).toEqual([405, {}]);
      }
    }
  });

  test.each(["https://app.example", "https://App.example:443/"])("%s is listed", async (listed) => {
    const origin = "https://app.example";
    const { url } = await httpLab({}, { server: { allowedOrigins: [listed] } });
    const reply = await preflight(url, origin);
    expect([reply.status, reply.headers.get("vary")]).toEqual([204, "origin"]);
    expect(corsOf(reply)).toEqual({
      origin,
      credentials: "true",
      methods: "POST",
      headers: "content-type,x-key",
    });
    expect(corsOf(await post(url, "", { origin }))).toEqual({ origin, credentials: "true" });
  });

  test("* allows any, without cookies", async () => {
    const { url } = await httpLab({}, { server: { allowedOrigins: ["*"] } });
    expect(corsOf(await post(url, "", { origin: "https://any.example" }))).toEqual({ origin: "*" });
  });

  test.each([
    "app.example",
    "localhost:3000",
    "https://*.example",
    "https://app.example/page",
    "null",
  ])("%s could never match, or would match any sandbox, so it is an error", (text) =>
    expect(() => service({ allowedOrigins: [text] })).toThrow(/allowedOrigins: write/),
  );
});

test("the last part of the path chooses the endpoint", async () => {
  const server = service();
  for (const id of ["left", "é/right"]) server.serve(LabProtocol, { echo: () => id }, { id });
  const { url } = await listenHttp(server.httpHandler);
  const at = (path) =>
    service()
      .connect(LabProtocol, url + path)
      .echo("");
  expect(await at("/left")).toBe("left");
  expect(await at("/rpc/left/?q=/x")).toBe("left");
  expect(await at(`/rpc/${encodeURIComponent("é/right")}`)).toBe("é/right");
  await expect(at("/rpc/%")).rejects.toMatchObject({
    code: "UNIMPLEMENTED",
    message: expect.stringContaining('"left"'),
  });
});

test("a fenced endpoint checks the token", async () => {
  class Fenced extends FencedRpcEndpoint<typeof LabProtocol> {
    echo = echo;
  }
  const server = service();
  await server.start(new Fenced(LabProtocol, { id: "leader", fencingToken: 2n }));
  const { url } = await listenHttp(server.httpHandler);
  const call = (fencingToken) =>
    service().connect(LabProtocol, `${url}/leader`, { fencingToken }).echo("a");
  expect(await call(2n)).toBe("a");
  await expect(call(1n)).rejects.toMatchObject({
    code: "FAILED_PRECONDITION",
    outcome: "not-executed",
  });
});

test.each([
  ["use", (app, handler) => app.use("/rpc", handler)],
  ["post, after express.json", (app, handler) => app.use(express.json()).post("/rpc", handler)],
  ["after express.raw", (app, handler) => app.use(express.raw({ type: "*/*" }), handler)],
  [
    "after a slow middleware",
    (app, handler) => app.use((_q, _r, next) => setTimeout(next, 20), handler),
  ],
])("Express: %s", async (_name, mount) => {
  const server = service();
  server.serve(LabProtocol, { echo });
  const { url } = await listenHttp(mount(express(), server.httpHandler));
  expect(await service().connect(LabProtocol, `${url}/rpc`).echo("hello")).toBe("hello");
});

test("Express: a parser that has spoilt the body is named", async () => {
  const { url } = await listenHttp(
    express().use(express.text({ type: "*/*" }), service().httpHandler),
  );
  await expect(service().connect(LabProtocol, url).echo("")).rejects.toThrow(/500.*body parser/);
});

test("authenticate sees headers and credentials, for every request", async () => {
  let key = "open";
  const authenticate = async ({ headers, credentials }) =>
    headers["x-key"] === key && credentials.user;
  const { url, client, stub } = await httpLab(
    { echo: (_text, { peer }) => peer.principal },
    { server: { authenticate } },
  );
  const refused = { code: "UNAUTHENTICATED", outcome: "not-executed" };
  await expect(stub.echo("")).rejects.toMatchObject(refused);
  const known = client.connect(LabProtocol, url, {
    headers: { "X-Key": key },
    credentials: { user: "ann" },
  });
  expect(await known.echo("")).toBe("ann");
  key = "changed";
  await expect(known.echo("")).rejects.toMatchObject(refused);
});

test("a request counts against the budget while its caller is authenticated", async () => {
  const [asked, verdict] = [gate(), gate<string>()];
  const authenticate = () => (asked.open(), verdict.opened);
  const { stub, server } = await httpLab({ blob: echo }, { server: { authenticate } });
  const call = stub.blob(new Uint8Array(50_000));
  await asked.opened;
  expect(server.stats().bufferedBytes).toBeGreaterThan(50_000);
  verdict.open("ann");
  expect(await call).toHaveLength(50_000);
});

test("https, with a client's certificate", async () => {
  const { ca, issue } = await authority();
  const server = service({ authenticate: ({ certificate }) => certificate?.subject });
  server.serve(LabProtocol, { echo: (_text, { peer }) => peer.principal });
  const tls = { ...(await issue()), ca, requestCert: true, rejectUnauthorized: false };
  const { url, sockets } = await listenHttp(server.httpHandler, { tls });
  const connect = (tls) => service().connect(LabProtocol, url, { tls });
  const stub = connect({ ca, ...(await issue("ann")) });
  expect([await stub.echo(""), await stub.echo("")]).toEqual(["CN=ann", "CN=ann"]);
  expect(sockets).toHaveLength(1);
  const refused = { code: "UNAUTHENTICATED", outcome: "not-executed" };
  await expect(connect({ ca }).echo("")).rejects.toMatchObject(refused);
  await expect(connect(undefined).echo("")).rejects.toMatchObject(refused);
});

test("closing answers the calls that run, and refuses new ones", async () => {
  const held = gate<string>();
  const { stub, server } = await httpLab(
    { read: () => held.opened, echo },
    { client: { retryForMs: 0, timeoutMs: Infinity } },
  );
  const running = stub.read("");
  await expect.poll(() => server.stats().runningCalls).toBe(1);
  const closed = server.close({ graceMs: Infinity });
  await expect(stub.echo("")).rejects.toMatchObject({
    code: "UNAVAILABLE",
    outcome: "not-executed",
  });
  held.open("done");
  expect(await running).toBe("done");
  await closed;
});

test("closing aborts a call, and an upload, that outlast the grace", async () => {
  const { stub, server, url } = await httpLab(
    { echo: () => new Promise(() => {}) },
    { client: { timeoutMs: Infinity } },
  );
  const running = stub.echo("").catch((error) => error);
  const upload = request(url, { method: "POST", headers: AVRO });
  const cut = once(upload, "error");
  upload.write("x");
  await expect.poll(() => server.stats()).toMatchObject({ runningCalls: 1, bufferedBytes: 1 });
  await server.close({ graceMs: 0 });
  expect(await running).toMatchObject({ code: "UNAVAILABLE" });
  expect((await running).outcome).not.toBe("not-executed");
  await cut;
});
