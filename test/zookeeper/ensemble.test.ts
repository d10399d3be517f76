import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { connectZooKeeper } from "rpcgen/zookeeper";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { contend, follow } from "../addons/coordinator/conformance.js";
import { listenRaw } from "../support/relay.js";
import { createEnsemble } from "./ensemble.js";

const NO_NODE = -101;

let ensemble;
beforeAll(async () => (ensemble = await createEnsemble()).start().then(() => {}));
afterAll(() => ensemble?.remove());

async function session(servers, sessionTimeoutMs = 3000) {
  const hosts = servers.map(({ hosts }) => hosts).join();
  const coordinator = await connectZooKeeper(hosts, { sessionTimeoutMs, onError() {} });
  onTestFinished(() => coordinator.close({ graceMs: 0 }));
  return coordinator;
}

/** The terms of one election, in the order in which they began. */
class Ledger {
  readonly name = randomUUID();
  readonly terms: { who: string; token: bigint; start: number; end: number }[] = [];

  start(who: string, token: bigint) {
    this.terms.push({ who, token, start: performance.now(), end: Infinity });
  }

  stop(token: bigint) {
    this.terms.find((term) => term.token === token).end = performance.now();
  }

  contend(coordinator, who: string) {
    const start = this.start.bind(this);
    const stop = this.stop.bind(this);
    const members = {
      onStart() {
        start(who, this.fencingToken);
      },
      onStop() {
        stop(this.fencingToken);
      },
    };
    return contend(coordinator, this.name, who, { members });
  }

  get leaders() {
    return this.terms.filter(({ end }) => end === Infinity).map(({ who }) => who);
  }

  /** Each term must begin after the last has ended, and have a greater token. */
  get faults() {
    return this.terms.slice(1).flatMap((term, index) => {
      const last = this.terms[index];
      if (term.start < last.end) return `${term.who} began while ${last.who} led`;
      return term.token > last.token ? [] : `the token of ${term.who} did not grow`;
    });
  }
}

/** Each does something to the ensemble's leader, and returns its cure. */
const faults = {
  async "is killed"(server) {
    await server.kill();
    return server.start;
  },
  "is frozen"(server) {
    server.signal("SIGSTOP");
    return () => server.signal("SIGCONT");
  },
  "cannot send"({ id }, network) {
    network.lose((from) => from === id);
    return () => network.heal();
  },
  "cannot receive"({ id }, network) {
    network.lose((_from, to) => to === id);
    return () => network.heal();
  },
  "is cut off, and only its followers notice"({ id }, network) {
    network.lose((from, to) => from === id || to === id);
    network.hangUpOn(id);
    return () => network.heal();
  },
};

test.each(Object.keys(faults))("two never lead at once when ZooKeeper's leader %s", async (how) => {
  const { leader, followers } = await ensemble.roles();
  const ledger = new Ledger();
  const a = await ledger.contend(await session([leader]), "a");
  const b = await ledger.contend(await session(followers), "b");
  const stub = follow(await session([leader, ...followers]), ledger.name);
  expect(await stub.echo("")).toBe("a");

  const cure = await faults[how](leader, ensemble.network);
  try {
    await expect.poll(() => ledger.leaders).toContain("b");
    expect([ledger.faults, a.election.isLeader]).toEqual([[], false]);
    expect(await stub.read("")).toBe("b");
  } finally {
    await cure();
  }
  await b.election.close();
  await expect.poll(() => ledger.leaders).toEqual(["a"]);
  expect(ledger.faults).toEqual([]);
});

test("a contender with time to spare keeps its term while ZooKeeper elects a new leader", async () => {
  const { leader, followers } = await ensemble.roles();
  const ledger = new Ledger();
  const coordinator = await session([leader, ...followers], 20_000);
  const { election } = await ledger.contend(coordinator, "a");
  await leader.kill();
  try {
    await coordinator.register(randomUUID(), "avro://127.0.0.1:1");
    expect([election.isLeader, ledger.terms.length]).toEqual([true, 1]);
  } finally {
    await leader.start();
  }
});

/** A way to a server that emits "beat" as the answer to a heartbeat passes. */
async function tap(server) {
  const events = new EventEmitter();
  const { address } = await listenRaw((near) => {
    const far = connect({ host: "127.0.0.1", port: server.port, noDelay: true });
    far.on("error", () => near.destroy());
    near.on("close", () => far.destroy());
    near.pipe(far).pipe(near);
    // A reply ends with its error code, if it has one.
    far.on("data", (data) => data.readInt32BE(data.length - 4) === NO_NODE && events.emit("beat"));
  });
  return { hosts: new URL(address).host, nextBeat: () => once(events, "beat") };
}

test("a beat that a follower never reported does not stretch the term of a leader", async () => {
  const timeoutMs = 9000;
  const { leader, followers } = await ensemble.roles();
  const [ledger, way] = [new Ledger(), await tap(followers[0])];
  const script = fileURLToPath(
    new URL("../addons/coordinator/contender-process.ts", import.meta.url),
  );
  const options = { execArgv: ["--import", "tsx"], serialization: "advanced" } as const;
  const child = fork(script, [way.hosts, ledger.name, `${timeoutMs}`], options);
  onTestFinished(() => void child.kill("SIGKILL"));
  child.on("message", ({ kind, token }) => {
    if (kind === "start") ledger.start("a", token);
    if (kind === "stop") ledger.stop(token);
  });
  await expect.poll(() => ledger.leaders).toEqual(["a"]);
  await ledger.contend(await session([leader], timeoutMs), "b");

  // It looks at the line when that grows, which the tap takes for a beat.
  await way.nextBeat();

  // It pauses for most of its lease, and its follower is cut off right after the next beat.
  await way.nextBeat();
  await sleep(100);
  child.kill("SIGSTOP");
  await sleep(timeoutMs / 2);
  child.kill("SIGCONT");
  await way.nextBeat();
  ensemble.network.lose((from, to) => [from, to].includes(followers[0].id));
  try {
    expect(ledger.leaders).toEqual(["a"]);
    await expect.poll(() => ledger.leaders).toContain("b");
  } finally {
    ensemble.network.heal();
  }
  expect(ledger.faults).toEqual([]);
});
