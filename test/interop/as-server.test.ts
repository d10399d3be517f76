import { RpcError } from "rpcgen";
import { expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { listenHttp } from "../support/http.js";
import { gate, service } from "../support/services.js";
import { withEachPeer } from "./peers/pairings.js";
import {
  callerOf,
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

const echo = (value) => value;
const fail = (problem) => Promise.reject(problem);

withEachPeer(({ peer, scheme, implementation }) => {
  /** `call` has the peer call a new server with these handlers. */
  async function serve(handlers, { ours = ZooProtocol, theirs = ours, options = {} } = {}) {
    const server = service(options);
    server.serve(ours, handlers);
    const address =
      scheme === "http"
        ? (await listenHttp(server.httpHandler)).url
        : (await server.listen()).address;
    return { server, address, call: callerOf(peer, theirs, address) };
  }

  test("every type arrives equal, and goes back equal", async () => {
    const seen = [];
    const { call } = await serve({ mirror: (value) => (seen.push(value), value) });
    for (const value of EVERYTHING)
      expect(await call("mirror", value)).toStrictEqual({ result: value });
    expect(seen).toStrictEqual(EVERYTHING);
  });

  test("a declared error arrives", async () => {
    const { call } = await serve({ fail });
    const { declared } = await call("fail", new Oops({ code: 7, why: "no" }));
    expect(declared.fields).toEqual({ code: 7, why: "no" });
  });

  test("a system error shows its code and no secret, and fails its call only", async () => {
    const { call, server } = await serve({
      echo,
      crash: () => fail(new Error("secret")),
      add: () => fail(new RpcError("OUT_OF_RANGE", "too much")),
    });
    const { system } = await call("crash");
    expect(system).toContain("INTERNAL: crash failed on the server");
    expect(system).not.toContain("secret");
    expect((await call("add", 1n, 2n)).system).toContain("OUT_OF_RANGE: too much");
    expect(await call("echo", "after")).toEqual({ result: "after" });
    expect(server.errors).toMatchObject([{ message: "secret" }]);
  });

  test("one-way calls arrive, first and later, and one that throws harms no other", async () => {
    const notes = [];
    const note = (text) => (text === "bad" ? fail(new Error(text)) : void notes.push(text));
    const { call, server } = await serve({ note, notes: () => notes });
    for (const text of ["first", "bad", "later"])
      expect(await call("note", text)).toHaveProperty("result");
    expect(await call("notes")).toEqual({ result: ["first", "later"] });
    expect(server.errors).toMatchObject([{ message: "bad" }]);
  });

  test.each(["echo", "note"])(
    "a first %s with hashes that neither side knows runs once",
    async (name) => {
      const seen = [];
      const keep = (text) => (seen.push(text), text);
      const { call } = await serve({ echo: keep, note: keep }, { theirs: stranger });
      expect(await call(name, "first")).toHaveProperty("result");
      expect(await call("echo", "second")).toEqual({ result: "second" });
      expect(seen).toEqual(["first", "second"]);
    },
  );

  test("messages over 8 KiB", async () => {
    const { call } = await serve({ echo, blob: echo });
    for (const text of LONG_TEXTS) expect(await call("echo", text)).toEqual({ result: text });
    expect(Buffer.compare((await call("blob", LONG_DATA)).result, LONG_DATA)).toBe(0);
  });

  test("concurrent calls run at once, and are answered last to first", async () => {
    const texts = Array.from({ length: 20 }, (_, index) => `call ${index}`);
    const held = [];
    async function slow(text) {
      const { open, opened } = gate();
      if (held.push(open) === texts.length) held.reverse().forEach((open) => open());
      await opened;
      return text;
    }
    const { call } = await serve({ echo, slow });
    await call("echo", "Java holds all other calls until the first is answered");
    const answers = await Promise.all(texts.map((text) => call("slow", text, 0)));
    expect(answers).toEqual(texts.map((result) => ({ result })));
  });

  test("streams travel as arrays", async () => {
    async function* chat(lines) {
      for await (const line of lines) yield line.toUpperCase();
    }
    const { address } = await serve({ chat }, { ours: LabProtocol });
    const array = (text) => `04${Buffer.from(`\x02${text[0]}\x02${text[1]}`).toString("hex")}00`;
    const answer = await peer.call(LabProtocol.text, address, "chat", array("ab"));
    expect(answer).toEqual({ kind: "ok", text: array("AB") });
  });

  test("a client with an older version", async () => {
    const seen = [];
    const handlers = {
      mirror: (item) => (seen.push(item), item),
      add: (...args) => (seen.push(args.slice(0, 3)), 5n),
      fail,
    };
    const { call } = await serve(handlers, { ours: newer.PProtocol, theirs: older.PProtocol });
    const item = { name: "a", count: 2, dropped: "lost", size: "SMALL" };
    expect(await call("mirror", item)).toEqual({ result: { ...item, dropped: "gone" } });
    expect(await call("add", 2n, 3n)).toEqual({ result: 5n });
    expect(seen).toEqual([
      { tags: ["new"], count: 2, size: "SMALL", name: "a" },
      ["cents", 3n, 2n],
    ]);
    expect((await call("fail", new older.Oops({ code: 7 }))).declared.fields).toEqual({ code: 7 });
  });

  test("a client with a newer version", async () => {
    const { call } = await serve(
      { mirror: echo, fail },
      { ours: older.PProtocol, theirs: newer.PProtocol },
    );
    const item = { tags: ["lost"], count: 2, size: "SMALL", name: "a" };
    expect(await call("mirror", item)).toEqual({ result: { ...item, tags: ["new"] } });
    const { declared } = await call("fail", new newer.Oops({ why: "lost", code: 7 }));
    expect(declared.fields).toEqual({ why: "unsaid", code: 7 });
  });

  test("a value that our version cannot read fails its call only, and is named", async () => {
    const { call } = await serve(
      { mirror: echo },
      { ours: newer.PProtocol, theirs: newest.PProtocol },
    );
    const item = { tags: [], count: 2, size: "SMALL", name: "a" };
    const { system } = await call("mirror", { ...item, size: "TINY" });
    // avsc turns down the whole protocol.
    if (implementation === "avsc") return expect(system).toBe("channel destroyed");
    expect(system).toMatch(/INVALID_ARGUMENT: item\.size.*TINY/);
    expect(await call("mirror", item)).toEqual({ result: item });
  });

  test("a client with a method that we lack", async () => {
    const { call } = await serve({ echo }, { theirs: extended });
    const { system } = await call("extra");
    // avsc turns down the whole protocol.
    if (implementation === "avsc") return expect(system).toBe("channel destroyed");
    expect(system).toContain("extra");
    expect(await call("echo", "a")).toEqual({ result: "a" });
  });

  test("a caller that is turned away hears why", async () => {
    const { call } = await serve({ echo }, { options: { authenticate: () => false } });
    // avsc opens with a ping, and ignores the error that answers it.
    const reason = implementation === "avsc" ? /interrupted|destroyed/ : /UNAUTHENTICATED/;
    expect((await call("echo", "a")).system).toMatch(reason);
  });

  test("the second protocol of a port is found by a client with another version of it", async () => {
    const { server, call } = await serve({}, { ours: LabProtocol, theirs: older.PProtocol });
    server.serve(newer.PProtocol, { add: (_unit, b, a) => a + b });
    expect(await call("add", 2n, 3n)).toEqual({ result: 5n });
  });

  // avsc opens with a ping, so it sends no call to a server that refuses it.
  if (implementation !== "avsc") {
    test("onError hears of a first one-way call that authenticate refuses", async () => {
      const onError = vi.fn();
      const { call } = await serve(
        { note() {} },
        { options: { authenticate: () => false, onError } },
      );
      await call("note", "lost");
      expect(onError.mock.calls).toMatchObject([
        [{ code: "UNAUTHENTICATED" }, { method: `${ZooProtocol.name}.note` }],
      ]);
    });
  }

  if (implementation === "Java") {
    test("a ping gives a protocol also where the port has two", async () => {
      const { server, address } = await serve({});
      server.serve(LabProtocol, {});
      expect(await peer.call(newest.PProtocol.text, address, "", "")).toHaveProperty("kind", "ok");
    });

    test("a ping gives our protocol", async () => {
      const { address } = await serve({});
      expect(await peer.call(older.PProtocol.text, address, "", "")).toEqual({
        kind: "ok",
        text: "Zoo",
      });
    });
  }
});
