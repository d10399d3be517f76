import { setTimeout as sleep } from "node:timers/promises";
import { withOptions } from "rpcgen";
import { describe, expect, test } from "vitest";
import { gate } from "../../support/services.js";
import { threadedLab, until } from "./threaded-lab.js";

/** Starts a call whose handler heeds no abort, and cancels it once it runs. */
async function abandon({ another, cells }, act) {
  const controller = new AbortController();
  const held = cells.get("held");
  const call = withOptions(another(), { signal: controller.signal }).echo(act);
  await cells.reach("held", held + 1);
  controller.abort();
  await expect(call).rejects.toMatchObject({ code: "CANCELLED" });
}

/** A stream with no deadline. It names its thread at once, and again when it is told to finish. */
async function openChat(stub) {
  const finish = gate();
  async function* lines() {
    yield "thread";
    await finish.opened;
    yield "thread";
  }
  const items = stub.chat(lines())[Symbol.asyncIterator]();
  const { value: thread } = await items.next();
  return {
    thread,
    leave: () => items.return(),
    async finish() {
      finish.open();
      expect([await items.next(), await items.next()]).toEqual([
        { value: thread, done: false },
        DONE,
      ]);
    },
  };
}

const DONE = { value: undefined, done: true };
const threadCount = () =>
  process.getActiveResourcesInfo().filter((name) => name === "MessagePort").length;

describe("a caller that leaves", () => {
  test.each([
    ["a tell", (stub) => stub.note("hold")],
    ["a tell that computes after an await", (stub) => stub.note("holdLater")],
    ["an ask with no deadline", (stub) => withOptions(stub, { timeoutMs: Infinity }).echo("hold")],
  ])("does not end %s", async (_name, call) => {
    const { stub, another, server, cells } = await threadedLab({ graceMs: 20 });
    const chat = await openChat(another());
    const answer = call(stub);
    await cells.reach("held", 1);
    await chat.leave();
    await sleep(300);
    expect(server.errors).toEqual([]);
    cells.set("release");
    await Promise.all([cells.reach("released", 1), answer]);
  });
});

describe("a handler that ignores its abort", () => {
  test("has its thread replaced, which ends only after its stream and its tell", async () => {
    const lab = await threadedLab({ graceMs: 20, callsPerThread: 2 });
    const { stub, server, cells } = lab;
    const before = threadCount();
    const chat = await openChat(stub);
    stub.note("linger");
    await cells.reach("held", 1);
    await abandon(lab, "linger");
    expect(await stub.echo("thread")).not.toBe(chat.thread);
    await sleep(250);
    cells.set("release");
    await cells.reach("released", 2);
    await chat.finish();
    await until(() => expect(threadCount()).toBe(before));
    expect(server.errors).toMatchObject([{ message: expect.stringMatching(/Lab.echo.*graceMs/) }]);
  });

  test("and computes for a while does not end a stream", async () => {
    const lab = await threadedLab({ graceMs: 300 });
    const chat = await openChat(lab.stub);
    await abandon(lab, "hold");
    await until(() => expect(lab.server.errors).toHaveLength(1));
    lab.cells.set("release");
    await chat.finish();
  });

  test.each(["hold", "holdLater"])("and would %s for ever loses its thread", async (act) => {
    const lab = await threadedLab({ graceMs: 10, callsPerThread: 2 });
    const { stub, server, cells } = lab;
    const chat = await openChat(stub);
    stub.note("linger");
    await cells.reach("held", 1);
    await abandon(lab, act);
    await expect(chat.finish()).rejects.toMatchObject({ code: "INTERNAL", outcome: "unknown" });
    expect(await stub.echo("thread")).not.toBe(chat.thread);
    expect(server.errors).toContainEqual(
      expect.objectContaining({ message: "the thread that ran note has ended" }),
    );
  });

  test("cannot pile up threads", async () => {
    const lab = await threadedLab({ graceMs: 10 });
    const chats = [];
    for (let count = 0; count < 5; count++) {
      chats.push(await openChat(lab.stub));
      await abandon(lab, "linger");
    }
    await sleep(100);
    expect(lab.server.errors).toHaveLength(4);
    await chats.shift().finish();
    expect(await lab.stub.echo("thread")).not.toBe(chats.at(-1).thread);
    for (const chat of chats) await chat.finish();
  });
});

describe("onError names each tell that is lost", () => {
  async function labWithTells(...acts) {
    const lost = [];
    const onError = ({ outcome }, { method, peer }) => {
      if (method) lost.push(`${method} ${peer.address} ${outcome}`);
    };
    const lab = await threadedLab({ callsPerThread: acts.length }, { onError });
    for (const act of acts) lab.stub.note(act);
    await until(() => expect(lab.server.stats().runningCalls).toBe(acts.length));
    return { ...lab, lost };
  }
  const LOST = "Lab.note 127.0.0.1 unknown";

  test("when its thread crashes", async () => {
    const { cells, lost } = await labWithTells("linger", "holdThenCrash", "never starts");
    cells.set("crash");
    await until(() => expect(lost).toEqual([LOST, LOST, LOST]));
  });

  test("when the service closes", async () => {
    const { server, cells, lost } = await labWithTells("hold");
    await cells.reach("held", 1);
    await server.close({ graceMs: 0 });
    expect(lost).toEqual([LOST]);
  });
});
