/**
 * npm run chaos -- [--seed N] [--calls N] [--only SETUP] [--no-cache]
 *
 * Audits calls, tells and streams under faults, then shows that the audit fails on faulty servers.
 * The seed fixes the faults that are drawn, though not how the processes interleave.
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { buildSync } from "esbuild";
import { audit } from "./ledger.js";
import { PATIENCE_MS, storm } from "./storm.js";

/** `share` is of `--calls`. HTTP has less, as its calls take several times as long. */
const SETUPS = {
  avro: { scheme: "avro", replicas: 1, share: 0.4, callsPerKill: 10_000 },
  "avro-replicas": { scheme: "avro", replicas: 3, share: 0.28, callsPerKill: 6000 },
  ws: { scheme: "ws", replicas: 1, share: 0.1, callsPerKill: 2400 },
  "ws-replicas": { scheme: "ws", replicas: 3, share: 0.1, callsPerKill: 2400 },
  http: { scheme: "http", replicas: 1, share: 0.06, callsPerKill: 1600 },
  "http-replicas": { scheme: "http", replicas: 3, share: 0.06, callsPerKill: 1600 },
};
const CONTROL_CALLS = 10_000;
const CONTROL_FINDINGS = [
  "ran twice",
  "got a wrong answer or stream",
  "uploaded in part, but looked whole",
];
/** A run in which most calls of a kind failed would pass the audit, and prove nothing. */
const MIN_SUCCEEDED = 0.15;
const MIN_WRITES_SUCCEEDED = 0.8;

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    calls: { type: "string", default: "80000" },
    only: { type: "string" },
    "no-cache": { type: "boolean", default: false },
  },
});
const [seed, calls] = [Number(values.seed), Number(values.calls)];
if (!Number.isInteger(seed) || !(Number.isInteger(calls) && calls >= CONTROL_CALLS)) {
  console.error(`--seed takes an integer, and --calls one from ${CONTROL_CALLS} up`);
  process.exit(2);
}
if (values.only !== undefined && !Object.hasOwn(SETUPS, values.only)) {
  console.error(`--only takes one of ${Object.keys(SETUPS).join(", ")}`);
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), "rpcgen-chaos-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
// Bundled, so that the many servers start quickly.
const module = join(folder, "server.mjs");
const entryPoints = [fileURLToPath(new URL("server.ts", import.meta.url))];
// `ws` is CommonJS, and requires Node's modules.
const banner = {
  js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);',
};
buildSync({ entryPoints, outfile: module, bundle: true, platform: "node", format: "esm", banner });

/** It also ends a process that something keeps alive after the last run. Servers end with it. */
const watchdog = setTimeout(() => {
  console.log(`FAILED: no progress, with ${process.getActiveResourcesInfo().join(", ")} open`);
  process.exit(1);
}, 2 * PATIENCE_MS).unref();

const listed = (counts) =>
  Object.entries(counts)
    .map(([name, count]) => `${count} ${name}`)
    .join(", ");

function tally(words) {
  const counts: Record<string, number> = {};
  for (const word of words) counts[word] = (counts[word] ?? 0) + 1;
  return listed(counts) || "none";
}

/** Returns the rules that were broken. */
async function run(name, setup, calls, isControl) {
  console.log(`${name}: ${calls} calls, seed ${seed}`);
  const files = { module, ledgerFile: join(folder, name) };
  const onProgress = () => watchdog.refresh();
  const { ledger, faults } = await storm({
    ...setup,
    ...files,
    calls,
    seed,
    isControl,
    onProgress,
  });
  console.log(`  faults: ${listed(faults)}`);
  const lost = ledger.tells.flatMap(({ outcomes }) => outcomes);
  const broken = [];
  for (const kind of [...new Set(ledger.calls.map((call) => call.kind))].sort()) {
    const verdicts = ledger.calls.filter((call) => call.kind === kind).map((call) => call.verdict);
    console.log(`  ${kind}: ${tally(verdicts)}`);
    const acknowledged = verdicts.filter((verdict) => verdict === "acknowledged").length;
    const succeeded = kind === "note" ? verdicts.length - lost.length : acknowledged;
    const least = kind === "write" ? MIN_WRITES_SUCCEEDED : MIN_SUCCEEDED;
    if (succeeded < least * verdicts.length) broken.push(`too few calls of ${kind} succeeded`);
  }
  console.log(`  tells reported lost: ${tally(lost)}`);
  for (const [rule, ids] of Object.entries(audit(ledger))) {
    if (ids.length === 0) continue;
    console.log(`  ${ids.length} ${rule}, such as call ${ids[0]} (${ledger.calls[ids[0]].kind})`);
    broken.push(rule);
  }
  return broken;
}

async function findFailures() {
  if (values["no-cache"]) return run("control", SETUPS.avro, calls, true);
  const failures = [];
  for (const [name, setup] of Object.entries(SETUPS)) {
    if (values.only !== undefined && values.only !== name) continue;
    const broken = await run(
      name,
      setup,
      values.only ? calls : Math.round(calls * setup.share),
      false,
    );
    failures.push(...broken.map((rule) => `${name}: ${rule}`));
  }
  const found = await run("control", SETUPS.avro, CONTROL_CALLS, true);
  const missed = CONTROL_FINDINGS.filter((rule) => !found.includes(rule));
  return [...failures, ...missed.map((rule) => `the control did not show "${rule}"`)];
}

const failures = await findFailures();
const isPassed = failures.length === 0;
console.log(isPassed ? "passed: only the control shows faults" : `FAILED: ${failures.join("; ")}`);
process.exitCode = isPassed ? 0 : 1;
