import { barChart } from "../lib/chart.js";
import { grid, withSpread } from "../lib/markdown.js";
import { byName, callsOf, finely, interleave, ratio } from "../lib/rounds.js";

const JOBS = {
  application: { contestant: "rpcgen-application" },
  bare: { contestant: "rpcgen" },
  "with validate": { contestant: "rpcgen-application", extra: "validate" },
  "with otel": { contestant: "rpcgen-application", extra: "otel" },
  birpc: { contestant: "birpc" },
  "grpc-js": { contestant: "grpc-js-application" },
};

/** What the application's rate is compared with, and the floor and the aim on `small`. */
const COMPARISONS = [
  ["bare", "of bare", 0.45, 0.7],
  ["birpc", "over bare birpc", 3.6, 7],
  ["grpc-js", "over grpc-js with like interceptors", 35, 80],
];

const CHARTED = { small: "26 bytes", medium: "500 bytes" };

export default async function application(run) {
  const [cases, panels, targets] = [{}, {}, []];
  for (const workload of Object.keys(CHARTED).filter(run.hasWorkload)) {
    const isSmall = workload === "small";
    const label = `${workload} ×128`;
    const names = Object.keys(JOBS).filter((name) => isSmall || !JOBS[name].extra);
    const entrants = byName(names.filter(run.hasContestant), (name) =>
      callsOf({ ...JOBS[name], workload, inflight: 128 }),
    );
    const results = await interleave(entrants, { ...finely(run), warmupMs: 3 * run.warmupMs });
    cases[label] = results;
    for (const [other, name, atLeast, aim] of COMPARISONS) {
      const value = ratio(results, "application", other);
      targets.push({ name: `${label}, ${name}`, value, ...(isSmall && { atLeast, aim }) });
    }
    for (const name of ["with validate", "with otel"]) {
      const value = ratio(results, name, "application");
      targets.push({ name: `${label}, ${name}, of the rate without`, value });
    }
    const rate = (name) => results[name]?.rate.median ?? 0;
    panels[`${CHARTED[workload]}: calls a second, 128 in flight`] = {
      "rpcgen, bare": rate("bare"),
      rpcgen: rate("application"),
      "birpc, bare": rate("birpc"),
      "grpc-js": rate("grpc-js"),
    };
  }
  const tables = [grid("Calls a second", cases, ({ rate }) => withSpread(rate))];
  return { title: "In an application", targets, tables, chart: barChart(panels) };
}
