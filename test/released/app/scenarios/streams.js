import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { PassThrough } from "node:stream";
import { collect, noted, times } from "./support.js";

const KIB = 1024;
const chunks = (count, size) => times(count, (index) => new Uint8Array(size).fill(index));
const sha256 = (parts) => createHash("sha256").update(Buffer.concat(parts)).digest("hex");

async function transfer(probe, count, size) {
  const sent = chunks(count, size);
  const [received, hash] = await Promise.all([
    collect(probe.download(count, size)),
    probe.upload(sent),
  ]);
  const expected = sha256(sent);
  assert.deepEqual([received.length, sha256(received), hash], [count, expected, expected]);
}

export const streams = {
  async "short and empty streams, each way and both"({ probe, zoo }) {
    await transfer(probe, 3, 10);
    await transfer(probe, 0, 0);
    assert.deepEqual(await collect(probe.shout(["a", "é"])), ["A", "É"]);
    assert.deepEqual(await collect(zoo.double_all([1, -2])), [2, -4]);
  },

  // A stream's first credit is 512 KiB, and an item costs its length and 128 more.
  async "long streams, of small items and of items above a whole credit"({ probe }) {
    await transfer(probe, 20_000, 1);
    await transfer(probe, 100, 32 * KIB);
    await transfer(probe, 3, 600 * KIB);
  },

  async "hundreds of streams at once on one stub"({ probe, isTcp }) {
    await Promise.all(times(isTcp ? 300 : 70, () => transfer(probe, 8, isTcp ? 16 * KIB : 16)));
  },

  async "a stream ends with its handler's error"({ probe, Refused, isTcp }) {
    const items = [];
    await assert.rejects(async () => {
      for await (const item of probe.breakOff()) items.push(item);
    }, Refused);
    // Over HTTP the items come first only where both sides can stream.
    if (isTcp || items.length > 0) assert.deepEqual(items, [1, 2]);
  },
};

/** These need frames both ways while a call is open. */
export const conversations = {
  async "hundreds of conversations stay open, and go turn by turn"({ probe }) {
    const talks = times(300, () => {
      const lines = new PassThrough({ objectMode: true });
      return { lines, replies: probe.shout(lines)[Symbol.asyncIterator]() };
    });
    for (const word of ["one", "two", "three"]) {
      const turn = async ({ lines, replies }, index) => {
        lines.write(`${word} ${index}`);
        assert.equal((await replies.next()).value, `${word.toUpperCase()} ${index}`);
      };
      await Promise.all(talks.map(turn));
    }
    for (const { lines } of talks) lines.end();
    for (const { replies } of talks) assert.equal((await replies.next()).done, true);
  },

  async "streams that are not read hold up no others"({ probe }) {
    const stalled = times(20, () => probe.download(20, 64 * KIB)[Symbol.asyncIterator]());
    await Promise.all(stalled.map((stream) => stream.next()));
    await transfer(probe, 20, 64 * KIB);
    const rests = stalled.map((stream) => collect({ [Symbol.asyncIterator]: () => stream }));
    for (const rest of await Promise.all(rests)) assert.equal(rest.length, 19);
  },

  async "leaving a stream ends its source"({ probe, log }) {
    for await (const index of probe.endless(log)) if (index === 5000) break;
    await noted(probe, log, "ended");
  },
};
