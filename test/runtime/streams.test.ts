import { PassThrough } from "node:stream";
import { withOptions } from "rpcgen";
import { describe, expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { foreignCaller, foreignLab } from "../support/avsc-lab.js";
import { collect, eventually, fate, never, plateau, whenAborted } from "../support/observe.js";
import { relayedLab, vacantAddress } from "../support/relay.js";
import { gate, lab, service } from "../support/services.js";

const KIB = new Uint8Array(1024);
/** 512 KiB of credit, at 1,026 bytes and an overhead of 128 for each item. */
const WINDOW_ITEMS = 455;

const echo = (text) => text;
const iterate = (source) => source[Symbol.asyncIterator]();
const firstBytes = (items) => items.map((item) => item[0]);
const countItems = async (items) => (await collect(items)).length;

async function* counted(count) {
  for (let index = 0; index < count; index++) yield Uint8Array.of(index);
}

async function* shout(lines) {
  for await (const line of lines) yield line.toUpperCase();
}

/** A source that never ends, and tells how it fared. */
function endless(item: unknown = KIB) {
  const state = { produced: 0, ended: 0, open };
  async function* open() {
    try {
      for (;;) yield (state.produced++, item);
    } finally {
      state.ended++;
    }
  }
  return state;
}

/** Each way in which a call is cut short, with the code that its caller gets. */
const endings = [
  ["an abort", "CANCELLED", ({ controller }) => controller.abort()],
  ["a lost connection", "UNAVAILABLE", ({ network }) => network.cut()],
  ["the server's close", "UNAVAILABLE", ({ server }) => server.close({ graceMs: 0 })],
  ["the client's close", "CANCELLED", ({ client }) => client.close({ graceMs: 0 })],
] as const;

async function cancellableLab(handlers, options = {}) {
  const parts = await relayedLab(handlers, options);
  const controller = new AbortController();
  return { ...parts, controller, stub: withOptions(parts.stub, { signal: controller.signal }) };
}

describe("a streamed result", () => {
  test.each([0, 1, 10_000])("of %i items arrives whole and in order", async (count) => {
    const { stub } = await lab({ download: counted });
    const expected = firstBytes(await collect(counted(count)));
    expect(firstBytes(await collect(stub.download(count)))).toEqual(expected);
  });

  test("may have items larger than its window", async () => {
    const { stub } = await lab({ download: (count) => Array(count).fill(new Uint8Array(2 ** 21)) });
    expect((await collect(stub.download(3))).map(({ length }) => length)).toEqual(
      Array(3).fill(2 ** 21),
    );
  });

  test("starts at its first read, and answers reads that overlap in order", async () => {
    const download = vi.fn(counted);
    const { stub } = await lab({ download, echo });
    const items = iterate(stub.download(2));
    await stub.echo("");
    expect(download).not.toHaveBeenCalled();
    const results = await Promise.all([items.next(), items.next(), items.next(), items.next()]);
    expect(results.map(({ value }) => value?.[0])).toEqual([0, 1, undefined, undefined]);
  });

  test("stops at a bound for a slow reader, blocks no other call, and resumes", async () => {
    const source = endless();
    const { stub } = await lab(
      { download: source.open, echo },
      { server: { maxConcurrentCalls: 1 } },
    );
    const items = iterate(stub.download(0));
    await items.next();
    await eventually(() => expect(source.produced).toBeGreaterThanOrEqual(WINDOW_ITEMS));
    expect(await stub.echo("past")).toBe("past");
    expect(source.produced).toBe(WINDOW_ITEMS);
    for (let count = 0; count < 5000; count++) await items.next();
    expect(await plateau(() => source.produced)).toBeLessThanOrEqual(5001 + WINDOW_ITEMS);
  });

  test("break ends the source once, and aborts its signal", async () => {
    const source = endless();
    const download = vi.fn(source.open);
    const { stub, server } = await lab({ download, echo });
    for await (const item of stub.download(0)) if (item) break;
    await stub.echo("");
    await eventually(() => expect(source.ended).toBe(1));
    expect(download.mock.calls[0][1].signal.aborted).toBe(true);
    expect([server.stats().runningCalls, server.errors]).toEqual([0, []]);
  });

  test.each(endings)("%s ends both sides", async (_, code, end) => {
    const source = endless();
    const parts = await cancellableLab({ download: source.open });
    const items = iterate(parts.stub.download(0));
    await items.next();
    await end(parts);
    expect(await fate(collect(items))).toBe(`${code} unknown`);
    await eventually(() => expect(source.ended).toBe(1));
    expect(await items.next()).toEqual({ done: true, value: undefined });
  });

  test("has no deadline but the one that it is given", async () => {
    const source = endless();
    const download = vi.fn(source.open);
    const { stub } = await relayedLab({ download });
    await iterate(stub.download(0)).next();
    expect(download.mock.calls[0][1].deadline).toBeUndefined();
    const items = iterate(withOptions(stub, { timeoutMs: 1000 }).download(0));
    await items.next();
    await eventually(() => expect(source.ended).toBe(1));
    expect(await fate(collect(items))).toBe("DEADLINE_EXCEEDED unknown");
  });

  test("an abort also ends the reading of items that have all arrived", async () => {
    const { stub, controller } = await cancellableLab({
      download: (count) => Array(count).fill(KIB),
      echo,
    });
    const items = iterate(stub.download(3));
    await items.next();
    await stub.echo("");
    controller.abort();
    expect(await fate(items.next())).toBe("CANCELLED executed");
  });

  test.each([
    [() => Promise.reject(new Rejected("no")), { reason: "no" }, 0],
    [() => Promise.reject(new Error("no")), { code: "INTERNAL", outcome: "executed" }, 1],
    [() => "no bytes", { code: "INTERNAL", outcome: "executed" }, 1],
    [() => new Uint8Array(2000), { code: "RESOURCE_EXHAUSTED", outcome: "executed" }, 1],
  ])("a fault comes after the items before it: %#", async (last, expected, reports) => {
    const onEnd = vi.fn();
    async function* download() {
      try {
        yield* counted(2);
        yield last();
      } finally {
        onEnd();
      }
    }
    const { stub, server } = await lab({ download }, { client: { maxMessageBytes: 1000 } });
    const items = [];
    await expect(collect(stub.download(0), items)).rejects.toMatchObject(expected);
    expect(firstBytes(items)).toEqual([0, 1]);
    expect([onEnd.mock.calls.length, server.errors.length]).toEqual([1, reports]);
  });

  test("a handler that returns no iterable is an INTERNAL error", async () => {
    const { stub } = await lab({ download: () => 7 });
    expect(await fate(collect(stub.download(0)))).toBe("INTERNAL executed");
  });

  test("a fault in the source's clean-up reaches onError", async () => {
    const fault = new Error("in finally");
    const items = { next: () => ({ value: KIB }), return: () => Promise.reject(fault) };
    const { stub, server } = await lab({ download: () => ({ [Symbol.iterator]: () => items }) });
    for await (const item of stub.download(0)) if (item) break;
    await eventually(() => expect(server.errors).toEqual([fault]));
  });

  test("a source that computes and never waits lets other calls through", async () => {
    let produced = 0;
    function* download() {
      for (;;) {
        for (const end = performance.now() + 5; performance.now() < end;);
        yield (produced++, KIB);
      }
    }
    const { stub } = await relayedLab({ download });
    const items = iterate(stub.download(0));
    await items.next();
    await items.return();
    expect(produced).toBeLessThan(60);
  });
});

describe("an abandoned source", () => {
  const interceptors = [{ client: (_, next) => next() }];

  test.each([{}, { interceptors }])(
    "is released though its next() is pending: %#",
    async (client) => {
      const reason = gate();
      async function* download(_, { signal }) {
        void whenAborted(signal).then(reason.open);
        yield KIB;
        await never();
      }
      const { stub, server } = await lab({ download }, { client });
      const items = iterate(stub.download(0));
      await items.next();
      const pending = items.next();
      const returned = items.return();
      await eventually(() => expect(server.stats().runningCalls).toBe(0));
      expect(await Promise.all([pending, returned])).toMatchObject([
        { done: true },
        { done: true },
      ]);
      expect(await reason.opened).toMatchObject({ code: "CANCELLED" });
    },
  );

  test.each(["before", "after"])(
    "that is a Node stream is destroyed, when left %s it opens",
    async (when) => {
      const [source, started] = [new PassThrough(), gate()];
      async function download(_, { signal }) {
        started.open();
        if (when === "before") await whenAborted(signal);
        return source;
      }
      const { stub, server } = await lab({ download });
      const items = iterate(stub.download(0));
      void items.next();
      await started.opened;
      await items.return();
      await eventually(() => expect(source.destroyed).toBe(true));
      await new Promise(setImmediate);
      expect(server.errors).toEqual([]);
    },
  );

  test("that aborts its own call runs its finally", async () => {
    const { stub, controller } = await cancellableLab({ upload: countItems });
    const onEnd = vi.fn();
    function* source() {
      try {
        yield (controller.abort(), KIB);
      } finally {
        onEnd();
      }
    }
    expect(await fate(stub.upload(source()))).toBe("CANCELLED unknown");
    await eventually(() => expect(onEnd).toHaveBeenCalledTimes(1));
  });
});

describe("a streamed parameter", () => {
  test.each([0, 1, 10_000])("of %i items arrives whole", async (count) => {
    const { stub } = await lab({ upload: countItems });
    expect(await stub.upload(counted(count))).toBe(count);
  });

  test("is pulled no further than its window, and ends when the handler returns", async () => {
    const [source, held] = [endless(), gate<number>()];
    const { stub, server } = await lab({ upload: () => held.opened, echo });
    const call = stub.upload(source.open());
    await eventually(() => expect(source.produced).toBeGreaterThanOrEqual(WINDOW_ITEMS));
    expect(await stub.echo("past")).toBe("past");
    expect(source.produced).toBe(WINDOW_ITEMS);
    held.open(7);
    expect(await call).toBe(7);
    await eventually(() => expect([source.ended, server.stats().bufferedBytes]).toEqual([1, 0]));
  });

  test("ends when the handler stops reading, before it answers", async () => {
    const source = endless();
    async function upload(items) {
      for await (const item of items) if (item) break;
      await eventually(() => expect(source.ended).toBe(1));
      return 1;
    }
    expect(await (await lab({ upload })).stub.upload(source.open())).toBe(1);
  });

  test.each(endings)(
    "%s ends both sides, and the upload never looks complete",
    async (_, code, end) => {
      const [source, started] = [endless(), gate()];
      const parts = await cancellableLab({ upload: (items) => (started.open([items]), never()) });
      const call = fate(parts.stub.upload(source.open()));
      const [items] = await started.opened;
      await items.next();
      await end(parts);
      expect(await call).toBe(`${code} unknown`);
      expect(await fate(collect(items))).toMatch(/CANCELLED|UNAVAILABLE/);
      await eventually(() =>
        expect([source.ended, parts.server.stats().bufferedBytes]).toEqual([1, 0]),
      );
    },
  );

  test.each([
    [() => Promise.reject("disk"), { code: "CANCELLED", cause: "disk" }],
    [
      () => "no bytes",
      { code: "INVALID_ARGUMENT", message: expect.stringMatching(/^chunks\[2]: /) },
    ],
  ])("a fault in the source fails the call and the handler's loop: %#", async (last, expected) => {
    const seen = gate();
    const { stub } = await lab({ upload: (items) => collect(items).then(seen.open, seen.open) });
    async function* source() {
      yield* counted(2);
      yield last();
    }
    await expect(stub.upload(source())).rejects.toMatchObject(expected);
    expect(await seen.opened).toMatchObject({ code: "CANCELLED" });
  });

  test("is left unread by a call that does not run", async () => {
    const source = endless();
    const stranded = service({ retryForMs: 0 }).connect(
      LabProtocol,
      (await vacantAddress()).address,
    );
    const { stub } = await lab({});
    expect(await fate(stranded.upload(source.open()))).toBe("UNAVAILABLE not-executed");
    expect(await fate(stub.upload(source.open()))).toBe("UNIMPLEMENTED not-executed");
    expect(await fate(stub.upload(7))).toBe("INVALID_ARGUMENT not-executed");
    expect(source.produced).toBe(0);
  });
});

describe("streams in both directions", () => {
  test("carry a conversation, turn by turn", async () => {
    const { stub } = await lab({ chat: shout });
    const lines = new PassThrough({ objectMode: true });
    const answers = iterate(stub.chat(lines));
    for (const line of ["a", "b", "c"]) {
      lines.write(line);
      expect((await answers.next()).value).toBe(line.toUpperCase());
    }
    lines.end();
    expect((await answers.next()).done).toBe(true);
  });

  test("pass a slow reader's pressure back to the source, and its break", async () => {
    const source = endless("x".repeat(1024));
    const { stub, server } = await lab({ chat: shout });
    const answers = iterate(stub.chat(source.open()));
    await answers.next();
    expect(await plateau(() => source.produced)).toBeLessThanOrEqual(2 * WINDOW_ITEMS);
    await answers.return();
    await eventually(() => expect([source.ended, server.stats().runningCalls]).toEqual([1, 0]));
    expect(server.errors).toEqual([]);
  });

  test("keep their items apart while serials are reused, and leave nothing held", async () => {
    const { stub, server } = await lab({ chat: shout });
    async function converse(worker) {
      for (let round = 0; round < 20; round++) {
        const lines = Array.from({ length: 30 }, (_, line) => `${worker} ${round} ${line}`);
        const answers: string[] = [];
        const wanted = ((worker * 7 + round * 3) % 40) + 1;
        for await (const answer of stub.chat(lines)) if (answers.push(answer) === wanted) break;
        expect(answers).toEqual(lines.slice(0, wanted));
      }
    }
    await Promise.all(Array.from({ length: 20 }, (_, worker) => converse(worker)));
    await eventually(() =>
      expect(server.stats()).toMatchObject({ runningCalls: 0, bufferedBytes: 0 }),
    );
    expect(server.errors).toEqual([]);
  });
});

describe("a plain Avro peer sees arrays", () => {
  test("as a client", async () => {
    const call = foreignCaller(
      (await lab({ download: counted, upload: countItems, chat: shout })).port,
    );
    expect(firstBytes(await call("download", 3))).toEqual([0, 1, 2]);
    expect(await call("download", 0)).toEqual([]);
    expect(await call("upload", [Buffer.of(1), Buffer.of(2)])).toBe(2);
    expect(await call("chat", ["a", "b"])).toEqual(["A", "B"]);
  });

  test("as a client, so an endless result stops at the size limit", async () => {
    const source = endless();
    const options = { server: { maxMessageBytes: 100_000 } };
    const { port, server } = await lab({ download: source.open }, options);
    await expect(foreignCaller(port)("download", 0)).rejects.toThrow("RESOURCE_EXHAUSTED");
    expect(source).toMatchObject({ produced: 98, ended: 1 });
    expect(server.stats().bufferedBytes).toBe(0);
  });

  test("as a server", async () => {
    const { stub } = await foreignLab({
      download: (count) => Array.from({ length: count }, (_, index) => Buffer.of(index)),
      upload: (items) => Number(firstBytes(items).join("")),
      chat: (lines) => lines.toReversed(),
    });
    function* reusing(item = Uint8Array.of(0)) {
      while (item[0]++ < 3) yield item;
    }
    expect(firstBytes(await collect(stub.download(3)))).toEqual([0, 1, 2]);
    expect(await stub.upload(reusing())).toBe(123);
    expect(await collect(stub.chat(shout(["a", "b"])))).toEqual(["B", "A"]);
  });

  test("as a server, so an endless parameter stops at the size limit", async () => {
    const source = endless();
    const { stub } = await foreignLab({}, { maxMessageBytes: 100_000 });
    expect(await fate(stub.upload(source.open()))).toBe("RESOURCE_EXHAUSTED not-executed");
    await eventually(() => expect(source).toMatchObject({ produced: 98, ended: 1 }));
  });
});
