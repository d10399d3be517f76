import { withOptions } from "rpcgen";
import { expect, test } from "vitest";
import { bundled } from "../../support/modules.js";
import { threadedLab } from "./threaded-lab.js";

const module = bundled(new URL("context-thread.ts", import.meta.url));

async function contextLab() {
  const { stub, cells } = await threadedLab({ module, callsPerThread: 4 });
  /** Each place where a handler looked, once, with whose store it found there. */
  async function findings() {
    const whose = (user, store) => (store === null ? "none" : store === user ? "own" : "another's");
    const seen = JSON.parse(await stub.read(""));
    return [...new Set(seen.map(([place, user, store]) => `${place}: ${whose(user, store)}`))];
  }
  const as = (user, signal?) => withOptions(stub, { metadata: { user }, signal });
  return { cells, as, findings };
}

async function* endless() {
  for (let count = 0; count < 100; count++) yield "a";
  await new Promise(() => {});
}

test("each call starts clean, whatever the one before has entered", async () => {
  const { as, findings } = await contextLab();
  for (const user of ["ann", "bob", "cy"]) {
    as(user).note("");
    await as(user).echo("");
  }
  expect(await findings()).toEqual(["tell: none", "ask: none"]);
});

test("generators and listeners keep to their own call, also when another reads their cancel", async () => {
  const { as, cells, findings } = await contextLab();
  const controller = new AbortController();
  const streams = [as("ann").download(0), as("bob").chat(endless()), as("cy").download(0)].map(
    (items) => items[Symbol.asyncIterator](),
  );
  for (let step = 0; step < 20; step++) for (const items of streams) await items.next();
  await streams.pop().return();
  await cells.reach("returned", 1);

  const waiting = as("dee", controller.signal).echo("wait");
  const polling = as("eve").echo("poll");
  await cells.reach("held", 2);
  controller.abort();
  await expect(waiting).rejects.toMatchObject({ code: "CANCELLED" });
  for (const items of streams) await items.return();
  await cells.reach("aborted", 4);
  cells.set("release");
  await polling;
  await cells.reach("returned", 3);

  const found = await findings();
  // Node 20 shows a listener what its handler has entered, and later versions do not.
  expect(found.filter((line) => !/^(listener|finally): (own|none)/.test(line))).toEqual([
    "stream: none",
    "step: own",
    "ask: none",
    "after polling: own",
  ]);
});
