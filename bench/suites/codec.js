import { grid, number, withSpread } from "../lib/markdown.js";
import { startWorker } from "../lib/processes.js";
import { bestOf, byName, finely, interleave, ratio } from "../lib/rounds.js";
import { workloadNames } from "../workloads.js";

const OTHER_FORMATS = ["msgpackr", "protobufjs", "json"];
const CORE_WORKLOADS = ["small", "medium", "large"];

const codecOf = (job) => async () => {
  const worker = startWorker("workers/codec.js");
  await worker.call("load", job);
  return (ms) => worker.call("measure", ms);
};

export default async function codec(run) {
  const names = ["rpcgen", "avsc", ...OTHER_FORMATS].filter(run.hasContestant);
  const timing = finely({ ...run, warmupMs: run.warmupMs / 2, measureMs: run.measureMs / 2 });
  const cases = {};
  const targets = [];
  // A blob would compare a copy with a view: some peers' results share memory with their input.
  for (const workload of workloadNames.filter((name) => name !== "blob" && run.hasWorkload(name))) {
    const entrants = byName(names, (contestant) => codecOf({ contestant, workload }));
    const results = (cases[workload] = await interleave(entrants, timing));
    const compare = (other, name, floor, aim) =>
      targets.push({
        name: `${workload}, encode + decode, over ${name}`,
        value: ratio(results, "rpcgen", other),
        atLeast: workload === "medium" ? floor : 1,
        aim: CORE_WORKLOADS.includes(workload) ? aim : undefined,
      });
    const best = bestOf(results, OTHER_FORMATS);
    compare("avsc", "avsc", 1.8, 2);
    compare(best, `the best other format (${best})`, 1.15, 1.3);
  }
  const tables = [
    grid("Encodes a second", cases, ({ encode }) => withSpread(encode)),
    grid("Decodes a second", cases, ({ decode }) => withSpread(decode)),
  ];
  const details = [grid("Bytes", cases, ({ bytes }) => number(bytes.median))];
  return { title: "Codec", targets, tables, details };
}
