import { setTimeout as sleep } from "node:timers/promises";
import { RpcEndpoint, withOptions } from "rpcgen";
import { expect, test, vi } from "vitest";
import { BankProtocol } from "../../generated/bank.js";
import { LabProtocol } from "../../generated/testing/lab.js";
import { gate, service } from "../support/services.js";

/** An endpoint whose hooks and handlers are `members`. */
function endpoint(members = {}, options = {}) {
  const log: string[] = [];
  const defaults = { log, echo: (text) => text, note: (text) => void log.push(text) };
  return Object.assign(new RpcEndpoint(LabProtocol, options), defaults, members);
}

async function started(members = {}, options = {}) {
  const server = service();
  const lab = endpoint(members, options);
  await server.start(lab as never);
  const { address } = await server.listen();
  const connect = () => service({ retryForMs: 0 }).connect(LabProtocol, lab.getAddress());
  return { server, lab, address, connect };
}

const refusal = (code, message) => ({
  code,
  outcome: "not-executed",
  message: expect.stringContaining(message),
});

test("endpoints share a port, each under its own address", async () => {
  const { server, address, lab } = await started({ echo: () => "first" });
  const other = endpoint({ echo: () => "second" }, { id: "a b/c" });
  await server.start(other as never);
  expect([lab.getAddress(), other.getAddress()]).toEqual([
    `${address}/Lab`,
    `${address}/a%20b%2Fc`,
  ]);
  expect(other.getHostname()).toBe("127.0.0.1");
  const client = service();
  expect(await client.connect(LabProtocol, lab.getAddress()).echo("")).toBe("first");
  expect(await client.connect(LabProtocol, other.getAddress()).echo("")).toBe("second");
  await expect(server.start(endpoint() as never)).rejects.toThrow('the id "Lab" is taken');
  await expect(server.start(lab as never)).rejects.toThrow("started already");
});

test("a caller who names no endpoint gets no other protocol's while its own is stopped", async () => {
  const { server, address, lab } = await started({}, { id: "mine" });
  server.serve(BankProtocol, {} as never);
  const stub = service({ retryForMs: 0 }).connect(LabProtocol, address);
  await server.stop(lab);
  await expect(stub.echo("a")).rejects.toMatchObject(refusal("UNAVAILABLE", '"mine" has stopped'));
  await server.start(lab as never);
  expect(await stub.echo("a")).toBe("a");
});

test("a caller who got the only endpoint moves to its own, once that is served", async () => {
  const server = service();
  server.serve(BankProtocol, {} as never);
  const stub = service().connect(LabProtocol, (await server.listen()).address);
  await expect(stub.echo("a")).rejects.toMatchObject({ code: "UNIMPLEMENTED" });
  await server.start(endpoint() as never);
  await expect.poll(() => stub.echo("a").catch(String), { timeout: 10_000 }).toBe("a");
});

test("what would be ignored, and a timeout or fencing with it, is refused", async () => {
  const { server, address, lab } = await started();
  const mistakes = {
    'RpcEndpoint has no option "fencingToken"': () => endpoint({}, { fencingToken: 1n }),
    'serve has no option "serial"': () =>
      server.serve(LabProtocol, {} as never, { serial: true } as never),
    "an RpcEndpoint needs start()": () => server.serve(LabProtocol, endpoint() as never),
    'connect has no option "timeoutMs"': () =>
      server.connect(LabProtocol, address, { timeoutMs: 1 } as never),
    'a call has no option "timeout"': () =>
      withOptions(server.connect(LabProtocol, address), { timeout: 1 } as never),
    "closing takes an object": () => server.stop(lab, 100 as never),
  };
  for (const [message, make] of Object.entries(mistakes)) {
    await expect(async () => make()).rejects.toThrow(message);
  }
});

test("an address has the host that is advertised", async () => {
  const server = service();
  const served = server.serve(LabProtocol, {} as never);
  const { port } = await server.listen({ advertise: "lab.example" });
  expect(served.getAddress()).toBe(`avro://lab.example:${port}/Lab`);
  expect(served.getHostname()).toBe("lab.example");
});

test("calls before the start, during it and after the stop are refused", async () => {
  const [server, starting] = [service(), gate()];
  const lab = endpoint({ onStart: () => starting.opened });
  const { self } = lab;
  await expect(self.echo("")).rejects.toMatchObject(refusal("UNAVAILABLE", "not been started"));
  expect(() => lab.runAsync(() => {})).toThrow("not been started");

  await server.listen();
  const start = server.start(lab as never);
  const stub = service({ retryForMs: 0 }).connect(LabProtocol, lab.getAddress());
  await expect(stub.echo("")).rejects.toMatchObject(refusal("UNAVAILABLE", '"Lab" is starting'));
  expect(await self.echo("own")).toBe("own");
  starting.open();
  await start;
  expect(await stub.echo("up")).toBe("up");

  await server.stop(lab);
  for (const caller of [stub, self]) {
    await expect(caller.echo("")).rejects.toMatchObject({
      code: "UNAVAILABLE",
      outcome: "not-executed",
    });
  }
  await expect(stub.echo("")).rejects.toMatchObject(refusal("UNAVAILABLE", '"Lab" has stopped'));
  await server.start(lab as never);
  expect([await stub.echo("again"), await self.echo("again")]).toEqual(["again", "again"]);
});

test("a failed hook fails start or stop, and frees the id", async () => {
  const server = service();
  const [onStop, tick] = [vi.fn(), vi.fn()];
  const bad = endpoint({
    onStop,
    onStart() {
      bad.scheduleRunAsync(tick, 1);
      throw new Error("no disk");
    },
  });
  await expect(server.start(bad as never)).rejects.toThrow("no disk");
  const worse = endpoint({ onStop: () => Promise.reject(new Error("stuck")) });
  await server.start(worse as never);
  await expect(server.stop(worse)).rejects.toThrow("stuck");
  await server.start(endpoint() as never);
  await sleep(20);
  expect([onStop.mock.calls, tick.mock.calls]).toEqual([[], []]);
});

test("an endpoint may ask to be stopped in the first line of onStart", async () => {
  const [server, onStop, stopped] = [service(), vi.fn(), gate<unknown>()];
  const lab = endpoint({ onStart: () => stopped.open(server.stop(lab)), onStop });
  await Promise.all([server.start(lab as never), stopped.opened]);
  expect(onStop).toHaveBeenCalledOnce();
  await server.start(endpoint() as never);
});

test("a listener of closingSignal that closes again does not change the grace period", async () => {
  const entered = gate();
  const { server, connect } = await started({ echo: (text) => (entered.open(), sleep(50, text)) });
  const reply = connect().echo("late");
  await entered.opened;
  server.closingSignal.addEventListener("abort", () => void server.close({ graceMs: 0 }));
  expect(await Promise.all([reply, server.close()])).toEqual(["late", undefined]);
});

test("a start that fails late does not make the service forget the endpoint's next run", async () => {
  const [server, onStop] = [service(), vi.fn()];
  const onStart = vi.fn().mockImplementationOnce(async () => {
    await lab.self.echo("own"); // so its start rejects only once that connection has closed
    throw new Error("no disk");
  });
  const lab = endpoint({ onStart, onStop });
  const failed = expect(server.start(lab as never)).rejects.toThrow("no disk");
  await server.stop(lab, { graceMs: 0 });
  await server.start(lab as never);
  await failed;
  await server.stop(lab);
  expect(onStop).toHaveBeenCalledOnce();
});

test("stop drains calls before onStop, and aborts those that outlast the grace", async () => {
  const [running, finish] = [gate(), gate<string>()];
  const { server, lab, connect } = await started({
    echo: () => (running.open(), finish.opened),
    onStop: () => void lab.log.push("onStop"),
  });
  const answer = connect().echo("");
  await running.opened;
  const stop = server.stop(lab);
  await sleep(30);
  expect(lab.log).toEqual([]);
  finish.open("done");
  await stop;
  expect([await answer, lab.log]).toEqual(["done", ["onStop"]]);

  const signal = gate<AbortSignal>();
  const stuck = endpoint({ echo: (_, context) => (signal.open(context.signal), gate().opened) });
  await server.start(stuck as never);
  const lost = connect()
    .echo("")
    .catch((error) => error);
  await signal.opened;
  await server.stop(stuck, { graceMs: 0 });
  expect((await signal.opened).aborted).toBe(true);
  expect(await lost).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
});

test("close stops endpoints, the last first, and they may call earlier ones", async () => {
  const server = service();
  const first = endpoint({ onStop: () => void first.log.push("stop") }, { id: "first" });
  const onStop = () => server.connect(LabProtocol, first.getAddress()).note("bye");
  await server.start(first as never);
  await server.start(endpoint({ onStop }, { id: "second" }) as never);
  await server.close();
  expect(first.log).toEqual(["bye", "stop"]);
  await expect(server.start(first as never)).rejects.toThrow("the service is closed");
});

test("tasks and calls to self start in order, never within their caller", async () => {
  const { server, lab } = await started();
  lab.self.note("1");
  lab.runAsync(() => lab.log.push("2"));
  lab.self.note("3");
  lab.runAsync(() => Promise.reject(new Error("task failed")));
  expect(lab.log).toEqual([]);
  expect(await lab.callAsync(() => lab.log)).toBe(lab.log);
  expect(lab.log).toEqual(["1", "2", "3"]);
  const thrown = new RangeError("mine");
  await expect(lab.callAsync(() => Promise.reject(thrown))).rejects.toBe(thrown);
  expect(server.errors.map(({ message }) => message)).toEqual(["task failed"]);
  const late = lab.callAsync(() => gate().opened, { timeoutMs: 10 });
  await expect(late).rejects.toMatchObject({
    code: "DEADLINE_EXCEEDED",
    message: "callAsync() ran out of time",
  });
});

test("timers end with their endpoint, or when cancelled", async () => {
  const { server, lab } = await started();
  const due = gate();
  lab.scheduleRunAsync(() => lab.log.push("cancelled"), 1).cancel();
  lab.scheduleRunAsync(() => lab.log.push("far"), 2 ** 40);
  lab.scheduleRunAsync(due.open, 5);
  await due.opened;
  lab.scheduleRunAsync(() => lab.log.push("after stop"), 10);
  await server.stop(lab);
  await sleep(30);
  expect([lab.log, server.errors]).toEqual([[], []]);
});

test("the service runs plain tasks, until it is closed", async () => {
  const server = service();
  const [due, never] = [gate(), vi.fn()];
  expect(await server.execute(() => 7)).toBe(7);
  server.scheduleRunnable(() => Promise.reject(new Error("task failed")), 0);
  server.scheduleRunnable(due.open, 5);
  await due.opened;
  server.scheduleRunnable(never, 10);
  await server.close();
  await sleep(30);
  expect([never.mock.calls, server.errors.map(({ message }) => message)]).toEqual([
    [],
    ["task failed"],
  ]);
});

test.each([
  [false, ["a>", "b>", "task", "<a", "<b"]],
  [true, ["a>", "<a", "b>", "<b", "task"]],
])("with serial: %s, handlers overlap after an await or do not", async (serial, order) => {
  const release = gate();
  const echo = async (text) => {
    lab.log.push(`${text}>`);
    await release.opened;
    lab.log.push(`<${text}`);
    return text;
  };
  const { server, lab, connect } = await started({ echo }, { serial });
  const work: Promise<unknown>[] = [];
  const arrived = () => server.stats().queueLength + lab.log.length;
  const task = () => lab.callAsync(() => lab.log.push("task"));
  for (const call of [() => connect().echo("a"), () => connect().echo("b"), task]) {
    work.push(call());
    await vi.waitUntil(() => arrived() === work.length, 10_000);
  }
  release.open();
  await Promise.all(work);
  expect(lab.log).toEqual(order);
});

test("a serial endpoint that would wait for itself fails at once, but may tell itself", async () => {
  const echo = async (text) => {
    await sleep(1);
    if (text === "plain") return text;
    lab.self.note("told");
    const waits = [
      lab.self.echo("plain"),
      withOptions(lab.self, {}).echo("plain"),
      lab.callAsync(() => 1),
    ];
    return String(await Promise.all(waits.map((wait) => wait.catch(({ code }) => code))));
  };
  const { lab, connect } = await started({ echo }, { serial: true });
  expect(await connect().echo("self")).toBe(String(Array(3).fill("FAILED_PRECONDITION")));
  expect(await Promise.all([lab.self.echo("plain"), lab.self.echo("plain")])).toEqual([
    "plain",
    "plain",
  ]);
  expect(lab.log).toEqual(["told"]);
});

test("a serial endpoint stays held by a handler whose caller has given up", async () => {
  const [running, release] = [gate(), gate()];
  const echo = async (text) => (running.open(), await release.opened, lab.log.push(text), text);
  const { lab } = await started({ echo }, { serial: true });
  const caller = new AbortController();
  const first = withOptions(lab.self, { signal: caller.signal }).echo("first");
  await running.opened;
  caller.abort();
  await expect(first).rejects.toMatchObject({ code: "CANCELLED" });
  lab.self.note("second");
  await sleep(30);
  release.open();
  await lab.callAsync(() => {});
  expect(lab.log).toEqual(["first", "second"]);
});
