import { FencedRpcEndpoint } from "rpcgen";
import { expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { service } from "../support/services.js";

class Leader extends FencedRpcEndpoint<typeof LabProtocol> {
  readonly ran: string[] = [];

  constructor(fencingToken: bigint) {
    super(LabProtocol, { id: "leader", fencingToken });
  }

  echo = (text) => (this.ran.push("echo"), text);
  note = () => this.ran.push("note");
  download = () => (this.ran.push("download"), []);
  upload = () => this.ran.push("upload");
}

const fencedOut = { code: "FAILED_PRECONDITION", outcome: "not-executed" };

test.each([
  ["a wrong token", 2n ** 63n + 1n, "remote"],
  ["no token", undefined, "remote"],
  ["a wrong token", 0n, "local"],
  ["no token", undefined, "local"],
])("%s (%s) reaches no handler from a %s stub", async (_, fencingToken, place) => {
  const [server, leader] = [service(), new Leader(2n ** 63n)];
  await server.start(leader as never);
  await server.listen();
  const client = place === "local" ? server : service();
  const stub = client.connect(LabProtocol, leader.getAddress(), { fencingToken });
  stub.note("");
  await expect(stub.echo("")).rejects.toMatchObject(fencedOut);
  await expect(stub.download(1)[Symbol.asyncIterator]().next()).rejects.toMatchObject(fencedOut);
  await expect(stub.upload((async function* () {})())).rejects.toMatchObject(fencedOut);
  expect([leader.ran, client.errors]).toMatchObject([[], [fencedOut]]);

  const right = client.connect(LabProtocol, leader.getAddress(), { fencingToken: 2n ** 63n });
  expect([await right.echo("in"), await leader.self.echo("self")]).toEqual(["in", "self"]);
});

test("a stub's token is no good for the successor, and an old self does not reach it", async () => {
  const [server, old, successor] = [service(), new Leader(1n), new Leader(2n)];
  await server.start(old as never);
  await server.listen();
  const stub = service().connect(LabProtocol, old.getAddress(), { fencingToken: 1n });
  await stub.echo("");
  await server.stop(old, { graceMs: 0 });
  await server.start(successor as never);
  await expect(stub.echo("")).rejects.toMatchObject(fencedOut);
  await expect(old.self.echo("")).rejects.toMatchObject({ code: "UNAVAILABLE" });
  expect(successor.ran).toEqual([]);
});

test("a call with a token does not run unfenced", async () => {
  const [server, echo] = [service(), vi.fn()];
  const address = server.serve(LabProtocol, { echo } as never).getAddress();
  await expect(
    server.connect(LabProtocol, address, { fencingToken: 1n }).echo(""),
  ).rejects.toMatchObject(fencedOut);
  expect(echo).not.toHaveBeenCalled();
  expect(() => new Leader(1 as never)).toThrow("fencingToken must be a bigint");
});
