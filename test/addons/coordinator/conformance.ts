/** What every coordinator must do. */
import { randomUUID } from "node:crypto";
import { FencedRpcEndpoint } from "rpcgen";
import { describe, expect, onTestFinished, test } from "vitest";
import { LabProtocol } from "../../../generated/testing/lab.js";
import { replica, spread } from "../../support/replicas.js";
import { gate, service } from "../../support/services.js";

/** Only the coordinator's own announcements can move such a stub. */
export function follow(coordinator, name: string, options = {}) {
  const client = service({ retryForMs: 20_000, ...options });
  return client.connect(LabProtocol, coordinator.resolver(name), { resolveEveryMs: Infinity });
}

/** Joins an election. `log` gets each start and stop, and `terms` each endpoint. */
export async function contend(
  coordinator,
  name: string,
  who: string,
  { log = [], members = {}, options = {} } = {},
) {
  const server = service(options);
  await server.listen();
  const terms = [];
  const election = await coordinator.elect(name, server, (fencingToken) => {
    const endpoint = Object.assign(new FencedRpcEndpoint(LabProtocol, { fencingToken }), {
      onStart: () => void log.push(`start ${who}`),
      onStop: () => void log.push(`stop ${who}`),
      echo: () => who,
      read: () => who,
      ...members,
    });
    terms.push(endpoint);
    return endpoint;
  });
  return { server, election, terms };
}

/** @param open Gives a coordinator that knows no name that the tests use. */
export function conformance(open: (options: object) => unknown) {
  async function setUp() {
    const errors: Error[] = [];
    const coordinator = await open({ onError: (error) => errors.push(error) });
    onTestFinished(() => coordinator.close({ graceMs: 0 }));
    return { coordinator, errors, name: randomUUID() };
  }

  describe("discovery", () => {
    test("a stub follows servers as they register and leave", async () => {
      const { coordinator, name } = await setUp();
      const [a, b] = await Promise.all([replica("a"), replica("b")]);
      const stub = follow(coordinator, name);
      const early = stub.echo("");
      const first = await coordinator.register(name, a.address);
      expect(await early).toBe("a");
      await coordinator.register(name, b.address);
      await expect.poll(() => spread(stub)).toEqual({ a: 6, b: 6 });
      await first.close();
      await first.close();
      await expect.poll(() => spread(stub)).toEqual({ b: 12 });
    });

    test("an endpoint registers under its own address", async () => {
      const { coordinator, name } = await setUp();
      const { server } = await replica("default");
      await coordinator.register(
        name,
        server.serve(LabProtocol, { echo: () => "second" }, { id: "second" }),
      );
      expect(await follow(coordinator, name).echo("")).toBe("second");
    });

    test("names are kept apart, whatever their text", async () => {
      const { coordinator, name } = await setUp();
      const names = [name, `${name}/servers`, `${name}/..`, `${name} é😀\0`, `${name}%2Fservers`];
      const addresses = names.map((_, index) => `avro://127.0.0.1:${index + 1}`);
      await Promise.all(names.map((text, index) => coordinator.register(text, addresses[index])));
      const found = await Promise.all(names.map((text) => coordinator.resolver(text)(() => {})));
      expect(found).toEqual(addresses.map((address) => [{ address }]));
      expect(coordinator.resolver(name)).toBe(coordinator.resolver(name));
    });

    test("a name with no server is named in the call's error", async () => {
      const { coordinator, name } = await setUp();
      await expect(follow(coordinator, name, { retryForMs: 0 }).echo("")).rejects.toMatchObject({
        code: "UNAVAILABLE",
        outcome: "not-executed",
        message: `the resolver "${name}" knows no server`,
      });
    });

    test("bad arguments are refused", async () => {
      const { coordinator, name } = await setUp();
      for (const bad of ["", "..", undefined])
        expect(() => coordinator.resolver(bad)).toThrow("cannot be the name");
      await expect(coordinator.register(name, "host:1")).rejects.toThrow("is not an address");
      await expect(coordinator.elect(name, service())).rejects.toThrow("elect takes");
      await expect(open({ onErorr() {} })).rejects.toThrow('no option "onErorr"');
    });
  });

  describe("election", () => {
    test("one leads at a time, in the order they joined, with growing tokens", async () => {
      const { coordinator, name, errors } = await setUp();
      const log = [];
      const all = [];
      for (const who of "abc") all.push(await contend(coordinator, name, who, { log }));
      const stub = follow(coordinator, name);
      for (const [index, who] of [..."abc"].entries()) {
        expect(await stub.echo("")).toBe(who);
        expect(all.map(({ election }) => election.isLeader)).toEqual(
          all.map((_, i) => i === index),
        );
        expect(stub.getAddress()).toBe(all[index].terms[0].getAddress());
        await all[index].election.close();
      }
      expect(log).toEqual(["start a", "stop a", "start b", "stop b", "start c", "stop c"]);
      all.push(await contend(coordinator, name, "d"));
      const tokens = all.map(({ terms }) => terms[0].fencingToken);
      for (let i = 1; i < tokens.length; i++) expect(tokens[i]).toBeGreaterThan(tokens[i - 1]);
      expect(errors).toEqual([]);
    });

    test("of those that join at once, one wins", async () => {
      const { coordinator, name } = await setUp();
      const log = [];
      await Promise.all([..."abcdef"].map((who) => contend(coordinator, name, who, { log })));
      expect(log).toEqual([`start ${await follow(coordinator, name).echo("")}`]);
    });

    test("a leader that resigns drains first, and no call fails", async () => {
      const { coordinator, name } = await setUp();
      const [log, started, finish] = [[], gate(), gate<string>()];
      const write = () => (started.open(), finish.opened);
      const a = await contend(coordinator, name, "a", { log, members: { write } });
      await contend(coordinator, name, "b", { log });
      const stub = follow(coordinator, name);
      const slow = stub.write("");
      await started.opened;
      const callers = Array.from({ length: 4 }, () => spread(stub, 50));
      const resigned = a.election.close({ graceMs: 20_000 });
      await expect.poll(() => a.server.stats().refusedConnections).toBeGreaterThan(0);
      expect(log).toEqual(["start a"]);
      finish.open("done");
      expect(await slow).toBe("done");
      await Promise.all([resigned, ...callers]);
      expect(await stub.echo("")).toBe("b");
    });

    test("stopping the endpoint steps down; a later term has a new endpoint and token", async () => {
      const { coordinator, name } = await setUp();
      const { server, terms } = await contend(coordinator, name, "a");
      const stub = follow(coordinator, name);
      await stub.echo("");
      await server.stop(terms[0]);
      expect(await stub.echo("")).toBe("a");
      expect(terms[1].fencingToken).toBeGreaterThan(terms[0].fencingToken);
      const { fencingToken } = terms[0];
      const stale = service().connect(LabProtocol, terms[1].getAddress(), { fencingToken });
      await expect(stale.echo("")).rejects.toMatchObject({ code: "FAILED_PRECONDITION" });
    });

    test("a contender whose service has closed leaves, as leader or as standby", async () => {
      const { coordinator, name, errors } = await setUp();
      const a = await contend(coordinator, name, "a");
      const b = await contend(coordinator, name, "b");
      await contend(coordinator, name, "c");
      await b.server.close();
      await a.server.close();
      expect(await follow(coordinator, name).echo("")).toBe("c");
      expect([a.terms.length, b.terms.length, errors]).toEqual([1, 0, []]);
      await expect(coordinator.elect(name, a.server, () => {})).rejects.toThrow("closed");
    });

    test("a first start that fails rejects, and leaves the way free", async () => {
      const { coordinator, name } = await setUp();
      const members = { onStart: () => Promise.reject(new Error("disk full")) };
      await expect(contend(coordinator, name, "a", { members })).rejects.toThrow("disk full");
      const ownToken = () => new FencedRpcEndpoint(LabProtocol, { fencingToken: -1n });
      await expect(coordinator.elect(name, service(), ownToken)).rejects.toThrow("the given token");
      expect((await contend(coordinator, name, "b")).election.isLeader).toBe(true);
    });

    test("a later start that fails is reported, and the contender goes to the back", async () => {
      const { coordinator, name, errors } = await setUp();
      let failures = 1;
      const onStart = () => failures-- > 0 && Promise.reject(new Error("disk full"));
      const a = await contend(coordinator, name, "a");
      await contend(coordinator, name, "b", { members: { onStart } });
      const c = await contend(coordinator, name, "c");
      const stub = follow(coordinator, name);
      await a.election.close();
      expect(await stub.echo("")).toBe("c");
      await c.election.close();
      expect(await stub.echo("")).toBe("b");
      expect(errors.map(({ message }) => message)).toEqual(["disk full"]);
    });

    test("a failed onStop fails close, and the next one leads all the same", async () => {
      const { coordinator, name, errors } = await setUp();
      const members = { onStop: () => Promise.reject(new Error("stuck")) };
      const a = await contend(coordinator, name, "a", { members });
      await contend(coordinator, name, "b");
      await expect(a.election.close()).rejects.toThrow("stuck");
      expect(await follow(coordinator, name).echo("")).toBe("b");
      expect(errors).toEqual([]);
    });

    test("closing the coordinator stops the leader, and starts no standby", async () => {
      const { coordinator, name } = await setUp();
      const log = [];
      const a = await contend(coordinator, name, "a", { log });
      await contend(coordinator, name, "b", { log });
      await coordinator.close();
      expect([log, a.election.isLeader]).toEqual([["start a", "stop a"], false]);
      await expect(contend(coordinator, name, "c")).rejects.toThrow("the coordinator is closed");
    });
  });
}
