/** Calls reuse what the last one made: its envelope, its handshake and its signal's listener. */
import { getEventListeners } from "node:events";
import { withOptions } from "rpcgen";
import { expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { httpLab, listenHttp } from "../support/http.js";
import { gate, lab, service } from "../support/services.js";

const HOUR_MS = 3_600_000;

test.each([lab, httpLab])("each call has its own timeout and metadata", async (start) => {
  const echo = (_text, { deadline, metadata }) =>
    JSON.stringify([deadline && Math.round((deadline - Date.now()) / HOUR_MS), metadata]);
  const { stub } = await start({ echo, read: echo });
  const cases = [1, 1, 2, Infinity, 2, 300].flatMap((hours) =>
    [{}, { id: `é${hours}` }, { ["__proto__"]: "x".repeat(36) }].map((metadata) => [
      hours,
      metadata,
    ]),
  );
  for (const [hours, metadata] of [...cases, ...cases.toReversed()]) {
    const view = withOptions(stub, { timeoutMs: hours * HOUR_MS, metadata });
    const expected = JSON.stringify([hours, metadata]);
    expect(await Promise.all([view.echo(""), view.read("")])).toEqual([expected, expected]);
  }
});

test("a call keeps the metadata that it had at next(), though it waits to be sent", async () => {
  function client({ metadata }, next) {
    Object.assign(metadata, { id: "sent", unset: undefined });
    const result = next();
    metadata.id = "late";
    return result;
  }
  const echo = (_text, { metadata }) => JSON.stringify(metadata);
  const { stub } = await lab({ echo }, { client: { interceptors: [{ client }] } });
  expect(await stub.echo("")).toBe('{"id":"sent"}');
});

test("calls that share signals leave in any order, and leave no listener", async () => {
  const { stub } = await lab({ echo: (text) => text || new Promise(() => {}) });
  const [outer, inner] = [new AbortController(), new AbortController()];
  const view = withOptions(stub, { signal: outer.signal });
  const views = [
    view,
    withOptions(view, { signal: inner.signal }),
    withOptions(view, { signal: outer.signal }),
  ];
  const hanging = views.map((one) => one.echo("").catch(({ code }) => code));
  await Promise.all(views.map((one) => one.echo("done")));
  inner.abort();
  expect(await hanging[1]).toBe("CANCELLED");
  expect(getEventListeners(outer.signal, "abort")).toHaveLength(1);
  outer.abort();
  expect(await Promise.all(hanging)).toEqual(Array(3).fill("CANCELLED"));
  for (const { signal } of [outer, inner]) expect(getEventListeners(signal, "abort")).toEqual([]);
});

test("an HTTP server that begins to refuse is heard, after many equal handshakes", async () => {
  const servers = [service(), service({ authenticate: () => false })];
  for (const server of servers) server.serve(LabProtocol, { echo: (text) => text });
  let current = 0;
  const { url } = await listenHttp((...exchange) => servers[current].httpHandler(...exchange));
  const stub = service().connect(LabProtocol, url);
  for (current of [0, 0, 0, 1, 0, 0, 1]) {
    expect(await stub.echo("a").catch(({ code }) => code)).toBe(current ? "UNAUTHENTICATED" : "a");
  }
});

test("uploads whose senders are silent keep no credit from another", async () => {
  async function upload(chunks) {
    let size = 0;
    for await (const { length } of chunks) size += length;
    return size;
  }
  const { stub } = await lab({ upload });
  const end = gate();
  async function* silent() {
    yield await end.opened.then(() => new Uint8Array(1));
  }
  const waiting = Array.from({ length: 200 }, () => stub.upload(silent()));
  expect(await stub.upload(Array(64).fill(new Uint8Array(2 ** 16)))).toBe(2 ** 22);
  end.open();
  expect(await Promise.all(waiting)).toEqual(Array(200).fill(1));
});
