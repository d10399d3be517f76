/** A file of codecs/ exports `workload => ({ encode, decode, prepare? })`, as its default. */
import { checkEcho } from "../lib/check.js";
import { importGenerated } from "../lib/generated.js";
import { loadWorkload } from "../workloads.js";

let codec, values, encoded, batch;
/** Results escape, so the work cannot be optimised away. */
const sink = [];

export async function load(job) {
  const { default: create } = await import(`../codecs/${job.contestant}.js`);
  const workload = loadWorkload(job.workload);
  codec = await create(workload);
  prepare(workload.values.map((value) => codec.prepare?.(value) ?? value));
}

export async function loadVectors({ isTyped, length }) {
  codec = (await importGenerated("vectors"))[isTyped ? "TypedVectorCodec" : "PlainVectorCodec"];
  const vector = (seed) => Float32Array.from({ length }, (_, at) => Math.sin(seed + at));
  prepare([1, 2, 3, 4].map((seed) => (isTyped ? vector(seed) : Array.from(vector(seed)))));
}

function prepare(given) {
  values = given;
  encoded = values.map((value) => Buffer.from(codec.encode(value)));
  encoded.forEach((bytes, i) => checkEcho(codec.decode(bytes), values[i]));
  // Long enough that reading the clock does not count.
  batch = values.length * Math.ceil(4096 / encoded[0].length);
}

export function measure(ms) {
  const encode = ratePerSecond(codec.encode, values, ms / 2);
  const decode = ratePerSecond(codec.decode, encoded, ms / 2);
  const bytes = encoded.reduce((sum, { length }) => sum + length, 0) / encoded.length;
  return { encode, decode, rate: 1 / (1 / encode + 1 / decode), bytes };
}

function ratePerSecond(operation, inputs, ms) {
  const start = performance.now();
  let count = 0;
  for (; performance.now() - start < ms; count += batch) runBatch(operation, inputs);
  return (1000 * count) / (performance.now() - start);
}

function runBatch(operation, inputs) {
  const mask = inputs.length - 1;
  for (let i = 0; i < batch; i++) sink[i & mask] = operation(inputs[i & mask]);
}
