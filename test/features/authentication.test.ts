import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { RpcError } from "rpcgen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { cli } from "../cli/project.js";
import { authority } from "../support/certificates.js";
import {
  call,
  frame,
  handshake,
  int32,
  RawPeer,
  readHandshake,
  readReply,
  string,
} from "../support/raw-peer.js";
import { gate, lab, service } from "../support/services.js";

const [{ ca, issue }, stranger] = [await authority(), await authority("Stranger")];
const [identity, ann] = [await issue(), await issue("ann")];
const MUTUAL = { ...identity, ca, requestCert: true };
const UNAUTHENTICATED = { code: "UNAUTHENTICATED", outcome: "not-executed" };

function whoAmI(options = {}) {
  const server = service(options);
  const echo = vi.fn((_text, { peer }) => `${peer.principal}`);
  server.serve(LabProtocol, { echo, blob: (data) => data });
  return { server, echo };
}

const ask = (address, options = {}) =>
  service({ retryForMs: 0 }).connect(LabProtocol, address, options).echo("");

async function overHttp(server, tls?) {
  const http = tls ? createSecureServer(tls, server.httpHandler) : createServer(server.httpHandler);
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  return `${tls ? "https" : "http"}://127.0.0.1:${(http.address() as { port: number }).port}`;
}

describe.each([
  ["avros", async (server, tls) => (await server.listen({ tls })).address],
  ["https", overHttp],
])("TLS over %s", (_scheme, listen) => {
  test("carries large messages to a server that the client trusts", async () => {
    const address = await listen(whoAmI().server, identity);
    const data = Buffer.alloc(3_000_000, "0123456");
    const stub = service().connect(LabProtocol, address, { tls: { ca } });
    expect(data.equals(await stub.blob(data))).toBe(true);
  });

  test.each([
    ["by default", async () => identity, undefined],
    ["from another authority", () => stranger.issue(), { ca }],
    ["for another name", () => issue("elsewhere"), { ca }],
    ["that has expired", () => issue("localhost", { isExpired: true }), { ca }],
  ])("a client refuses a certificate %s", async (_name, make, tls) => {
    const { server, echo } = whoAmI();
    await expect(ask(await listen(server, await make()), { tls })).rejects.toMatchObject(
      UNAUTHENTICATED,
    );
    expect(echo).not.toHaveBeenCalled();
  });

  test("mutual TLS gives the principal, and lets nobody else in", async () => {
    const { server, echo } = whoAmI({ authenticate: ({ certificate }) => certificate.subject });
    const address = await listen(server, MUTUAL);
    for (const own of [{}, await stranger.issue("ann"), await issue("ann", { isExpired: true })]) {
      await expect(ask(address, { tls: { ca, ...own } })).rejects.toBeInstanceOf(RpcError);
    }
    expect(echo).not.toHaveBeenCalled();
    expect(await ask(address, { tls: { ca, ...ann } })).toBe("CN=ann");
  });

  test("a certificate that was not verified is not shown to authenticate", async () => {
    const { server } = whoAmI({
      authenticate: ({ certificate }) => certificate?.subject ?? "guest",
    });
    const address = await listen(server, { ...MUTUAL, rejectUnauthorized: false });
    expect(await ask(address, { tls: { ca, ...(await stranger.issue("ann")) } })).toBe("guest");
  });
});

test("a TLS port drops plain and silent peers, and counts each once", async () => {
  const { server } = whoAmI({ handshakeTimeoutMs: 300, maxConnections: 1 });
  const { address, port } = await server.listen({ tls: identity });
  const counted = (refusedConnections) =>
    expect.poll(() => server.stats()).toMatchObject({ connections: 0, refusedConnections });
  await expect(ask(address.replace("avros", "avro"))).rejects.toMatchObject({
    code: "UNAVAILABLE",
  });
  await counted(1);
  const peers = [await RawPeer.dial(port), await RawPeer.dial(port)];
  await Promise.all(peers.map(({ closed }) => closed));
  await counted(3);
});

test("rpcgen call speaks mutual TLS", async () => {
  const { server } = whoAmI({ authenticate: ({ certificate }) => certificate.subject });
  const { address } = await server.listen({ tls: MUTUAL });
  const folder = mkdtempSync(path.join(tmpdir(), "rpcgen-tls-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const flags = Object.entries({ ca, ...ann }).flatMap(([name, text]) => {
    writeFileSync(path.join(folder, name), text);
    return [`--${name}`, path.join(folder, name)];
  });
  const args = [cli, "call", address, "echo", '{"text":""}', ...flags];
  expect((await promisify(execFile)(process.execPath, args)).stdout).toBe('"CN=ann"\n');
});

describe.each([
  ["TCP", async (server) => (await server.listen()).address],
  ["HTTP", (server) => overHttp(server)],
])("authenticate over %s", (_transport, listen) => {
  test("gets the credentials, and names the principal", async () => {
    const authenticate = vi.fn(async ({ credentials }) => credentials.token === "t" && "ann");
    const { server, echo } = whoAmI({ authenticate });
    const address = await listen(server);
    await expect(ask(address)).rejects.toMatchObject(UNAUTHENTICATED);
    expect(echo).not.toHaveBeenCalled();
    expect(await ask(address, { credentials: { token: "t" } })).toBe("ann");
    expect(authenticate).toHaveBeenLastCalledWith(
      expect.objectContaining({ address: "127.0.0.1", credentials: { token: "t" } }),
    );
  });

  test("never shows one caller's credentials to the next, nor what the hook did to them", async () => {
    const seen = [];
    const authenticate = ({ credentials }) => {
      seen.push({ ...credentials });
      credentials.mark = "seen";
      return credentials.token;
    };
    const address = await listen(whoAmI({ authenticate }).server);
    const tokens = ["ann", "ann", "ann", "bob", "bob", "ann"];
    const left = [...tokens];
    const credentials = () => ({ token: left.shift() });
    const stub = service().connect(LabProtocol, address, { credentials });
    // Over TCP the credentials belong to the connection, and over HTTP to the request.
    const expected = address.startsWith("http") ? tokens : ["ann"];
    for (const token of expected) expect(await stub.echo("")).toBe(token);
    expect(seen).toEqual(expected.map((token) => ({ token })));
  });

  test.each([
    [() => Promise.reject(new Error("secret")), "secret"],
    [() => true, "authenticate must return a string, or { principal, locals }"],
  ])("a faulty hook turns the caller away, and is reported (%#)", async (authenticate, message) => {
    const { server } = whoAmI({ authenticate });
    const refusal = { ...UNAUTHENTICATED, message: "the server does not accept this caller" };
    await expect(ask(await listen(server))).rejects.toMatchObject(refusal);
    expect(server.errors).toMatchObject([{ message }]);
  });

  test("may give its own reason", async () => {
    const authenticate = () => Promise.reject(new RpcError("PERMISSION_DENIED", "expired"));
    const refusal = { code: "PERMISSION_DENIED", message: "expired", outcome: "not-executed" };
    await expect(ask(await listen(whoAmI({ authenticate }).server))).rejects.toMatchObject(refusal);
  });
});

test.each([
  ["an unknown hash", handshake("{}")],
  ["a text that is no protocol", handshake("{", { sendsText: true })],
  ["a wrong endpoint", handshake(LabProtocol.text, { meta: { "rpcgen.endpoint": "x" } })],
])("a stranger with %s learns nothing", async (_name, request) => {
  const { server, echo } = whoAmI({ authenticate: () => false });
  const message = Buffer.concat([request, call("echo", string(""))]);
  const peer = await RawPeer.dial((await server.listen()).port);
  peer.send(frame(1, message), frame(2, message));
  await peer.closed;
  const response = await fetch(await overHttp(server), {
    method: "POST",
    headers: { "content-type": "avro/binary" },
    body: Buffer.concat([int32(message.length), message, int32(0)]),
  });
  const posted = Buffer.from(await response.arrayBuffer()).subarray(4, -4);
  expect(peer.frames).toEqual([{ serial: 1, body: posted }]);
  const { serverProtocol, serverHash, rest } = readHandshake(posted);
  expect([serverProtocol, serverHash]).toEqual([null, null]);
  expect(readReply(rest).failure).toBe("UNAUTHENTICATED: the server does not accept this caller");
  expect(echo).not.toHaveBeenCalled();
});

test("frames wait for a slow hook, in order and within the budget, and it runs once", async () => {
  const verdict = gate<string>();
  const authenticate = vi.fn(() => verdict.opened);
  const { server, port } = await lab({ echo: (text) => text }, { server: { authenticate } });
  const peer = await RawPeer.dial(port);
  const [text, echo] = [`${LabProtocol.text} `, call("echo", string("x".repeat(1000)))];
  const retry = handshake(text, { sendsText: true });
  peer.send(frame(1, handshake(text), echo), frame(2, retry, echo), frame(3, echo));
  await expect
    .poll(() => authenticate.mock.calls.length && server.stats().bufferedBytes)
    .toBeGreaterThan(1000);
  verdict.open("ann");
  for (const serial of [1, 2, 3]) expect((await peer.next()).serial).toBe(serial);
  expect(authenticate).toHaveBeenCalledTimes(1);
});

test("a hook that never answers ends at the handshake's timeout", async () => {
  const server = { authenticate: () => new Promise(() => {}), handshakeTimeoutMs: 40 };
  await expect(RawPeer.open((await lab({}, { server })).port, LabProtocol.text)).rejects.toThrow(
    "closed",
  );
});
