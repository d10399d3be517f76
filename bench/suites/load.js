/** A handler that takes 1 ms of processor time, and more calls than it can take. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { MIB, startLoadPair } from "../lib/load-pair.js";
import { grid, number, table } from "../lib/markdown.js";
import { startWorker, stopWorkers } from "../lib/processes.js";
import { interleave, ratio } from "../lib/rounds.js";

const FLOOD_CALLS = 200;

const besideFlood = (options) => async () => {
  const { client: flooder, port } = await startLoadPair(options);
  const light = startWorker("workers/load.js");
  await light.call("connect", port);
  await flooder.call("spread", port, FLOOD_CALLS);
  return async (ms) => {
    // The flood starts first and ends last. Its last calls add FLOOD_CALLS ms to its time.
    const flood = flooder.call("workSpread", ms + FLOOD_CALLS);
    await sleep(50);
    const { p50, p99 } = await light.call("work", 1, ms);
    return { p50: p50 / 1000, p99: p99 / 1000, flood: (await flood).rate };
  };
};

async function fairness(run) {
  const entrants = { plain: besideFlood({}), fair: besideFlood({ fairQueue: true }) };
  const results = await interleave(entrants, { ...run, measureMs: 3 * run.measureMs });
  const name = `A light caller's p99 beside one with ${FLOOD_CALLS} connections, plain over fair queue`;
  const format = ({ p50, p99 }) => `${number(p50.median)} / ${number(p99.median)}`;
  return {
    targets: [{ name, value: ratio(results, "plain", "fair", "p99"), atLeast: 10 }],
    table: grid("p50 / p99, ms", { "light caller": results }, format),
  };
}

/** The default queue takes about 5 s to fill, so the last third is the steady state. */
async function overload({ quick }) {
  const ms = quick ? 900 : 15_000;
  const { server, client } = await startLoadPair();
  await client.call("work", 16, ms / 30);
  const { rate: peak } = await client.call("work", 16, ms / 15);
  const offering = client.call("offer", { perSecond: 5 * peak, ms, parts: 3 });
  await sleep(0.6 * ms);
  const before = await server.call("memory");
  const [, middle, last] = await offering;
  const after = await server.call("memory");
  await stopWorkers();
  assert.equal(last.failed, 0, "a call was neither completed nor refused");

  const rateOf = (key) => (1000 * (last[key] - middle[key])) / (last.elapsed - middle.elapsed);
  const rates = [peak, ...["offered", "completed", "refused"].map(rateOf)].map(number);
  const growth = (after.heap - before.heap) / MIB;
  return {
    targets: [
      {
        name: "Completed at 5× overload, of the peak",
        value: rateOf("completed") / peak,
        atLeast: 0.8,
      },
      { name: "The server's heap growth meanwhile", value: growth, unit: " MiB", atMost: 2 },
    ],
    table: table(
      ["Calls a second", "peak", "offered", "completed", "refused"],
      [["5× overload", ...rates]],
    ),
  };
}

export default async function load(run) {
  const parts = [await fairness(run), await overload(run)];
  const targets = parts.flatMap((part) => part.targets);
  return { title: "Overload and fairness", targets, tables: parts.map((part) => part.table) };
}
