/** Today's code against a commit's. Each has its own compiler, client and server. */
import { buildCommit, RELEASES, ROOT } from "../../test/released/releases.js";
import { projectWith } from "../lib/installed.js";
import { number, table } from "../lib/markdown.js";
import { byName, callsOf, interleave, ratio } from "../lib/rounds.js";
import { meanRatio } from "../lib/statistics.js";

/** Workload, calls in flight, and a round's ms: short, but many times a call's latency if it can be. */
const CASES = [
  ["small", 128, 25],
  ["small", 1, 25],
  ["medium", 128, 25],
  ["large", 128, 150],
];

/** As in the suite `calls`. On a busy machine, V8 is still compiling after the first second. */
const WARMUP_TIMES = 3;

/**
 * Two processes of the same code differ by what V8 made of it, and no number of rounds evens that
 * out. So each trial has fresh ones, and the sides take turns to start first.
 */
async function runTrials(projects, [workload, inflight, roundMs], run) {
  const rounds = 2 * Math.ceil((0.75 * run.measureMs) / roundMs);
  const timing = { rounds, warmupMs: WARMUP_TIMES * run.warmupMs, measureMs: roundMs };
  const trials = [];
  while (trials.length < 2 * run.rounds) {
    const sides = trials.length % 2 === 0 ? ["today", "base"] : ["base", "today"];
    const entrants = byName(sides, (side) =>
      callsOf({ contestant: "rpcgen-installed", project: projects[side], workload, inflight }),
    );
    trials.push(await interleave(entrants, timing));
  }
  return trials;
}

export default async function baseline(run) {
  const commit = run.against ?? RELEASES.at(-1);
  const base = await projectWith(await buildCommit(commit));
  const projects = { base, today: await projectWith(ROOT) };
  const [targets, rates, ratios] = [[], [], []];
  for (const each of CASES.filter(([workload]) => run.hasWorkload(workload))) {
    const [workload, inflight] = each;
    const label = `${workload} ×${inflight}`;
    const trials = await runTrials(projects, each, run);
    const ratiosOf = (figure) => trials.map((trial) => ratio(trial, "today", "base", figure));
    const { mean, low, high } = meanRatio(ratiosOf("rate"));
    const atLeast = run.atLeast ?? (workload === "small" ? 0.9 : undefined);
    targets.push({ name: `${label}, of the rate of ${commit}`, value: mean, atLeast });
    ratios.push([
      label,
      `${number(low)} to ${number(high)}`,
      ratiosOf("rate").map(number).join(", "),
    ]);
    const rateOf = (side) => meanRatio(trials.map((trial) => trial[side].rate.median)).mean;
    const cpu = ["clientCpu", "serverCpu"].map((figure) => meanRatio(ratiosOf(figure)).mean);
    rates.push([label, ...[rateOf("today"), rateOf("base"), ...cpu].map(number)]);
  }
  const tables = [table([`Rate, over that of ${commit}`, "95% interval", "Each trial"], ratios)];
  const details = [
    table(["Calls a second", "today", commit, "Ratio of processor time: client", "server"], rates),
  ];
  return { title: `Against ${commit}`, targets, tables, details };
}
