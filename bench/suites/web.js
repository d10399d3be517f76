import { grid, withSpread } from "../lib/markdown.js";
import { byName, callsOf, finely, interleave, patiently, ratio } from "../lib/rounds.js";

const OVER_HTTP = {
  rpcgen: { contestant: "rpcgen-web", scheme: "http" },
  "JSON by hand": { contestant: "http-json" },
  "rpcgen as JSON": { contestant: "rpcgen-web", scheme: "json" },
  connect: { contestant: "connect", httpVersion: "1.1" },
  trpc: { contestant: "trpc-http" },
};
const OVER_WEBSOCKET = {
  rpcgen: { contestant: "rpcgen-web", scheme: "ws" },
  birpc: { contestant: "birpc" },
};

/** The transport, its entrants, the workload, calls in flight, and the floor and aim over the second entrant. */
const CASES = [
  ["HTTP", OVER_HTTP, "small", 1, 0.65, 1.1],
  ["HTTP", OVER_HTTP, "small", 128, 0.55, 1.1],
  ["HTTP", OVER_HTTP, "medium", 128],
  ["WebSocket", OVER_WEBSOCKET, "small", 128, 4.5, 8],
  ["WebSocket", OVER_WEBSOCKET, "medium", 128],
];

/** Node's HTTP takes about 3 s to make the calls that V8 wants to see. */
const WARMUP_TIMES = 4;

export default async function web(run) {
  const [cases, targets] = [{}, []];
  for (const [transport, jobs, workload, inflight, atLeast, aim] of CASES) {
    if (!run.hasWorkload(workload)) continue;
    const label = `${transport}, ${workload} ×${inflight}`;
    const entrants = byName(Object.keys(jobs).filter(run.hasContestant), (name) =>
      callsOf({ ...jobs[name], workload, inflight }),
    );
    const rounds = transport === "HTTP" && inflight > 1 ? patiently(run) : finely(run);
    const timing = { ...rounds, warmupMs: WARMUP_TIMES * run.warmupMs };
    const results = (cases[label] = await interleave(entrants, timing));
    const other = Object.keys(jobs)[1];
    const value = ratio(results, "rpcgen", other);
    targets.push({ name: `${label}, over ${other}`, value, atLeast, aim });
    targets.push({
      name: `${label}, as JSON, over ${other}`,
      value: ratio(results, "rpcgen as JSON", other),
      atLeast: workload === "medium" ? 0.7 : undefined,
    });
  }
  const tables = [grid("Calls a second", cases, ({ rate }) => withSpread(rate))];
  return { title: "HTTP and WebSocket", targets, tables };
}
