/** `not-executed` must be a proof, though a proxy or a browser may post a call twice. */
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import { RpcError } from "rpcgen";
import * as web from "rpcgen/web";
import { describe, expect, test } from "vitest";
import { BankProtocol } from "../../generated/bank.js";
import { LabProtocol } from "../../generated/testing/lab.js";
import { httpLab, listenHttp } from "../support/http.js";
import { fate } from "../support/observe.js";
import { service } from "../support/services.js";

const echo = (text) => text;
const refusing = (code) => ({
  interceptors: [{ server: () => Promise.reject(new RpcError(code, "not now")) }],
});

/** Servers that refuse every call, each at another stage. */
const REFUSALS = [
  ["by status", { maxMessageBytes: 50 }, "RESOURCE_EXHAUSTED"],
  ["in the handshake", { authenticate: () => false }, "UNAUTHENTICATED"],
  ["in a reply", refusing("RESOURCE_EXHAUSTED"), "RESOURCE_EXHAUSTED"],
  ["as unavailable", refusing("UNAVAILABLE"), "UNAVAILABLE"],
];
const TEXT = "x".repeat(100);

async function counting() {
  const runs = [];
  const run = (text) => (runs.push(text), text);
  return { runs, ...(await httpLab({ echo: run, read: run })) };
}

/** A proxy that does not name itself. It posts to each server in turn, and relays the last answer. */
function repeatingProxy(urlsFor: (body: Buffer) => string[]) {
  return listenHttp(async (request, response) => {
    const body = await buffer(request);
    let reply;
    for (const url of urlsFor(body)) {
      const headers = { ...request.headers, connection: "keep-alive" };
      [reply] = await once(httpRequest(url, { method: "POST", headers }).end(body), "response");
      reply.body = await buffer(reply);
    }
    response.writeHead(reply.statusCode, reply.headers).end(reply.body);
  });
}

describe.each(REFUSALS)("a refusal %s", (_stage, options, code) => {
  const refuser = () => httpLab({ echo }, { server: options, client: { retryForMs: 0 } });

  test("proves that a direct call did not run", async () => {
    expect(await fate((await refuser()).stub.echo(TEXT))).toBe(`${code} not-executed`);
  });

  test("of a proxy's repeat proves nothing, and the call is not sent again", async () => {
    const [first, second] = [await counting(), await refuser()];
    const { url } = await repeatingProxy(() => [first.url, second.url]);
    expect(await fate(service().connect(LabProtocol, url).echo(TEXT))).toBe(`${code} unknown`);
    expect(first.runs).toHaveLength(1);
  });

  test("of a browser's repeat proves nothing, and the call is not sent again", async () => {
    const [first, second] = [await counting(), await refuser()];
    const twice = (url, init) => fetch(url, init).then(() => fetch(second.url, init));
    const stub = web.connect(LabProtocol, first.url, { fetch: twice });
    expect(await fate(stub.echo(TEXT))).toBe(`${code} unknown`);
    expect(first.runs).toHaveLength(1);
  });
});

test.each(["UNAVAILABLE", "RESOURCE_EXHAUSTED"])(
  "a balancer moves only an idempotent call, once a proxy's repeat is refused as %s",
  async (code) => {
    const [first, second] = [
      await counting(),
      await httpLab({ echo, read: echo }, { server: refusing(code) }),
    ];
    const seen = new Set();
    // Each call is repeated at its first attempt only.
    function urlsFor(body) {
      const [call] = /call \w+/.exec(body.toString()) ?? [];
      return call && !seen.has(call) && seen.add(call) ? [first.url, second.url] : [first.url];
    }
    const proxies = [await repeatingProxy(urlsFor), await repeatingProxy(urlsFor)];
    const stub = service().connect(
      LabProtocol,
      proxies.map(({ url }) => url),
    );
    await expect
      .poll(async () => (await stub.echo(""), first.server.stats().methods["Lab.echo"].calls))
      .toBeGreaterThan(5);
    first.runs.length = 0;
    expect(await fate(stub.echo("call plain"))).toBe(`${code} unknown`);
    expect(await stub.read("call idempotent")).toBe("call idempotent");
    expect(first.runs).toEqual(["call plain", "call idempotent", "call idempotent"]);
  },
);

test("a repeat that reaches a server without the method leaves the outcome unknown", async () => {
  const [first, bank] = [await counting(), service()];
  bank.serve(BankProtocol, {});
  const second = await listenHttp(bank.httpHandler);
  const { url } = await repeatingProxy(() => [first.url, second.url]);
  const call = (url) => fate(service().connect(LabProtocol, url).echo("a"));
  expect(await call(url)).toBe("UNIMPLEMENTED unknown");
  expect(first.runs).toEqual(["a"]);
  expect(await call(second.url)).toBe("UNIMPLEMENTED not-executed");
});

test("a refused handshake that carried no call is a proof, through a proxy too", async () => {
  const refuser = await httpLab({}, { server: { authenticate: () => false } });
  const { url } = await repeatingProxy(() => [refuser.url]);
  const client = service();
  const stubs = [
    client.connect(LabProtocol, url, { fencingToken: 1n }),
    client.connect(LabProtocol, [`${url}/a`, `${url}/b`]),
  ];
  for (const stub of stubs) expect(await fate(stub.echo(""))).toBe("UNAUTHENTICATED not-executed");
});

test.each(["via", "server"])(
  "a proxy that keeps `Connection` is known by its `%s`",
  async (name) => {
    const { httpHandler } = service({ authenticate: () => false });
    const { url } = await listenHttp((request, response) =>
      httpHandler(request, response.setHeader(name, "proxy")),
    );
    expect(await fate(service().connect(LabProtocol, url).echo(""))).toBe(
      "UNAUTHENTICATED unknown",
    );
  },
);

test("a call whose protocol does not fit into maxBufferedBytes is refused, and does not run", async () => {
  const runs = [];
  const { url } = await httpLab(
    { echo: (text) => runs.push(text) },
    { server: { maxBufferedBytes: 50_000 } },
  );
  const { name, methods, createStub } = LabProtocol;
  const other = { name, methods, createStub, text: `${LabProtocol.text} ` };
  const stub = service().connect(other, url);
  expect(await fate(stub.echo("a"))).toBe("RESOURCE_EXHAUSTED not-executed");
  expect(runs).toEqual([]);
});
