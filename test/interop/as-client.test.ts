import { RpcError, withOptions } from "rpcgen";
import { expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { service } from "../support/services.js";
import { withEachPeer } from "./peers/pairings.js";
import {
  EVERYTHING,
  extended,
  LONG_DATA,
  LONG_TEXTS,
  newer,
  newest,
  older,
  Oops,
  stranger,
  ZooProtocol,
} from "./peers/protocols.js";

withEachPeer(({ peer, implementation }) => {
  /** A stub for a new server of the peer's. */
  async function connect(ours = ZooProtocol, theirs = ours) {
    const address = await peer.serve(theirs.text);
    const client = service();
    return { client, address, stub: client.connect(ours, address) };
  }

  test("every type comes back equal", async () => {
    const { stub } = await connect();
    for (const value of EVERYTHING) expect(await stub.mirror(value)).toStrictEqual(value);
    expect(await stub.add(2n ** 62n, -3n)).toBe(2n ** 62n - 3n);
  });

  if (implementation === "Java") {
    test("a handshake that the server fails gives its text", async () => {
      const { client, address } = await connect();
      // Our parser takes this name, and Java's does not.
      const types = [{ type: "fixed", name: "Not-A-Name", size: 1 }];
      const own = JSON.parse(ZooProtocol.text);
      const text = JSON.stringify({ ...own, types: [...own.types, ...types] });
      const { name, methods, createStub } = ZooProtocol;
      const stub = client.connect({ name, methods, createStub, text }, address);
      await expect(client.ping(stub).then(() => stub.crash())).rejects.toMatchObject({
        code: "FAILED_PRECONDITION",
        outcome: "not-executed",
        message: expect.stringMatching(
          /does not accept our protocol: org\.apache\.avro.*Not-A-Name/,
        ),
      });
    });
  }

  test("a declared error arrives", async () => {
    const { stub } = await connect();
    const error = await stub.fail(new Oops({ code: 7, why: "no" })).catch((error) => error);
    if (implementation === "Python") {
      // Its server sends every error as text.
      expect(error).toMatchObject({ code: "INTERNAL", message: "{'code': 7, 'why': 'no'}" });
    } else {
      expect(error).toBeInstanceOf(Oops);
      expect(error.fields).toEqual({ code: 7, why: "no" });
    }
  });

  test("a system error fails its call only, even the first", async () => {
    const { stub } = await connect();
    const error = await stub.crash().catch((error) => error);
    expect(error).toBeInstanceOf(RpcError);
    expect(error).toMatchObject({ code: "INTERNAL", outcome: "unknown" });
    expect(error.message).toContain(implementation === "avsc" ? "internal server error" : "boom");
    expect(await stub.echo("after")).toBe("after");
  });

  test("one-way calls arrive, as the first call and later, and closing sends them", async () => {
    const { stub, client, address } = await connect();
    const texts = Array.from({ length: 20 }, (_, index) => `note ${index}`);
    stub.note(texts[0]);
    expect(await stub.echo("between")).toBe("between");
    for (const text of texts.slice(1)) stub.note(text);
    await client.close();
    const other = service().connect(ZooProtocol, address);
    // Java 1.12 runs one connection's calls on several threads.
    await expect
      .poll(async () => (await other.notes()).sort(), { timeout: 10_000 })
      .toEqual(texts.sort());
    expect(client.errors).toEqual([]);
  });

  test("first calls with hashes that neither side knows run once each", async () => {
    const { stub } = await connect(stranger, ZooProtocol);
    stub.note("once");
    expect(await Promise.all([stub.echo("a"), stub.echo("b")])).toEqual(["a", "b"]);
    await expect.poll(() => stub.notes(), { timeout: 10_000 }).toEqual(["once"]);
  });

  test("messages over 8 KiB", async () => {
    const { stub } = await connect();
    for (const text of LONG_TEXTS) expect(await stub.echo(text)).toBe(text);
    expect(Buffer.compare(await stub.blob(LONG_DATA), LONG_DATA)).toBe(0);
  });

  test("concurrent calls get their own answers", async () => {
    const { stub } = await connect();
    const texts = Array.from({ length: 50 }, (_, index) => `call ${index}`);
    const calls = texts.map((text, index) => stub.slow(text, index % 10 === 0 ? 40 : 0));
    expect(await Promise.all(calls)).toEqual(texts);
  });

  test("a deadline ends the call, and its late answer harms no other", async () => {
    const { stub } = await connect();
    await withOptions(stub, { metadata: { trace: "ignored" } }).echo("warm");
    const late = withOptions(stub, { timeoutMs: 50 }).slow("late", 300);
    await expect(late).rejects.toMatchObject({ code: "DEADLINE_EXCEEDED" });
    expect(await stub.slow("next", 350)).toBe("next");
  });

  test("a ping, before the first call and after it", async () => {
    const { stub, client } = await connect();
    await client.ping(stub);
    expect(await stub.echo("a")).toBe("a");
    await client.ping(stub);
  });

  test("a fenced call is not sent, as the server would ignore its token", async () => {
    const { stub, client, address } = await connect();
    const fenced = client.connect(ZooProtocol, address, { fencingToken: 1n });
    fenced.note("unfenced");
    await expect(fenced.echo("a")).rejects.toMatchObject({
      code: "FAILED_PRECONDITION",
      outcome: "not-executed",
    });
    expect(client.errors).toMatchObject([{ code: "FAILED_PRECONDITION" }]);
    expect(await stub.notes()).toEqual([]);
  });

  test("streams travel as arrays", async () => {
    const { stub } = await connect(LabProtocol);
    async function* lines() {
      yield* ["a", "b", "c"];
    }
    const heard = [];
    for await (const line of stub.chat(lines())) heard.push(line);
    expect(heard).toEqual(["a", "b", "c"]);
  });

  test("a server with a newer version", async () => {
    const { stub } = await connect(older.PProtocol, newer.PProtocol);
    const item = { name: "a", count: 2, dropped: "lost", size: "SMALL" };
    expect(await stub.mirror(item)).toEqual({ ...item, dropped: "gone" });
    expect(await stub.add(2n, 3n)).toBe(5n);
    const error = await stub.fail(new older.Oops({ code: 7 })).catch((error) => error);
    if (implementation === "Python") expect(error.message).toContain("'why': 'unsaid'");
    else expect(error.fields).toEqual({ code: 7 });
  });

  test("a value that the server's version cannot read", async () => {
    const { stub } = await connect(newest.PProtocol, newer.PProtocol);
    const item = { tags: [], count: 2, size: "SMALL", name: "a" };
    // avsc turns down the whole protocol, and Python's responder throws instead of answering.
    const code = { Java: "INTERNAL", avsc: "FAILED_PRECONDITION", Python: "UNAVAILABLE" }[
      implementation
    ];
    await expect(stub.mirror({ ...item, size: "TINY" })).rejects.toMatchObject({ code });
    if (implementation !== "avsc") expect(await stub.mirror(item)).toEqual(item);
  });

  test("a server that lacks a method", async () => {
    const { stub } = await connect(extended, ZooProtocol);
    // avsc turns down the whole protocol.
    const code = implementation === "avsc" ? "FAILED_PRECONDITION" : "UNIMPLEMENTED";
    await expect(stub.extra()).rejects.toMatchObject({ code, outcome: "not-executed" });
    if (implementation !== "avsc") expect(await stub.echo("a")).toBe("a");
  });

  test("a server with an older version", async () => {
    const { stub } = await connect(newer.PProtocol, older.PProtocol);
    const item = { tags: ["lost"], count: 2, size: "SMALL", name: "a" };
    expect(await stub.mirror(item)).toEqual({ ...item, tags: ["new"] });
    const error = await stub.fail(new newer.Oops({ why: "lost", code: 7 })).catch((error) => error);
    if (implementation === "Python") expect(error.message).toBe("{'code': 7}");
    else expect(error.fields).toEqual({ why: "unsaid", code: 7 });
  });
});
