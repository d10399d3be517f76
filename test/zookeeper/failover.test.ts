import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { connectZooKeeper } from "rpcgen/zookeeper";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { follow } from "../addons/coordinator/conformance.js";
import { service } from "../support/services.js";
import { startZooKeeper } from "./zookeeper.js";

const SESSION_MS = 3000;
const FAILOVER_MS = SESSION_MS + 2000;

let zooKeeper;
beforeAll(async () => void (zooKeeper = await startZooKeeper()));
afterAll(() => zooKeeper?.remove());

/** Contenders in processes of their own, and a stub that follows their leader. */
async function cluster(size: number) {
  const name = randomUUID();
  const events = [];
  const script = fileURLToPath(
    new URL("../addons/coordinator/contender-process.ts", import.meta.url),
  );
  const options = { execArgv: ["--import", "tsx"], serialization: "advanced" } as const;
  const children = Array.from({ length: size }, () =>
    fork(script, [zooKeeper.hosts, name, `${SESSION_MS}`], options),
  );
  onTestFinished(() => children.forEach((child) => child.kill("SIGKILL")));
  children.forEach((child, index) =>
    child.on("message", (event) => events.push({ ...event, index })),
  );
  const all = (kind) => events.filter((event) => event.kind === kind);
  await expect.poll(() => all("joined")).toHaveLength(size);

  const coordinator = await connectZooKeeper(zooKeeper.hosts, {
    sessionTimeoutMs: SESSION_MS,
    onError() {},
  });
  onTestFinished(() => coordinator.close());
  const stub = follow(coordinator, name);

  /** The term that answers a call made now. */
  async function leader() {
    const token = BigInt(await stub.read(""));
    const find = () => all("start").find((term) => term.token === token);
    await expect.poll(find).toBeDefined();
    return { ...find(), child: children[find().index] };
  }

  /** One call, made now, must be answered in a later term within the limit. */
  async function successorOf(term, annotate) {
    const start = performance.now();
    const next = await leader();
    const ms = Math.round(performance.now() - start);
    await annotate(`reached the next leader in ${ms} ms`);
    expect(next.token).toBeGreaterThan(term.token);
    expect(ms).toBeLessThan(FAILOVER_MS);
    return next;
  }

  return { stub, all, leader, successorOf };
}

/** Writes until stopped, and gives the outcome of each. */
function keepWriting(stub) {
  let isStopped = false;
  const outcomes = new Map<string, string>();
  const writers = [..."abcd"].map(async (writer) => {
    for (let i = 0; !isStopped && i < 10_000; i++) {
      const key = `${writer}${i}`;
      outcomes.set(
        key,
        await stub.write(key).then(
          () => "done",
          (error) => error.outcome,
        ),
      );
      await sleep(5);
    }
  });
  const stop = () => ((isStopped = true), Promise.all(writers).then(() => outcomes));
  onTestFinished(() => void (isStopped = true));
  return stop;
}

test("a killed leader is replaced, twice over, and no write runs twice", async ({ annotate }) => {
  const { stub, all, leader, successorOf } = await cluster(3);
  const stopWriting = keepWriting(stub);
  let term = await leader();
  for (let round = 0; round < 2; round++) {
    await sleep(200);
    term.child.kill("SIGKILL");
    await once(term.child, "exit");
    term = await successorOf(term, annotate);
  }
  await sleep(200);
  const outcomes = await stopWriting();
  const keys = all("write").map(({ key }) => key);
  expect(new Set(keys).size).toBe(keys.length);
  expect(new Set(all("write").map(({ token }) => token)).size).toBe(3);
  expect(
    [...outcomes.values()].filter((outcome) => outcome !== "done" && outcome !== "unknown"),
  ).toEqual([]);
  // Only a write that was under way at a kill is in doubt.
  expect(
    [...outcomes.values()].filter((outcome) => outcome === "unknown").length,
  ).toBeLessThanOrEqual(8);
});

test.for(["between calls", "within a handler"])(
  "a leader frozen %s accepts no write when it wakes",
  async (when, { annotate }) => {
    const { stub, all, leader, successorOf } = await cluster(2);
    const old = await leader();
    // This caller has the old token, and an open connection, and never hears of the next leader.
    const stale = service({ retryForMs: 0 }).connect(LabProtocol, old.address, {
      fencingToken: old.token,
    });
    await stale.write("in time");
    const write = (key) => stale.write(key).catch((error) => error);
    const interrupted = when === "within a handler" ? write("freeze") : undefined;
    if (interrupted) await expect.poll(() => all("write")).toHaveLength(2);
    else old.child.kill("SIGSTOP");
    await sleep(50);
    const late = Array.from({ length: 20 }, (_, i) => write(`late ${i}`));

    const next = await successorOf(old, annotate);
    old.child.kill("SIGCONT");
    for (const result of await Promise.all(late))
      expect(result).toMatchObject({ code: "UNAVAILABLE" });
    if (interrupted)
      expect(await interrupted).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
    await expect.poll(() => all("stop")).toMatchObject([{ token: old.token }]);
    expect(await write("later")).toMatchObject({ outcome: "not-executed" });
    expect(all("write").filter(({ key }) => key.startsWith("late"))).toEqual([]);
    expect(await stub.write("new")).toBe(`${next.token}`);

    // It has joined the line again. The other one resigns, and exits by itself.
    next.child.disconnect();
    expect(await once(next.child, "exit")).toEqual([0, null]);
    expect((await successorOf(next, annotate)).index).toBe(old.index);
    expect(await write("late again")).toMatchObject({ code: "FAILED_PRECONDITION" });
  },
);

test("with ZooKeeper down the leader stops, and once it is back another term begins", async ({
  annotate,
}) => {
  const { all, leader, successorOf } = await cluster(2);
  const old = await leader();
  await zooKeeper.kill();
  await expect.poll(() => all("stop"), { timeout: SESSION_MS }).toHaveLength(1);
  await sleep(SESSION_MS / 2);
  await zooKeeper.start();
  await successorOf(old, annotate);
  expect(all("start").length - all("stop").length).toBe(1);
});

test("after a quick restart of ZooKeeper there is one leader, whose loss is still noticed", async ({
  annotate,
}) => {
  const { all, leader, successorOf } = await cluster(2);
  const old = await leader();
  await zooKeeper.kill();
  await zooKeeper.start();
  // Whether the sessions survive depends on how fast Java starts.
  await sleep(SESSION_MS);
  const term = await leader();
  expect(term.token).toBeGreaterThanOrEqual(old.token);
  expect(all("start").length - all("stop").length).toBe(1);
  term.child.kill("SIGKILL");
  await once(term.child, "exit");
  await successorOf(term, annotate);
});
