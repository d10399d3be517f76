import { once } from "node:events";
import { createServer } from "node:http";
import { withOptions } from "rpcgen";
import { describe, expect, onTestFinished, test } from "vitest";
import { LabProtocol } from "../../../generated/testing/lab.js";
import { Rejected } from "../../../idl/testing/lab.js";
import { gate } from "../../support/services.js";
import { threadedLab, until } from "./threaded-lab.js";

async function collect(source, items = []) {
  for await (const item of source) items.push(item);
  return items;
}

async function* chunks(count, size) {
  for (let index = 0; index < count; index++) yield new Uint8Array(size);
}

async function* each(...items) {
  yield* items;
}

describe.each([
  ["as bytes", {}],
  ["past an interceptor", { interceptors: [{ server: (_call, next) => next() }] }],
])("streams that cross %s", (_name, settings) => {
  test("arrive whole and in order, over TCP and as arrays over HTTP", async () => {
    const { stub, server, client } = await threadedLab({}, settings);
    const http = createServer(server.httpHandler).listen(0, "127.0.0.1");
    onTestFinished(() => void http.close());
    await once(http, "listening");
    const overHttp = client.connect(LabProtocol, `http://127.0.0.1:${http.address().port}`);
    for (const lab of [stub, overHttp]) {
      const items = await collect(lab.download(1000));
      expect(items.map((item) => item[0])).toEqual(items.map((_, index) => index % 256));
      expect(items).toHaveLength(1000);
      expect(await lab.upload(chunks(1000, 1000))).toBe(1_000_000);
      expect(await collect(lab.chat(each("a", "b")))).toEqual(["a", "b"]);
    }
  });

  test("end with their errors, after the items before them", async () => {
    const { stub, server } = await threadedLab({}, settings);
    const items = [];
    await expect(collect(stub.download(-3), items)).rejects.toBeInstanceOf(Rejected);
    expect(items).toHaveLength(3);
    await expect(collect(stub.chat(each("a", "number")))).rejects.toMatchObject({
      code: "INTERNAL",
    });
    expect(server.errors).toMatchObject([{ message: "result[1]: expected a string, got 7" }]);
  });
});

test("a slow reader stops the producer, keeps no call waiting, and ends it by leaving", async () => {
  const { stub, cells, server } = await threadedLab();
  const items = stub.download(2 ** 30)[Symbol.asyncIterator]();
  await items.next();
  let produced = 0;
  await until(async () => {
    const before = produced;
    expect(await stub.echo("a")).toBe("a");
    expect((produced = cells.get("produced"))).toBe(before);
  });
  expect(produced).toBeLessThan(1000);
  await items.return();
  await cells.reach("returned", 1);
  expect(server.errors).toEqual([]);
});

test("a handler that stops reading stops its caller's source", async () => {
  const { stub } = await threadedLab();
  const returned = gate();
  async function* endless() {
    try {
      yield new Uint8Array(5);
      yield* chunks(Infinity, 0);
    } finally {
      returned.open();
    }
  }
  expect(await stub.upload(endless())).toBe(5);
  await returned.opened;
});

test("an upload that is cut short does not look complete", async () => {
  const { stub, cells } = await threadedLab();
  const controller = new AbortController();
  async function* stalled() {
    yield new Uint8Array(5);
    await cells.reach("consumed", 1);
    controller.abort();
    await new Promise(() => {});
  }
  const call = withOptions(stub, { signal: controller.signal }).upload(stalled());
  await expect(call).rejects.toMatchObject({ code: "CANCELLED" });
  await cells.reach("aborted", 1);
});

test("a stream fails with its thread", async () => {
  const { stub } = await threadedLab();
  await expect(collect(stub.chat(each("a", "uncaught")))).rejects.toMatchObject({
    code: "INTERNAL",
    outcome: "unknown",
  });
});

test("a stream whose caller was told that it did not run never reaches a thread", async () => {
  const [late, ended] = [gate(), gate<unknown>()];
  async function* readLate(items) {
    await late.opened;
    ended.open(await collect(items).catch((error) => error));
    yield* [];
  }
  const interceptors = [{ server: async (_call, next) => readLate(await next()) }];
  const { stub, server, endpoint } = await threadedLab({}, { interceptors });
  const call = collect(stub.download(3)).catch((error) => error);
  await until(() => expect(server.stats().runningCalls).toBe(1));
  const stopped = server.stop(endpoint, { graceMs: 0 });
  await until(() => expect(server.stats().runningCalls).toBe(0));
  late.open();
  expect(await ended.opened).toMatchObject({ code: "UNAVAILABLE", outcome: "not-executed" });
  await Promise.all([call, stopped]);
});
