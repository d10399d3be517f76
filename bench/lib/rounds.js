/** Measures entrants against each other, so that a slow spell of the machine hits them all. */
import { startWorker, stopWorkers } from "./processes.js";

/**
 * Entrants warm up in turn, as they are measured. In a process that idles for 8 s while the others
 * warm up, V8 shrinks the heap and drops optimized code, so the first entrant would be measured cold.
 */
const WARMUP_PARTS = 6;
const FINE_PARTS = 5;

/**
 * Starts and warms up each entrant, then visits them all in each round, starting one later each
 * time. Ends every worker afterwards.
 * @param entrants By name: `async () => measure`, where `measure(ms)` gives an object of numbers.
 * @returns By name and then by figure, a summary of the rounds.
 */
export async function interleave(entrants, { rounds, warmupMs, measureMs }) {
  const started = [];
  try {
    for (const [name, start] of Object.entries(entrants))
      started.push({ name, measure: await start(), samples: [] });
    for (let part = 0; part < WARMUP_PARTS && warmupMs > 0; part++)
      for (const { measure } of started) await measure(warmupMs / WARMUP_PARTS);
    for (let round = 0; round < rounds; round++) {
      for (let i = 0; i < started.length; i++) {
        const { measure, samples } = started[(i + round) % started.length];
        samples.push(await measure(measureMs));
      }
    }
  } finally {
    await stopWorkers();
  }
  return Object.fromEntries(started.map(({ name, samples }) => [name, summarize(samples)]));
}

/** The same time in more and shorter rounds, for entrants that are quick enough to allow it. */
export const finely = (run) => ({
  ...run,
  rounds: run.rounds * FINE_PARTS,
  measureMs: run.measureMs / FINE_PARTS,
});

/** Three times the rounds, for calls so slow that a short round would only fill and drain. */
export const patiently = (run) => ({ ...run, rounds: run.rounds * 3 });

function medianOf(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** `spread` is half the range, over the median. */
function summarize(samples) {
  const summary = (key) => {
    const values = samples.map((sample) => sample[key]);
    const median = medianOf(values);
    return { values, median, spread: (Math.max(...values) - Math.min(...values)) / 2 / median };
  };
  return Object.fromEntries(Object.keys(samples[0]).map((key) => [key, summary(key)]));
}

/** A figure for each side: microseconds of processor time for each of the `count` things measured. */
export const withUsage = (server, client) => async (ms) => {
  const usage = () => Promise.all([server.call("usage"), client.call("usage")]);
  const before = await usage();
  const { count, ...figures } = await client.call("measure", ms);
  const [serverCpu, clientCpu] = (await usage()).map((used, i) => (used - before[i]) / count);
  return { ...figures, serverCpu, clientCpu };
};

/**
 * An entrant that makes calls in a closed loop, with a server and a client process. Its figures are
 * `rate`, `p50` and `p99` in µs, and each side's processor time for a call, in µs.
 * @param job `contestant` (a file of rpcs/), `workload`, `inflight`, and whatever the contestant reads.
 */
export const callsOf = (job) => async () => {
  const server = startWorker("workers/calls.js");
  const client = startWorker("workers/calls.js");
  const [port] = await Promise.all([server.call("serve", job), client.call("load", job)]);
  await client.call("connect", { ...job, port });
  return withUsage(server, client);
};

/** Gives an entrant that is slow to reach its speed a longer warm-up than the others. */
export const warmedUp = (start, ms) => async () => {
  const measure = await start();
  await measure(ms);
  return measure;
};

/** `{ name: make(name) }` for each name. */
export const byName = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));

/** The name among `names` with the highest median of a figure. */
export function bestOf(results, names, figure = "rate") {
  const median = (name) => results[name][figure].median;
  return names.filter((name) => name in results).sort((a, b) => median(b) - median(a))[0];
}

/**
 * One entrant's figure over another's, or `undefined` if either did not run. It is taken round by
 * round, as the machine's speed changes by half within seconds.
 */
export function ratio(results, name, other, figure = "rate") {
  if (!results[name] || !results[other]) return undefined;
  const [ours, theirs] = [name, other].map((entrant) => results[entrant][figure].values);
  return medianOf(ours.map((value, round) => value / theirs[round]));
}
