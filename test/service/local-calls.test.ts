import { AsyncLocalStorage } from "node:async_hooks";
import { withOptions } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { gate, lab, service } from "../support/services.js";

async function local(handlers, options = {}) {
  const rpc = service(options);
  return { rpc, stub: rpc.connect(LabProtocol, rpc.serve(LabProtocol, handlers).getAddress()) };
}

const remote = (handlers, options = {}) => lab(handlers, { server: options, client: options });

describe.each([
  ["local", local],
  ["remote", remote],
])("a %s stub", (_, open) => {
  test("passes copies, taken when the call is made", async () => {
    const kept: Uint8Array[] = [];
    const { stub } = await open({ blob: (data) => (kept.push(data), data) });
    for (const size of [1, 1 << 20]) {
      const sent = new Uint8Array(size);
      const answer = stub.blob(sent);
      sent[0] = 1;
      (await answer)[0] = 2;
    }
    expect(kept.map((data) => data[0])).toEqual([0, 0]);
  });

  test("passes no AsyncLocalStorage on, as that could be another caller's", async () => {
    const users = new AsyncLocalStorage();
    const { stub } = await open({ echo: () => users.getStore() ?? "nobody" });
    const calls = ["ann", "bob"].map((user) => users.run(user, () => stub.echo("")));
    expect(await Promise.all(calls)).toEqual(["nobody", "nobody"]);
    users.disable();
  });

  test("gets declared errors as instances, and no text of others", async () => {
    const echo = (text) => Promise.reject(text ? new Rejected(text) : new Error("secret"));
    const { stub } = await open({ echo });
    await expect(stub.echo("no")).rejects.toEqual(new Rejected("no"));
    await expect(stub.echo("")).rejects.toMatchObject({
      code: "INTERNAL",
      message: "echo failed on the server",
    });
    await expect(stub.echo(1 as never)).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
  });

  test("has deadlines", async () => {
    const aborted = gate();
    const echo = (text, { signal }) =>
      text ||
      new Promise(() => signal.addEventListener("abort", () => aborted.open(signal.reason)));
    const { stub } = await open({ echo });
    await stub.echo("warm");
    const late = { code: "DEADLINE_EXCEEDED" };
    await expect(withOptions(stub, { timeoutMs: 300 }).echo("")).rejects.toMatchObject(late);
    expect(await aborted.opened).toMatchObject(late);
  });

  test("passes interceptors and authenticate, and streams", async () => {
    const seen: string[] = [];
    const tap = (side) => (call, next) => (seen.push(`${side} ${call.method}`), next());
    const interceptors = [{ client: tap("client"), server: tap("server") }];
    const authenticate = () => (seen.push("authenticate"), "me");
    const { stub } = await open({ chat: (lines) => lines }, { interceptors, authenticate });
    for await (const line of stub.chat(["a", "b"] as never)) seen.push(line);
    expect(seen).toEqual(["client chat", "authenticate", "server chat", "a", "b"]);
  });
});

test("a service's own address takes no socket, and another's local address is refused", async () => {
  const { rpc, stub } = await local({ echo: (_, { peer }) => peer.address });
  const { address } = await rpc.listen();
  expect(await rpc.connect(LabProtocol, address).echo("")).toBe("local");
  expect(rpc.stats().connections).toBe(0);
  expect(() => service().connect(LabProtocol, stub.getAddress())).toThrow("must listen()");
});

test("local calls leave timers their turn", async () => {
  const { stub } = await local({ echo: (text) => text });
  await stub.echo("");
  let hasFired = false;
  let count = 0;
  setTimeout(() => (hasFired = true), 1);
  while (!hasFired && ++count < 100_000) await stub.echo("");
  expect(hasFired).toBe(true);
});

test("close delivers local tells first", async () => {
  const notes: string[] = [];
  const { rpc, stub } = await local({ note: (text) => notes.push(text) });
  stub.note("last");
  await rpc.close();
  expect([notes, rpc.errors]).toEqual([["last"], []]);
});
