/** Calls between two versions of a protocol. */
import { describe, expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { readTranscoded } from "../../src/codec/resolution/index.js";
import { generateIdl } from "../support/generate.js";
import { call, hex, long, RawPeer, string } from "../support/raw-peer.js";
import { gate, lab, service } from "../support/services.js";

vi.mock("../../src/codec/resolution/index.js", { spy: true });

const v1 = await generateIdl(`
  enum Color { RED, GREEN }
  record Item { string name; int count; }
  error Sold { string name; }
  Item keep(Item item);
  Color paint(Color color);
  string same(string text);
  void fail(string which) throws Sold;
  @stream(true) array<Item> relay(@stream(true) array<Item> items);
  timestamp_ms when(timestamp_ms time);
  void log(string line) oneway;
  void old();
`);
const v2 = await generateIdl(`
  enum Color { BLUE, GREEN, RED }
  record Item { string unit = "kg"; int count; string name; }
  error Closed { int hours; }
  error Sold { long price = 0; string name; }
  void fresh();
  Item keep(boolean isUrgent = true, Item item);
  Color paint(Color color);
  string same(string text);
  void fail(string which) throws Closed, Sold;
  @stream(true) array<Item> relay(@stream(true) array<Item> items);
  timestamp_ms when(@logicalType("timestamp-micros") long time);
  void log(string line);
`);

async function pair(client, server, handlers) {
  const host = service();
  host.serve(server.PProtocol, { same: (text) => text, ...handlers });
  return service().connect(client.PProtocol, (await host.listen()).address);
}

const OLD_ITEM = { name: "a", count: 1 };
const NEW_ITEM = { ...OLD_ITEM, unit: "kg" };

describe.each([
  ["an old client and a new server", v1, v2, OLD_ITEM, NEW_ITEM],
  ["a new client and an old server", v2, v1, NEW_ITEM, OLD_ITEM],
])("%s", (_name, client, server, clientItem, serverItem) => {
  test("parameters and results are resolved", async () => {
    const keep = vi.fn(() => serverItem);
    const stub = await pair(client, server, { keep });
    const [sent, got] = client === v1 ? [[], [true]] : [[false], []];
    expect(await stub.keep(...sent, clientItem)).toStrictEqual(clientItem);
    expect(keep).toHaveBeenCalledWith(...got, serverItem, expect.anything());
  });

  test("a declared error is resolved", async () => {
    const fail = (name) => Promise.reject(new server.Sold({ name, price: 0n }));
    const error = await (await pair(client, server, { fail })).fail("a").catch((error) => error);
    expect(error).toBeInstanceOf(client.Sold);
    expect(error.fields).toEqual(client === v1 ? { name: "a" } : { name: "a", price: 0n });
  });

  test("items are resolved both ways, as they come", async () => {
    const [seen, echoed] = [[] as unknown[], gate()];
    const stub = await pair(client, server, {
      async *relay(items) {
        for await (const item of items) yield (seen.push(item), item);
      },
    });
    async function* source() {
      yield clientItem;
      await echoed.opened;
    }
    for await (const item of stub.relay(source())) echoed.open(void seen.push(item));
    expect(seen).toStrictEqual([serverItem, clientItem]);
  });

  test("a method that the server lacks fails alone", async () => {
    const stub = await pair(client, server, {});
    const missing = client === v1 ? stub.old() : stub.fresh();
    await expect(missing).rejects.toMatchObject({ code: "UNIMPLEMENTED", outcome: "not-executed" });
    expect(await stub.same("a")).toBe("a");
  });

  test("a method may be one-way on one side only", async () => {
    const logged = gate<string>();
    const stub = await pair(client, server, { log: logged.open });
    await stub.log("a");
    expect([await logged.opened, await stub.same("b")]).toEqual(["a", "b"]);
  });

  test("a message that has not changed is not transcoded", async () => {
    const stub = await pair(client, server, { paint: (color) => color });
    vi.mocked(readTranscoded).mockClear();
    await stub.same("a");
    expect(readTranscoded).toHaveBeenCalledTimes(0);
    expect(await stub.paint("RED")).toBe("RED");
    expect(readTranscoded).toHaveBeenCalledTimes(2);
  });
});

test("a new symbol fails only the call that uses it", async () => {
  const toOld = await pair(v2, v1, { paint: (color) => color });
  await expect(toOld.paint("BLUE")).rejects.toMatchObject({
    code: "INVALID_ARGUMENT",
    outcome: "not-executed",
    message: expect.stringMatching(/color: .* no symbol "BLUE"/),
  });
  expect(await toOld.paint("GREEN")).toBe("GREEN");

  const toNew = await pair(v1, v2, { paint: (color) => (color === "RED" ? "BLUE" : color) });
  await expect(toNew.paint("RED")).rejects.toMatchObject({ code: "INTERNAL", outcome: "executed" });
  expect(await toNew.paint("GREEN")).toBe("GREEN");
});

test("an error that the client does not know is named", async () => {
  const stub = await pair(v1, v2, { fail: () => Promise.reject(new v2.Closed({ hours: 1 })) });
  await expect(stub.fail("")).rejects.toMatchObject({
    code: "INTERNAL",
    message: expect.stringContaining("Closed"),
  });
});

test("milliseconds are never taken for microseconds", async () => {
  const stub = await pair(v1, v2, { when: (micros) => new Date(Number(micros)) });
  expect(await stub.when(new Date(5))).toEqual(new Date(5000));
  const toOld = await pair(v2, v1, { when: (time) => time });
  expect(await toOld.when(7000n)).toEqual(new Date(7));
  await expect(toOld.when(7001n)).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
});

test("a foreign text with the same structure is not transcoded", async () => {
  const { port } = await lab({ echo: (text) => text });
  const echo = {
    doc: "",
    response: "string",
    request: [{ type: { type: "string" }, name: "text" }],
  };
  const text = JSON.stringify({ messages: { echo }, protocol: "Lab" });
  const peer = await RawPeer.open(port, text, { sendsText: true });
  vi.mocked(readTranscoded).mockClear();
  expect((await peer.ask(call("echo", string("a")))).result).toEqual(string("a"));
  expect(readTranscoded).toHaveBeenCalledTimes(0);
});

test("a schema that costs endless work for no bytes fails its call", async () => {
  const { port } = await lab({ echo: (text) => text, read: (key) => key });
  const protocol = JSON.parse(LabProtocol.text);
  for (let level = 0; level <= 60; level++) {
    const fields = level ? ["a", "b"].map((name) => ({ name, type: `R${level - 1}` })) : [];
    protocol.types.push({ type: "record", name: `R${level}`, fields });
  }
  protocol.messages.echo.request.push({ name: "extra", type: "R60" });
  protocol.messages.read.request.push({ name: "extra", type: { type: "array", items: "null" } });
  const peer = await RawPeer.open(port, JSON.stringify(protocol), { sendsText: true });
  expect((await peer.ask(call("echo", string("")))).failure).toMatch(/^RESOURCE_EXHAUSTED/);
  const nulls = (count) => call("read", Buffer.concat([string(""), long(count), hex("00")]));
  expect((await peer.ask(nulls(2 ** 40))).failure).toMatch(/^RESOURCE_EXHAUSTED/);
  expect((await peer.ask(nulls(3))).result).toEqual(string(""));
});

test("a default that is no finite number stays a number, in a request and in a reply", async () => {
  const older = await generateIdl("record R {} R m();");
  const newer = await generateIdl(`
    record R { union { double, string } a = NaN; union { double, string } b = "NaN"; }
    R m(union { string, double } c = -Infinity);`);
  const seen = [];
  await (await pair(older, newer, { m: (c) => (seen.push(c), { a: 1, b: 1 }) })).m();
  const reply = await (await pair(newer, older, { m: () => ({}) })).m(1);
  expect([seen, reply]).toEqual([[-Infinity], { a: NaN, b: "NaN" }]);
});
