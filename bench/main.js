import { writeFileSync } from "node:fs";
import { cpus, platform } from "node:os";
import { parseArgs } from "node:util";
import { figureTable, targetTable } from "./lib/markdown.js";
import { scratchPath } from "./lib/paths.js";
import { prepare } from "./lib/prepare.js";
import { stopWorkers } from "./lib/processes.js";
import { saveToDocs } from "./lib/save.js";
import { watchStolenTime } from "./lib/stolen-time.js";

/**
 * Each is a file of suites/. Its default export takes the `run` below, and returns
 * `{ title, targets, tables, details }`: see `targetTable` and `table` in lib/markdown.js. The
 * details are tables that are printed, but not saved to the manual.
 */
const SUITES = [
  "application",
  "calls",
  "web",
  "baseline",
  "codec",
  "typed-arrays",
  "avro-data",
  "mix",
  "transports",
  "streams",
  "versions",
  "java",
  "scaling",
  "cores",
  "load",
  "shares",
  "memory",
  "startup",
  "compiler",
];

const USAGE = `npm run bench -- [suites…] [options]

Suites: ${SUITES.join(", ")}; by default all.
  --quick              One short round and small counts: shows that all works, and proves nothing
  --save               Put these suites' figures into docs/performance.md
  --rounds N           By default 3
  --warmup MS          By default 700
  --measure MS         For each round; by default 400
  --workloads A,B      Only these workloads
  --contestants A,B    Only these contestants
  --against COMMIT     What baseline compares with; by default the latest release
  --at-least RATIO     Baseline's target for each case; by default 0.9, for small calls`;

function readArguments() {
  const text = { type: "string" };
  const flag = { type: "boolean" };
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      ...{ quick: flag, save: flag, help: flag },
      ...{ rounds: text, warmup: text, measure: text, workloads: text, contestants: text },
      ...{ against: text, "at-least": text },
    },
  });
  const atLeast = values["at-least"] === undefined ? undefined : Number(values["at-least"]);
  if (values.help || Number.isNaN(atLeast) || positionals.some((name) => !SUITES.includes(name))) {
    console.error(USAGE);
    process.exit(values.help ? 0 : 2);
  }
  const { quick = false } = values;
  const among = (list) => (name) => list?.split(",").includes(name) ?? true;
  const run = {
    quick,
    rounds: Number(values.rounds ?? (quick ? 1 : 3)),
    warmupMs: Number(values.warmup ?? (quick ? 100 : 700)),
    measureMs: Number(values.measure ?? (quick ? 100 : 400)),
    against: values.against,
    atLeast,
    hasWorkload: among(values.workloads),
    hasContestant: among(values.contestants),
  };
  return { run, save: values.save, suites: positionals.length > 0 ? positionals : SUITES };
}

function describeRun({ rounds, warmupMs, measureMs }, stolenShare) {
  const machine = `${platform()}, ${cpus().length} cores of ${cpus()[0].model.trim()}`;
  const timing = `${rounds} rounds of ${measureMs} ms after ${warmupMs} ms of warm-up`;
  const stolen =
    stolenShare === undefined ? "" : ` Stolen time: ${(100 * stolenShare).toFixed(1)}%.`;
  return `Node ${process.versions.node} on ${machine}; ${timing}.${stolen}`;
}

function section({ title, targets, tables = [] }, summarize, description) {
  const measured = targets.filter(({ value }) => value !== undefined);
  const summary = measured.length > 0 ? [summarize(measured)] : [];
  return [`### ${title}`, description, ...summary, ...tables].join("\n\n");
}

/** A suite that fails is named in the report, and the others still run. */
async function runSuite(name, run) {
  const stolenShare = watchStolenTime();
  const start = performance.now();
  try {
    const { default: suite } = await import(`./suites/${name}.js`);
    const result = await suite(run);
    const description = describeRun(run, stolenShare());
    const [text, forDocs] = [targetTable, figureTable].map((summarize) =>
      section(result, summarize, description),
    );
    return { text: [text, ...(result.details ?? [])].join("\n\n"), forDocs, chart: result.chart };
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
    return { text: `### The suite \`${name}\` failed` };
  } finally {
    await stopWorkers();
    console.error(`(${name} took ${Math.round((performance.now() - start) / 1000)} s)\n`);
  }
}

const { run, save, suites } = readArguments();
await prepare();
const parts = [];
for (const name of suites) {
  parts.push(await runSuite(name, run));
  console.log(`${parts.at(-1).text}\n`);
}
const figures = `${parts.map(({ text }) => text).join("\n\n")}\n`;
const chart = parts.find((part) => part.chart)?.chart;
writeFileSync(scratchPath("figures.md"), figures);
if (chart) writeFileSync(scratchPath("performance.svg"), chart);
if (save)
  await saveToDocs(
    parts.flatMap(({ forDocs }) => forDocs ?? []),
    chart,
  );
