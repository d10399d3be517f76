import { execFile } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import * as web from "rpcgen/web";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { BankProtocol } from "../../generated/bank.js";
import { LabProtocol } from "../../generated/testing/lab.js";
import { listenHttp, listenWebSocket } from "../support/http.js";
import { fate, never } from "../support/observe.js";
import { relay } from "../support/relay.js";
import { gate, service } from "../support/services.js";

const echo = (text) => text;

async function wsLab(handlers = {}, options = {}) {
  const server = service(options);
  server.serve(LabProtocol, { echo, ...handlers });
  return { server, ...(await listenWebSocket(server)) };
}

describe("a page's origin", () => {
  const authenticate = ({ headers }) =>
    `${headers.cookie} ${headers.authorization} ${headers["x-a"]}`;
  const ALL = "id=1 Basic 2 3";

  test.each([
    ["none, as from a program", [], () => undefined, ALL],
    ["the server's own", [], (own) => own, ALL],
    ["its own, through a proxy that ends TLS", [], (own) => own.replace("http", "https"), ALL],
    ["a listed one", ["*", "https://App.example/"], () => "https://app.example", ALL],
    [
      "any, without the browser's credentials",
      ["*"],
      () => "https://a.example",
      "undefined undefined 3",
    ],
    ["another port", [], () => "http://127.0.0.1:1", undefined],
    ["an unlisted one", ["https://app.example"], () => "https://app.example.evil", undefined],
    ["a sandbox's", [], () => "null", undefined],
  ])("%s", async (_, allowedOrigins, originOf, principal) => {
    const read = (_key, { peer }) => peer.principal;
    const { url, server } = await wsLab({ read }, { allowedOrigins, authenticate });
    const origin = originOf(url.replace("ws", "http"));
    const headers = {
      cookie: "id=1",
      authorization: "Basic 2",
      "x-a": "3",
      ...(origin && { origin }),
    };
    const call = service().connect(LabProtocol, url, { headers }).read("");
    if (principal) expect(await call).toBe(principal);
    else expect(await fate(call)).toBe("PERMISSION_DENIED not-executed");
    expect(server.stats().refusedConnections).toBe(principal ? 0 : 1);
  });
});

test("the path's last part chooses the endpoint", async () => {
  const { server, url } = await wsLab();
  server.serve(LabProtocol, { echo: () => "second" }, { id: "the other" });
  expect(await service().connect(LabProtocol, `${url}/rpc/the%20other?a=b`).echo("")).toBe(
    "second",
  );
  expect(await service().connect(LabProtocol, `${url}/rpc`).echo("first")).toBe("first");
});

describe("the side that dialled may serve", () => {
  async function hubWithAgent(origin?: string) {
    const [hub, agent, stub] = [service(), service(), gate()];
    const onSocket = (socket, request) =>
      stub.open({ lab: hub.connect(LabProtocol, socket, { request }) });
    const { url } = await listenWebSocket(hub, { onSocket });
    agent.serve(LabProtocol, { echo });
    agent.accept(new WebSocket(url, { origin }), { dialled: true });
    return (await stub.opened).lab;
  }

  test("as an agent does", async () => {
    expect(await (await hubWithAgent()).echo("a")).toBe("a");
  });

  test("but not as another origin's page", async () => {
    const stub = await hubWithAgent("https://evil.example");
    expect(await fate(stub.echo("a"))).toBe("PERMISSION_DENIED not-executed");
  });
});

test("a WebSocket is taken only with its request, or as dialled", async () => {
  const { url, server } = await wsLab();
  const socket = new WebSocket(url);
  onTestFinished(() => socket.terminate());
  expect(() => server.accept(socket)).toThrow(/needs \{ request \}, or \{ dialled: true \}/);
  expect(() => web.connect(LabProtocol, socket)).toThrow("needs { request }");
  expect(await web.connect(LabProtocol, socket, { dialled: true }).echo("a")).toBe("a");
});

test("an at-most-once call outlives a cut, and runs once", async () => {
  const [started, answer] = [gate(), gate<string>()];
  const write = vi.fn(() => (started.open(), answer.opened));
  const network = await relay((await wsLab({ write })).port);
  const call = service().connect(LabProtocol, network.address.replace("avro", "ws")).write("");
  await started.opened;
  network.cut();
  answer.open("once");
  expect(await call).toBe("once");
  expect(write).toHaveBeenCalledOnce();
});

test("a frozen server is noticed", async () => {
  const network = await relay((await wsLab({ echo: never, read: echo })).port);
  const stub = service({ keepAliveMs: 100 }).connect(
    LabProtocol,
    network.address.replace("avro", "ws"),
  );
  await stub.read("");
  network.holdReplies();
  await expect(stub.echo("")).rejects.toThrow("answered no ping");
});

test.each(["client", "server"])("the %s closes without a frozen peer's consent", async (side) => {
  const { server, port } = await wsLab();
  const [network, client] = [await relay(port), service()];
  await client.connect(LabProtocol, network.address.replace("avro", "ws")).echo("");
  network.holdRequests();
  network.holdReplies();
  const closed = { client, server }[side].close({ graceMs: Infinity }).then(() => "closed");
  // `ws` by itself gives up after 30 s.
  expect(await Promise.race([closed, sleep(20_000, "open", { ref: false })])).toBe("closed");
});

test("a client's process ends by itself once its calls are done", async () => {
  const note = vi.fn();
  const { url } = await wsLab({ note }, { idleTimeoutMs: Infinity });
  const script = fileURLToPath(new URL("../runtime/exiting-caller.ts", import.meta.url));
  await promisify(execFile)(process.execPath, ["--import=tsx", script, url], { timeout: 50_000 });
  expect(note).toHaveBeenCalledOnce();
});

test("a status in place of the upgrade gives its code", async () => {
  const { http, url } = await listenHttp(() => {});
  http.on("upgrade", (_, socket) => socket.end("HTTP/1.1 401 No\r\ncontent-length: 0\r\n\r\n"));
  const stub = service().connect(BankProtocol, url.replace("http", "ws"));
  expect(await fate(stub.withdraw("a", 1n))).toBe("UNAUTHENTICATED not-executed");
});

test("a text frame closes that socket, and no other", async () => {
  const { url, server } = await wsLab();
  const stub = service().connect(LabProtocol, url);
  await stub.echo("");
  const socket = new WebSocket(url);
  await once(socket, "open");
  socket.send("hello");
  await once(socket, "close");
  await expect.poll(() => server.errors[0]?.message).toContain("a message is text");
  expect(await stub.echo("a")).toBe("a");
});

test("a page that has slept sends its next call on a new socket", async () => {
  vi.stubGlobal("WebSocket", globalThis.WebSocket ?? WebSocket);
  onTestFinished(() => void (vi.unstubAllGlobals(), vi.restoreAllMocks()));
  const network = await relay((await wsLab()).port);
  const stub = web.connect(LabProtocol, network.address.replace("avro", "ws"), { timeoutMs: 5000 });
  await stub.echo("");
  network.holdRequests(); // as when a router has forgotten the connection
  const now = Date.now.bind(Date);
  vi.spyOn(Date, "now").mockImplementation(() => now() + 3_600_000);
  expect(await stub.echo("awake")).toBe("awake");
  expect(network.dials).toHaveLength(2);
});

test("a page whose clock was set back after it was offline keeps its new socket", async () => {
  const page = new EventTarget();
  vi.stubGlobal("WebSocket", globalThis.WebSocket ?? WebSocket);
  vi.stubGlobal("addEventListener", page.addEventListener.bind(page));
  onTestFinished(() => void (vi.unstubAllGlobals(), vi.restoreAllMocks()));
  vi.resetModules(); // it listens once
  const { connect } = await import("rpcgen/web");
  const network = await relay((await wsLab()).port);
  const stub = connect(LabProtocol, network.address.replace("avro", "ws"), { timeoutMs: 5000 });
  await stub.echo("");
  page.dispatchEvent(new Event("offline"));
  const now = Date.now.bind(Date);
  vi.spyOn(Date, "now").mockImplementation(() => now() - 3_600_000);
  expect([await stub.echo("a"), await stub.echo("b")]).toEqual(["a", "b"]);
  expect(network.dials).toHaveLength(2);
});
