/** Streamed results over HTTP, beyond what the shared suite holds. */
import { setTimeout as sleep } from "node:timers/promises";
import * as web from "rpcgen/web";
import { expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { httpLab, listenHttp } from "../support/http.js";
import { collect, fate, never } from "../support/observe.js";
import { bytes, call, frame, hex, long, RawPeer } from "../support/raw-peer.js";
import { lab, service } from "../support/services.js";

vi.mock("../../src/transports/long-gathering.js", async (original) => ({
  ...(await original()),
  LONG_GATHERING_MS: 30,
}));

async function* endless() {
  yield Uint8Array.of(1);
  await never();
}

test("a result may be larger than any message", async () => {
  const download = (count) => Array(count).fill(new Uint8Array(5000));
  const options = { maxMessageBytes: 10_000 };
  const { stub } = await httpLab({ download }, { server: options, client: options });
  expect(await collect(stub.download(100))).toHaveLength(100);
});

test("open streams hold no other call up", async () => {
  const { stub } = await httpLab({ download: endless, echo: (text) => text });
  const open = () => stub.download(0)[Symbol.asyncIterator]().next();
  await Promise.all(Array.from({ length: 140 }, open));
  expect(await stub.echo("a")).toBe("a");
});

test("a quiet stream is not silent, and a closing server ends it with the reason", async () => {
  const { stub, server } = await httpLab({ download: endless }, { server: { keepAliveMs: 10 } });
  const items = stub.download(0)[Symbol.asyncIterator]();
  await items.next();
  const { bytesOut } = server.stats();
  await expect.poll(() => server.stats().bytesOut).toBeGreaterThan(bytesOut + 24);
  await server.close({ graceMs: 0 });
  await expect(items.next()).rejects.toThrow('the endpoint "Lab" is stopping');
});

test("a response that ends in good order without its reply does not look whole", async () => {
  const { url } = await httpLab({ download: () => [Uint8Array.of(1)] });
  const fetchLess = async (...request) => {
    const response = await fetch(...request);
    return new Response((await response.arrayBuffer()).slice(0, -1), response);
  };
  const stub = web.connect(LabProtocol, url, { fetch: fetchLess });
  expect(await fate(collect(stub.download(0)))).toBe("UNAVAILABLE unknown");
});

/** A stub whose server streams these frames between a head and its reply, and ends with `finish`. */
async function scripted(frames: Buffer[], finish) {
  const handshake = hex("00 00 00 00");
  const body = [frame(-9, handshake), ...frames, frame(0, handshake, hex("00 00 00"))];
  const { url } = await listenHttp((request, response) => {
    request.resume();
    response.writeHead(200, { "content-type": "application/x-rpcgen-stream" });
    finish(response, Buffer.concat(body));
  });
  return service().connect(LabProtocol, url);
}

const item = frame(-5, long(0), bytes(Uint8Array.of(1)));

test("leaving the loop just as the response ends throws nothing at the process", async () => {
  const stub = await scripted([item, item], (response, body) => response.end(body));
  for (let delay = 0; delay < 20; delay++) {
    const items = stub.download(0)[Symbol.asyncIterator]();
    expect([...(await items.next()).value]).toEqual([1]);
    for (let step = 0; step < delay; step++) await undefined;
    await items.return();
  }
});

test.each([
  ["is cut", (response, body) => response.write(body, () => response.destroy())],
  ["goes on", (response, body) => response.end(Buffer.concat([body, item]))],
])("a stream is whole at its reply, though the response then %s", async (_, finish) => {
  const stub = await scripted([item], finish);
  expect(await collect(stub.download(0))).toHaveLength(1);
});

test("streams that follow each other share a socket", async () => {
  const { stub, sockets } = await httpLab({ download: () => [Uint8Array.of(1)] });
  for (let round = 0; round < 5; round++) await collect(stub.download(0));
  expect(sockets).toHaveLength(1);
});

test("a client with another version of the protocol reads the items", async () => {
  const server = service();
  server.serve(LabProtocol, { download: () => [Uint8Array.of(1), Uint8Array.of(2)] });
  const { url } = await listenHttp(server.httpHandler);
  const { name, methods, createStub } = LabProtocol;
  const stub = service().connect({ name, methods, createStub, text: `${LabProtocol.text} ` }, url);
  expect((await collect(stub.download(0))).map(([byte]) => byte)).toEqual([1, 2]);
});

test("onError hears of a result that is gathered for long, and of no other", async () => {
  const { server, port } = await lab({ download: (count) => (count ? endless() : []) });
  const peer = await RawPeer.open(port, LabProtocol.text);
  await peer.ask(call("download", long(0)));
  await sleep(60);
  expect(server.errors).toEqual([]);
  void peer.ask(call("download", long(1))).catch(() => {});
  await expect
    .poll(() => server.errors[0]?.message)
    .toContain("its caller gets no item until it ends");
});

test("onError hears of an upload that is gathered for long", async () => {
  const { stub, client } = await httpLab({ upload: () => 0 });
  stub.upload(endless()).catch(() => {});
  await expect.poll(() => client.errors[0]?.message).toContain('the stream "chunks" has been open');
});
