/** What a light caller gets from a server with default options, while others flood it. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { number, table } from "../lib/markdown.js";
import { startWorker, stopWorkers } from "../lib/processes.js";

const HANDLERS = { computes: { ms: 0.3 }, waits: { ms: 50, waits: true } };

// 20,000 asks are more than the queue holds, and 2,000 streams' credit is more than the buffers do.
const FLOODS = [
  { name: "nothing", step: "none", connections: 0, inflight: 0 },
  { name: "asks, one caller", step: "ask", connections: 1, inflight: 20_000 },
  { name: "asks, two callers", step: "ask", connections: 2, inflight: 20_000 },
  { name: "tells, one producer", step: "tell", connections: 1, inflight: 1 },
  { name: "tells, two producers", step: "tell", connections: 2, inflight: 1 },
  { name: "downloads", step: "download", connections: 1, inflight: 2000 },
  { name: "uploads", step: "upload", connections: 1, inflight: 2000 },
];

/** A flood outlasts the light caller's last ask, which may take until its deadline. */
const DEADLINE_MS = 30_000;

async function measure(flood, handler, { quick, rounds, warmupMs, measureMs }) {
  const ms = 2.5 * rounds * measureMs;
  const [server, flooder, light] = [0, 1, 2].map(() => startWorker("workers/shares.js"));
  const port = await server.call("serve", handler);
  await Promise.all([
    light.call("connect", port, 1),
    flooder.call("connect", port, flood.connections),
  ]);
  await light.call("askLightly", warmupMs / 4);

  const before = await server.call("readTotals");
  const inflight = quick ? Math.ceil(flood.inflight / 20) : flood.inflight;
  await flooder.call("flood", { ...flood, inflight }, warmupMs + ms + DEADLINE_MS);
  await sleep(warmupMs);
  const { latencies, failures } = await light.call("askLightly", ms);
  const [after, flooded] = await Promise.all(
    [server, flooder].map((each) => each.call("readTotals")),
  );
  await stopWorkers();

  const floodTurns = after.turns - before.turns - latencies.length;
  assert(floodTurns > 0 || flood.connections === 0, `${flood.name}: the flood reached no handler`);
  latencies.sort((a, b) => a - b);
  const quantile = (share) => latencies[Math.ceil(share * latencies.length) - 1] ?? Infinity;
  return {
    answered: latencies.length,
    refused: failures.length,
    codes: [...new Set(failures)],
    times: [0.5, 0.99, 1].map((share) => quantile(share) / handler.ms),
    floodRate: (1000 * floodTurns) / (after.at - before.at),
    floodFailures: flooded.failures,
  };
}

function report(name, { ms }, results) {
  const handler = `a handler that ${name} for ${ms} ms`;
  const rows = results.map((result) => [
    result.flood,
    number(result.answered),
    [number(result.refused), ...result.codes].join(" "),
    ...result.times.map((times) => `${number(times)}×`),
    number(result.floodRate),
    number(result.floodFailures),
  ]);
  const header = [
    "Answered",
    "Refused",
    "p50",
    "p99",
    "Longest",
    "Flood's turns a second",
    "Flood's failures",
  ];
  const refused = results.reduce((sum, result) => sum + result.refused, 0);
  const worst = Math.max(...results.map(({ times: [, p99] }) => p99));
  return {
    targets: [
      {
        name: `The light caller's refused calls, with ${handler}`,
        value: refused,
        unit: "",
        atMost: 0,
      },
      { name: `Its worst p99, over that handler's time`, value: worst, atMost: 50 },
    ],
    table: table([`With ${handler}, beside`, ...header], rows),
  };
}

export default async function shares(run) {
  const floods = FLOODS.filter(({ step }) => run.hasWorkload(step));
  assert(floods.length > 0, "the workloads of shares are none, ask, tell, download and upload");
  const parts = [];
  for (const [name, handler] of Object.entries(HANDLERS)) {
    const results = [];
    for (const flood of floods) {
      results.push({ flood: flood.name, ...(await measure(flood, handler, run)) });
    }
    parts.push(report(name, handler, results));
  }
  const targets = parts.flatMap((part) => part.targets);
  return {
    title: "A light caller beside floods",
    targets,
    details: parts.map((part) => part.table),
  };
}
