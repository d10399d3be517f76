import { AsyncLocalStorage } from "node:async_hooks";
import { FencedRpcEndpoint, withOptions } from "rpcgen";
import * as web from "rpcgen/web";
import { describe, expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { listenHttp, listenWebSocket } from "../support/http.js";
import { fate, never } from "../support/observe.js";
import { relay } from "../support/relay.js";
import { service } from "../support/services.js";

const storage = new AsyncLocalStorage();
const failure = (promise) => promise.then(expect.unreachable, (error) => error);

function tokenServer() {
  const server = service({
    authenticate: ({ credentials, headers }) => credentials.token ?? headers.authorization,
  });
  const whoAmI = vi.fn((_text, { peer }) => peer.principal);
  server.serve(LabProtocol, { echo: whoAmI, read: whoAmI, write: whoAmI });
  return { server, whoAmI };
}

const viaNode = (address, options) => service().connect(LabProtocol, address, options);
const viaWeb = (address, options) => web.connect(LabProtocol, address, options);
const overHttp = async (server) => (await listenHttp(server.httpHandler)).url;

const TCP = ["TCP", async (server) => (await server.listen()).address, viaNode];
const SOCKET = ["a WebSocket", async (server) => (await listenWebSocket(server)).url, viaNode];
const HTTP = [
  ["HTTP", overHttp, viaNode],
  [
    "HTTP, to replicas",
    async (server) => [await overHttp(server), await overHttp(server)],
    viaNode,
  ],
  ["fetch", overHttp, viaWeb],
];

describe.each([
  ...[TCP, SOCKET, ...HTTP].map((way) => ["credentials", ...way, "token"]),
  ...[SOCKET, ...HTTP].map((way) => ["headers", ...way, "authorization"]),
])("%s as a function, over %s", (option, _name, listen, connect, key) => {
  test("one that throws fails the call with its cause, and the next asks again", async () => {
    const { server, whoAmI } = tokenServer();
    const cause = new Error("the vault is sealed");
    let answer = () => Promise.reject(cause);
    const stub = connect(await listen(server), { [option]: () => answer() });
    const expected = { code: "UNAUTHENTICATED", outcome: "not-executed", cause };
    expect(await failure(stub.write(""))).toMatchObject(expected);
    answer = () => {
      throw cause;
    };
    expect(await failure(stub.echo(""))).toMatchObject(expected);
    expect(whoAmI).not.toHaveBeenCalled();
    answer = async () => ({ [key]: "ann" });
    expect(await stub.echo("")).toBe("ann");
  });

  test("an answer of the wrong kind is named", async () => {
    const stub = connect(await listen(tokenServer().server), { [option]: () => "ann" });
    expect(await failure(stub.echo(""))).toMatchObject({
      outcome: "not-executed",
      message: expect.stringContaining(option),
      cause: expect.any(TypeError),
    });
  });

  test("one that hangs costs a call no more than its deadline", async () => {
    const stub = connect(await listen(tokenServer().server), { [option]: never });
    expect(await fate(withOptions(stub, { timeoutMs: 50 }).echo(""))).toMatch(/^DEADLINE_EXCEEDED/);
  });
});

test("credentials are asked for each connection, in no caller's context", async () => {
  const network = await relay((await tokenServer().server.listen()).port);
  const stores = [];
  const credentials = async () => ({ token: `token ${stores.push(storage.getStore())}` });
  const stub = viaNode(network.address, { credentials });
  const read = () => storage.run("ann", () => stub.read(""));
  expect([await read(), await read()]).toEqual(["token 1", "token 1"]);
  network.cut();
  expect(await read()).toBe("token 2");
  expect(stores).toEqual([undefined, undefined]);
});

test.each(HTTP)("headers are those of each call's caller, over %s", async (_, listen, connect) => {
  const headers = () => new Headers({ authorization: storage.getStore() ?? "a probe" });
  const stub = connect(await listen(tokenServer().server), { headers });
  // More than may be under way at once, so some are sent when another's reply comes.
  const users = Array.from({ length: 150 }, (_, index) => `user ${index}`);
  const calls = users.map((user) => storage.run(user, () => stub.echo("")));
  expect(await Promise.all(calls)).toEqual(users);
});

test("stubs with different functions share no connection", async () => {
  const { address } = await tokenServer().server.listen();
  const client = service();
  const as = (token) => client.connect(LabProtocol, address, { credentials: () => ({ token }) });
  expect([await as("ann").echo(""), await as("bob").echo("")]).toEqual(["ann", "bob"]);
});

describe("a headers function that needs its caller's context", () => {
  const headers = () => ({ authorization: storage.getStore().name });
  const asAnn = (work) => storage.run({ name: "ann" }, work);

  test.each(HTTP)("serves a call over %s", async (_, listen, connect) => {
    const stub = connect(await listen(tokenServer().server), { headers });
    expect(await asAnn(() => stub.echo(""))).toBe("ann");
  });

  test("serves replicas behind a proxy that refuses their probes", async () => {
    const { server } = tokenServer();
    const guarded = (request, response) => {
      if (request.headers.authorization) server.httpHandler(request, response);
      else response.writeHead(401).end();
    };
    const urls = [(await listenHttp(guarded)).url, (await listenHttp(guarded)).url];
    expect(await asAnn(() => viaNode(urls, { headers }).echo(""))).toBe("ann");
  });

  test("gives a ping its caller's headers", async () => {
    const authenticate = vi.fn(({ headers }) => headers.authorization);
    const server = service({ authenticate });
    server.serve(LabProtocol, {});
    const client = service();
    const stub = client.connect(LabProtocol, await overHttp(server), { headers });
    await asAnn(() => client.ping(stub));
    expect(authenticate.mock.results.map(({ value }) => value)).toEqual(["ann", "ann"]);
  });

  test("serves a call to a fenced endpoint", async () => {
    const server = service({ authenticate: ({ headers }) => headers.authorization });
    const endpoint = new FencedRpcEndpoint(LabProtocol, { fencingToken: 1n });
    await server.start(Object.assign(endpoint, { echo: (_text, { peer }) => peer.principal }));
    const stub = viaNode(await overHttp(server), { headers, fencingToken: 1n });
    expect(await asAnn(() => stub.echo(""))).toBe("ann");
  });
});
