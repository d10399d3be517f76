import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { withOptions } from "rpcgen";
import { describe, expect, test, vi } from "vitest";
import { foreignLab } from "../support/avsc-lab.js";
import { eventually, fate, never } from "../support/observe.js";
import { relayedLab } from "../support/relay.js";
import { gate, lab } from "../support/services.js";

const echo = (text) => text;

describe("an idle connection", () => {
  test.each(["server", "client"])("that the %s closed is dialled again", async (side) => {
    const { stub, network, client } = await relayedLab({ echo }, { [side]: { idleTimeoutMs: 20 } });
    await eventually(() => expect(network.sockets.size).toBe(0));
    expect(await stub.echo("back")).toBe("back");
    expect(client.errors).toEqual([]);
  });

  test("that a foreign server closed is dialled again", async () => {
    const { stub, network } = await foreignLab({ echo });
    await stub.echo("");
    for (const socket of network.sockets) socket.end();
    await eventually(() => expect(network.sockets.size).toBe(0));
    expect(await stub.echo("back")).toBe("back");
  });

  test.each([4000, 0])(
    "loses no call that crosses its close, with retryForMs %i",
    async (retryForMs) => {
      const run = vi.fn(echo);
      const options = { server: { idleTimeoutMs: 100 }, client: { retryForMs } };
      const { stub, network, server, client } = await relayedLab({ echo: run, note: run }, options);
      network.holdRequests();
      stub.note("tell");
      const call = stub.echo("ask");
      expect(await call).toBe("ask");
      expect(run.mock.calls.map(([text]) => text)).toEqual(["tell", "ask"]);
      expect([client.errors, server.errors]).toEqual([[], []]);
    },
  );
});

test("a dead connection is found though every call times out before a ping is due", async () => {
  const { stub, network } = await relayedLab({ echo }, { client: { keepAliveMs: 100 } });
  network.holdRequests();
  await eventually(async () => {
    await sleep(60);
    expect(await withOptions(stub, { timeoutMs: 20 }).echo("back")).toBe("back");
  });
});

test("a connection retains nothing of 50,000 finished calls", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const { stub } = await lab({ echo });
  const view = withOptions(stub, { signal: new AbortController().signal });
  const text = "x".repeat(4096);
  async function heapAfter(calls) {
    for (let count = 0; count < calls; count += 20) {
      await Promise.all(Array.from({ length: 20 }, () => view.echo(text)));
    }
    collectGarbage();
    return process.memoryUsage().heapUsed;
  }
  const early = await heapAfter(5000);
  expect((await heapAfter(45_000)) - early).toBeLessThan(2 * 2 ** 20);
});

describe("a server that closes under traffic", () => {
  async function traffic(stub, during) {
    const fates = new Map<string, string>();
    let isOver = false;
    const work = async (worker) => {
      for (let count = 0; !isOver; count++) {
        const key = `${worker}.${count}`;
        fates.set(
          key,
          await stub.echo(key).then(
            () => "answered",
            ({ outcome }) => outcome,
          ),
        );
      }
    };
    const workers = Array.from({ length: 50 }, (_, worker) => work(worker));
    await eventually(() => expect(fates.size).toBeGreaterThan(200));
    await during();
    isOver = true;
    await Promise.all(workers);
    return (wanted) => [...fates.keys()].filter((key) => fates.get(key) === wanted).sort();
  }

  test("leaves no outcome unknown", async () => {
    const ran: string[] = [];
    const handlers = { echo: (key) => (ran.push(key), sleep(Math.random() * 3, key)) };
    const { stub, server } = await lab(handlers, { client: { retryForMs: 0 } });
    const keysOf = await traffic(stub, () => server.close({ graceMs: 30_000 }));
    expect(keysOf("unknown")).toEqual([]);
    expect(keysOf("not-executed")).not.toEqual([]);
    expect(keysOf("answered")).toEqual(ran.sort());
  });

  test("hands every call that it did not take to its successor", async () => {
    const ran: string[] = [];
    const handlers = { echo: (key) => (ran.push(key), sleep(Math.random() * 3, key)) };
    const { stub, server, network } = await relayedLab(handlers);
    network.port = (await lab(handlers)).port;
    const keysOf = await traffic(stub, () => server.close({ graceMs: 30_000 }));
    expect([keysOf("unknown"), keysOf("not-executed")]).toEqual([[], []]);
    expect(keysOf("answered")).toEqual(ran.sort());
  });
});

describe("closing the caller's service", () => {
  test("lets its calls finish, and refuses new ones", async () => {
    const held = gate<string>();
    const { stub, client, server } = await lab({ echo: () => held.opened });
    const call = stub.echo("");
    const closed = client.close({ graceMs: Infinity });
    expect(await fate(stub.echo(""))).toBe("UNAVAILABLE not-executed");
    held.open("done");
    expect(await call).toBe("done");
    await closed;
    await eventually(() => expect(server.stats().connections).toBe(0));
  });

  test("cancels those that outlast the grace", async () => {
    const { stub, client, server } = await relayedLab({ echo: never });
    const call = fate(stub.echo(""));
    await client.close({ graceMs: 20 });
    expect(await call).toBe("CANCELLED unknown");
    await eventually(() => expect(server.stats().runningCalls).toBe(0));
  });
});

describe("the process ends by itself", () => {
  const script = fileURLToPath(new URL("exiting-caller.ts", import.meta.url));
  const run = async (...args) =>
    (
      await promisify(execFile)(process.execPath, ["--import", "tsx", script, ...args], {
        timeout: 50_000,
      })
    ).stdout;

  test("after close(), whatever was going on", async () => {
    expect(await run()).toBe("CANCELLED CANCELLED CANCELLED closed\n");
  });

  test("without close(), once its last tell has arrived", async () => {
    const note = vi.fn();
    const { address } = await lab({ note });
    await run(address);
    expect(note).toHaveBeenCalledTimes(1);
  });

  test("without close(), where only a name's second address answers", async () => {
    const note = vi.fn();
    const { port } = await lab({ note }, { server: { idleTimeoutMs: Infinity } });
    await run(`avro://lab.test:${port}`, "127.0.0.2", "::ffff:127.0.0.1");
    expect(note).toHaveBeenCalledTimes(1);
  });
});
