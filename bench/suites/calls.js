import { grid, number, withSpread } from "../lib/markdown.js";
import { bestOf, byName, callsOf, finely, interleave, patiently, ratio } from "../lib/rounds.js";

const PEERS = ["avsc", "birpc", "capnweb", "connect", "grpc-js", "trpc"];

/** Workload, calls in flight, and the floor and the aim over the best peer. */
const CASES = [
  ["small", 128, 8, 12],
  ["medium", 128, 4.3, 5],
  ["large", 128, 1.7, 2.5],
  ["small", 1, 1],
  ["blob", 1, 3],
  ...["text", "unicode", "numbers", "longs", "unions", "flume"].map((name) => [name, 128, 1]),
];

/** One call at a time, and the slower peers, take seconds to make the calls that V8 wants to see. */
const LONG_WARMUP = { workloads: ["small", "medium", "large"], times: 3 };

const ROUNDS = { small: finely, medium: finely, large: patiently };

export default async function calls(run) {
  const cases = {};
  const targets = [];
  for (const [workload, inflight, atLeast, aim] of CASES) {
    if (!run.hasWorkload(workload)) continue;
    const label = `${workload} ×${inflight}`;
    const names = ["rpcgen", ...PEERS, ...(inflight === 1 ? ["socket"] : [])];
    const entrants = byName(names.filter(run.hasContestant), (contestant) =>
      callsOf({ contestant, workload, inflight }),
    );
    const times = LONG_WARMUP.workloads.includes(workload) ? LONG_WARMUP.times : 1;
    const rounds = ROUNDS[workload]?.(run) ?? run;
    const timing = { ...rounds, warmupMs: run.warmupMs * times };
    const results = (cases[label] = await interleave(entrants, timing));
    const compare = (other, name, atLeast, aim) =>
      targets.push({
        name: `${label}, ${name}`,
        value: ratio(results, "rpcgen", other),
        atLeast,
        aim,
      });
    const best = bestOf(results, PEERS);
    compare(best, `over the best peer (${best})`, atLeast, aim);
    if (label === "small ×128") compare("grpc-js", "over grpc-js", 100);
    if (label === "small ×1") compare("socket", "of the raw socket", 0.75, 0.9);
  }
  const tables = [grid("Calls a second", cases, ({ rate }) => withSpread(rate))];
  const details = [
    grid("p50 / p99, µs", cases, ({ p50, p99 }) => `${number(p50.median)} / ${number(p99.median)}`),
    grid("Processor time for a call, client + server, µs", cases, ({ clientCpu, serverCpu }) =>
      [clientCpu, serverCpu].map(({ median }) => number(median)).join(" + "),
    ),
  ];
  return { title: "Calls", targets, tables, details };
}
