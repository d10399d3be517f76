import assert from "node:assert/strict";
import { once } from "node:events";
import { connect as dial, createServer } from "node:net";
import { collect, until } from "./support.js";

/** Calls through a relay, which cuts the connection in place of the first run's reply. */
async function losingTheReply({ connect, port }, call) {
  let cuts = 0;
  const relay = createServer((client) => {
    const server = dial(port, "127.0.0.1");
    const cut = () => [client, server].forEach((socket) => socket.destroy());
    for (const socket of [client, server]) socket.setNoDelay().on("error", cut).on("close", cut);
    client.pipe(server);
    let seen = "";
    server.on("data", (bytes) => {
      seen += bytes.toString("latin1");
      if (cuts > 0 || !seen.includes("run 1")) return void client.write(bytes);
      cuts++;
      cut();
    });
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  try {
    const stub = connect({ port: relay.address().port });
    await stub.inspect();
    const result = await call(stub).catch(({ code, outcome }) => `${code} ${outcome}`);
    assert.equal(cuts, 1);
    return result;
  } finally {
    relay.close();
  }
}

export const retries = {
  async "an at-most-once call whose reply is lost runs once"(world) {
    const { probe, log, isTcp } = world;
    const result = await losingTheReply(world, (stub) => stub.once(log));
    assert.equal(result, isTcp ? "run 1" : "UNAVAILABLE unknown");
    assert.deepEqual(await probe.notes(log), ["ran"]);
  },

  async "each at-most-once call is a new one"({ probe, log }) {
    assert.deepEqual([await probe.once(log), await probe.once(log)], ["run 1", "run 2"]);
  },

  async "an idempotent call whose reply is lost runs again"(world) {
    assert.equal(await losingTheReply(world, (stub) => stub.again(world.log)), "run 2");
  },

  async "any other call whose reply is lost has an unknown outcome"(world) {
    const { probe, log } = world;
    assert.equal(await losingTheReply(world, (stub) => stub.plain(log)), "UNAVAILABLE unknown");
    assert.deepEqual(await probe.notes(log), ["ran"]);
  },
};

const TOKEN = 2n ** 40n;

export const fencing = {
  async "the right fencing token is let through"({ connect, log }) {
    const leader = connect({ id: "leader", fencingToken: TOKEN });
    leader.note(log, "told");
    assert.equal(await leader.once(log), "run 2");
    assert.deepEqual(await collect(leader.shout(["a"])), ["A"]);
  },

  async "a wrong, missing or needless token reaches no handler"({ connect, probe, lost, log }) {
    const refusal = { code: "FAILED_PRECONDITION", outcome: "not-executed" };
    const ways = [{ id: "leader", fencingToken: 1n }, { id: "leader" }, { fencingToken: TOKEN }];
    for (const stub of ways.map((options) => connect(options))) {
      await assert.rejects(stub.plain(log), refusal);
      await assert.rejects(collect(stub.download(1, 1)), refusal);
      stub.note(log, "told");
      await until(() => lost.length > 0);
      assert.equal(lost.pop().code, refusal.code);
    }
    assert.deepEqual(await probe.notes(log), []);
  },
};
