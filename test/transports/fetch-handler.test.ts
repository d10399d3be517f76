/** `fetchHandler`, called as a host calls it. The shared suite runs it behind a real server. */
import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcService } from "rpcgen";
import * as web from "rpcgen/web";
import { describe, expect, onTestFinished, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { listenHttp } from "../support/http.js";
import { fate } from "../support/observe.js";
import { service } from "../support/services.js";

const AVRO = { "content-type": "avro/binary" };
const APP = "https://app.example";

describe("answers as httpHandler does", () => {
  test.each([
    ["a GET", { method: "GET" }, 405],
    ["another content type", { method: "POST", body: "{}" }, 415],
    ["no body", { method: "POST", headers: AVRO }, 400],
    ["a body that is no Avro", { method: "POST", headers: AVRO, body: "hello" }, 400],
    ["a body over the limit", { method: "POST", headers: AVRO, body: "x".repeat(2 ** 20) }, 413],
    [
      "a listed origin's preflight",
      { method: "OPTIONS", headers: { origin: APP, "access-control-request-headers": "a" } },
      204,
    ],
    [
      "another origin's preflight",
      { method: "OPTIONS", headers: { origin: "https://b.example" } },
      405,
    ],
  ])("%s", async (_, init, status) => {
    const server = service({ maxMessageBytes: 1000, allowedOrigins: [APP] });
    const { url } = await listenHttp(server.httpHandler);
    const describe = async (response) => ({
      status: response.status,
      text: await response.text(),
      headers: [...response.headers].filter(
        ([name]) => !/^(date|connection|keep-alive|content-length)$/.test(name),
      ),
    });
    const { fetchHandler } = server;
    const ours = await describe(await fetchHandler(new Request(url, init)));
    expect(ours).toEqual(await describe(await fetch(url, init)));
    expect(ours.status).toBe(status);
    await expect.poll(() => server.stats().bufferedBytes).toBe(0);
  });
});

describe.each([
  ["rpcgen", RpcService],
  ["rpcgen/web", web.RpcService],
])("of %s", (_, Service) => {
  function open(handlers, options = {}) {
    const server = new Service(options);
    onTestFinished(() => server.close({ graceMs: 0 }));
    server.serve(LabProtocol, handlers);
    const connect = (extra = {}, around = (handle) => handle()) =>
      web.connect(LabProtocol, `${APP}/rpc`, {
        fetch: (url, init) => around(() => server.fetchHandler(new Request(url, init))),
        ...extra,
      });
    return { server, connect };
  }

  test("authenticates each request by its headers", async () => {
    const authenticate = ({ headers }) => headers.cookie;
    const { connect } = open({ echo: (_text, { peer }) => peer.principal }, { authenticate });
    expect(await connect({ headers: { Cookie: "ann" } }).echo("")).toBe("ann");
    expect(await fate(connect().echo(""))).toMatch(/^UNAUTHENTICATED/);
  });

  test("starts each call in its own request's context, also after a wait", async () => {
    const als = new AsyncLocalStorage();
    const { connect } = open({ echo: () => sleep(2, als.getStore()) }, { maxConcurrentCalls: 1 });
    const users = [..."abcdef"];
    const calls = users.map((user) => connect({}, (handle) => als.run(user, handle)).echo(""));
    expect(await Promise.all(calls)).toEqual(users);
  });

  test("says so if the body has been read already", async () => {
    const request = new Request(APP, { method: "POST", headers: AVRO, body: "a" });
    await request.text();
    expect((await open({}).server.fetchHandler(request)).status).toBe(500);
  });
});
