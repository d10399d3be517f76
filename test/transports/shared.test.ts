/** What holds over every transport. */
import { RpcError, withOptions } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { collect, fate, never, plateau, whenAborted } from "../support/observe.js";
import { gate, service } from "../support/services.js";
import { TRANSPORTS } from "./transports.js";

const MIB = 2 ** 20;
const echo = (text) => text;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe.each(TRANSPORTS)("over $name", ({ open, isDuplex, canCut }) => {
  async function lab(handlers, options = {}) {
    const server = service(options);
    server.serve(LabProtocol, { echo, ...handlers });
    return { server, ...(await open(server, { onError() {} })) };
  }

  test("many calls at once each get their own answer", async () => {
    const { stub } = await lab({});
    const texts = times(40, (index) => `é€ ${index}`.repeat(index));
    expect(await Promise.all(texts.map((text) => stub.echo(text)))).toEqual(texts);
  });

  test("a large value arrives whole", async () => {
    const { stub } = await lab({ blob: echo });
    const data = Buffer.alloc(3 * MIB, "0123456");
    expect(data.equals(await stub.blob(data))).toBe(true);
  });

  test("tells start in order, and before a later ask", async () => {
    const seen = [];
    const { stub } = await lab({ note: (text) => void seen.push(text), read: () => seen.join("") });
    for (const text of "abc") stub.note(text);
    expect(await stub.read("")).toBe("abc");
  });

  test("the handler gets the metadata and the deadline", async () => {
    const read = (_, { metadata, deadline }) => `${metadata.id} ${deadline > Date.now() + 20_000}`;
    const { stub } = await lab({ read });
    expect(await withOptions(stub, { metadata: { id: "é" } }).read("")).toBe("é true");
  });

  test("each kind of error arrives as itself", async () => {
    const errors = {
      a: new Rejected("no"),
      b: new RpcError("NOT_FOUND", "no"),
      c: new Error("no"),
    };
    const { stub, server } = await lab({ echo: (key) => Promise.reject(errors[key]) });
    await expect(stub.echo("a")).rejects.toBeInstanceOf(Rejected);
    expect(await fate(stub.echo("b"))).toBe("NOT_FOUND executed");
    expect(await fate(stub.echo("c"))).toBe("INTERNAL executed");
    expect(await fate(stub.read(""))).toMatch(/^UNIMPLEMENTED/);
    expect(server.errors).toEqual([errors.c]);
  });

  test.each([
    ["a cancel", "CANCELLED"],
    ["a deadline", "DEADLINE_EXCEEDED"],
  ])("%s reaches the handler", async (_, code) => {
    const [controller, started] = [new AbortController(), gate<AbortSignal>()];
    const { stub } = await lab({ read: (_key, { signal }) => (started.open(signal), never()) });
    await stub.echo("");
    const options = code === "CANCELLED" ? { signal: controller.signal } : { timeoutMs: 500 };
    const ending = fate(withOptions(stub, options).read(""));
    const aborted = whenAborted(await started.opened);
    controller.abort();
    expect(await ending).toBe(`${code} unknown`);
    expect(await aborted).toBeInstanceOf(RpcError);
  });

  test("a message over the limit fails its call alone", async () => {
    const { stub } = await lab({}, { maxMessageBytes: 10_000 });
    await stub.echo("");
    expect(await fate(stub.echo("x".repeat(20_000)))).toMatch(/^RESOURCE_EXHAUSTED/);
    expect(await stub.echo("a")).toBe("a");
  });

  test("streams go both ways, in order", async () => {
    const { stub } = await lab({ chat: echo });
    const lines = times(300, (index) => `${index}`.padEnd(5000));
    expect(await collect(stub.chat(lines))).toEqual(lines);
  });

  test("a stream that fails does not look whole", async () => {
    async function* download() {
      yield Uint8Array.of(1);
      throw new Rejected("cut short");
    }
    const { stub } = await lab({ download });
    await expect(collect(stub.download(0))).rejects.toBeInstanceOf(Rejected);
  });

  test("closing lets a call finish", async () => {
    const [started, answer] = [gate(), gate<string>()];
    const { stub, server } = await lab({ read: () => (started.open(), answer.opened) });
    const call = stub.read("");
    await started.opened;
    const closed = server.close();
    answer.open("done");
    expect(await call).toBe("done");
    await closed;
  });

  test("an endless stream waits for its reader, and ends when that leaves", async () => {
    const ended = gate();
    let made = 0;
    function* download() {
      try {
        for (;;) yield (made++, new Uint8Array(64 * 1024));
      } finally {
        ended.open();
      }
    }
    const items = (await lab({ download })).stub.download(0)[Symbol.asyncIterator]();
    await items.next();
    // Over HTTP the sockets' buffers fill first.
    const bound = isDuplex ? 20 : 600;
    expect(await plateau(() => made)).toBeLessThan(bound);
    for (let count = 0; count < bound; count++) await items.next();
    await items.return();
    await ended.opened;
  });

  test("an item arrives before the next is made", async () => {
    const seen = gate();
    async function* download() {
      yield Uint8Array.of(1);
      await seen.opened;
      yield Uint8Array.of(2);
    }
    const items = [];
    for await (const [item] of (await lab({ download })).stub.download(0))
      seen.open(void items.push(item));
    expect(items).toEqual([1, 2]);
  });

  if (isDuplex) {
    test("each line is answered before the next is written", async () => {
      const { stub } = await lab({ chat: echo });
      let answered = gate();
      async function* lines() {
        for (const line of "abc") {
          yield line;
          await answered.opened;
          answered = gate();
        }
      }
      let heard = "";
      for await (const line of stub.chat(lines())) answered.open(void (heard += line));
      expect(heard).toBe("abc");
    });
  }

  if (canCut) {
    test("a stream that is cut ends in an error, after its items", async () => {
      async function* download() {
        yield Uint8Array.of(1);
        await never();
      }
      const { stub, cut, server } = await lab({ download });
      const items = stub.download(0)[Symbol.asyncIterator]();
      await items.next();
      cut();
      expect(await fate(items.next())).toBe("UNAVAILABLE unknown");
      await expect.poll(() => server.stats().runningCalls).toBe(0);
    });

    test("a cut leaves a plain call in doubt, repeats an idempotent one, and heals", async () => {
      const runs = [];
      const hangOnce = (key) => (runs.includes(key) ? key : (runs.push(key), never()));
      const { stub, cut } = await lab({ echo: hangOnce, read: hangOnce });
      const calls = [fate(stub.echo("plain")), stub.read("idempotent")];
      await expect.poll(() => runs.length).toBe(2);
      cut();
      expect(await Promise.all(calls)).toEqual(["UNAVAILABLE unknown", "idempotent"]);
      expect(await stub.echo("plain")).toBe("plain");
    });
  }
});
