import assert from "node:assert/strict";
import { animal, everything, samples } from "../values.js";
import { noted, times } from "./support.js";

export const calls = {
  async "values arrive equal"({ probe, zoo }) {
    const [things, animals] = [samples(everything, 20), samples(animal, 20)];
    assert.deepEqual(await Promise.all(things.map((thing) => probe.echo(thing))), things);
    assert.deepEqual(await Promise.all(animals.map((each) => zoo.echo(each))), animals);
  },

  async "optional and rest parameters"({ probe }) {
    assert.equal(await probe.join("+", 1, 2), "1+2");
    assert.equal(await probe.join(undefined, 1, 2), "1,2");
  },

  async "declared errors arrive as their classes"({ probe, zoo, Refused, Escaped }) {
    const refused = await probe.fail("declared").catch((error) => error);
    assert(refused instanceof Refused, refused);
    assert.deepEqual([refused.message, refused.short], ["no funds", 2n ** 60n]);
    const escaped = await zoo.release("Rex").catch((error) => error);
    assert(escaped instanceof Escaped, escaped);
    assert.deepEqual(escaped.fields, { message: "it is gone", gate: 7, name: "Rex" });
  },

  async "other errors keep their code and outcome"({ probe, RpcError }) {
    await assert.rejects(probe.fail("status"), RpcError);
    const status = { code: "NOT_FOUND", outcome: "executed", message: /no such thing/ };
    await assert.rejects(probe.fail("status"), status);
    const hidden = { code: "INTERNAL", outcome: "executed", message: /^(?!.*secret)/s };
    await assert.rejects(probe.fail("undeclared"), hidden);
  },

  async "metadata, the deadline and the principal reach the handler"({ probe, withOptions }) {
    const metadata = { trace: "7f3a", "ключ 🔑": "é\n€", empty: "" };
    const seen = await withOptions(probe, { metadata }).inspect();
    assert.deepEqual(seen, { metadata, principal: "alice", hasDeadline: true });
    const bare = await withOptions(probe, { timeoutMs: Infinity }).inspect();
    assert.deepEqual(bare, { metadata: {}, principal: "alice", hasDeadline: false });
  },

  async "wrong credentials are refused"({ probe, connect, log, isWeb }) {
    // A browser may have posted the call before, so there a refusal proves no outcome.
    const outcome = isWeb ? /^(not-executed|unknown)$/ : "not-executed";
    const stranger = connect({ credentials: { token: "wrong" } });
    await assert.rejects(stranger.plain(log), { code: "UNAUTHENTICATED", outcome });
    assert.deepEqual(await probe.notes(log), []);
  },

  async "cancelling aborts the handler"({ probe, withOptions, log }) {
    const controller = new AbortController();
    const view = withOptions(probe, { signal: controller.signal, timeoutMs: Infinity });
    const cancelled = assert.rejects(view.hang(log), { code: "CANCELLED", outcome: "unknown" });
    await noted(probe, log, "started");
    controller.abort();
    await cancelled;
    await noted(probe, log, "aborted");
  },

  async "a tell runs before a later ask"({ probe, zoo, log }) {
    probe.note(log, "told");
    assert.deepEqual(await probe.notes(log), ["told"]);
    zoo.feed(log);
    await noted(probe, log, "fed");
  },
};

export const tells = {
  async "a flood of tells arrives whole and in order"({ rpc, probe, lost, log, isTcp }) {
    // Over TCP, more than a connection carries unanswered. Over HTTP, each is a request.
    const lines = times(isTcp ? 40_000 : 100, String);
    for (const line of lines) {
      probe.note(log, line);
      await rpc.flush(probe);
    }
    assert.deepEqual(await probe.notes(log), lines);
    assert.deepEqual(lost, []);
  },

  async "a ping is answered, unless its credentials are wrong"({ rpc, probe, connect }) {
    await rpc.ping(probe);
    await assert.rejects(rpc.ping(connect({ credentials: {} })), { code: "UNAUTHENTICATED" });
  },
};
