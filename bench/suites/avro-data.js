import { rmSync } from "node:fs";
import { grid, withSpread } from "../lib/markdown.js";
import { scratchPath } from "../lib/paths.js";
import { startWorker } from "../lib/processes.js";
import { byName, finely, interleave, ratio } from "../lib/rounds.js";

const WORKER = "workers/avro-data.js";
const KAFKAJS = "@kafkajs/confluent-schema-registry";
const MIB = 2 ** 20;

const entrant = (prepare, job) => async () => {
  const worker = startWorker(WORKER);
  await worker.call(prepare, job);
  return (ms) => worker.call("measure", ms);
};

async function files(run, path) {
  const cases = {};
  const targets = [];
  for (const compression of ["null", "deflate"]) {
    const job = { compression, path, count: run.quick ? 2000 : 20_000 };
    const entrants = byName(["rpcgen", "avsc"].filter(run.hasContestant), (contestant) =>
      entrant("prepareFile", { ...job, contestant }),
    );
    const results = (cases[compression] = await interleave(entrants, run));
    for (const figure of ["write", "read"]) {
      const name = `${figure} a file of medium records, compression ${compression}, over avsc`;
      targets.push({ name, value: ratio(results, "rpcgen", "avsc", figure), atLeast: 1.5 });
    }
  }
  const tables = [
    grid("Records written a second", cases, ({ write }) => withSpread(write)),
    grid("Records read a second", cases, ({ read }) => withSpread(read)),
  ];
  return { targets, tables };
}

/** Each in a process of its own, whose peak includes Node itself. */
async function largeFile({ quick }, path) {
  const bytes = (quick ? 32 : 1024) * MIB;
  const targets = [];
  for (const action of ["write", "read"]) {
    const worker = startWorker(WORKER);
    const peak = await worker.call("peakMemory", { action, path, bytes });
    await worker.stop();
    const name = `${action} a file of ${bytes / MIB} MiB: the process's peak, resident`;
    targets.push({ name, value: peak / MIB, unit: " MiB", atMost: 100 });
  }
  return { targets, tables: [] };
}

async function registry(run) {
  const entrants = byName(["rpcgen", KAFKAJS].filter(run.hasContestant), (contestant) =>
    entrant("prepareRegistry", { contestant }),
  );
  const results = await interleave(entrants, finely(run));
  const name = `decode a medium message with a known id, over ${KAFKAJS}`;
  return {
    targets: [{ name, value: ratio(results, "rpcgen", KAFKAJS, "decode"), atLeast: 2 }],
    tables: [grid("Decodes a second", { medium: results }, ({ decode }) => withSpread(decode))],
  };
}

export default async function avroData(run) {
  const path = scratchPath("records.avro");
  const parts = [];
  try {
    for (const part of [files, largeFile, registry]) parts.push(await part(run, path));
  } finally {
    rmSync(path, { force: true });
  }
  return {
    title: "Avro files and the schema registry",
    targets: parts.flatMap(({ targets }) => targets),
    details: parts.flatMap(({ tables }) => tables),
  };
}
