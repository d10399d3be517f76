import { grid, withSpread } from "../lib/markdown.js";
import { startWorker } from "../lib/processes.js";
import { byName, finely, interleave, ratio } from "../lib/rounds.js";

const [TYPED, PLAIN] = ["Float32Array", "Float[]"];
const LENGTH = 1536;

const vectorsOf = (isTyped) => async () => {
  const worker = startWorker("workers/codec.js");
  await worker.call("loadVectors", { isTyped, length: LENGTH });
  return (ms) => worker.call("measure", ms);
};

export default async function typedArrays(run) {
  const entrants = byName([TYPED, PLAIN], (name) => vectorsOf(name === TYPED));
  const results = await interleave(entrants, finely(run));
  const cases = { [`${LENGTH} floats`]: results };
  const target = {
    name: `${LENGTH} floats, encode + decode, ${TYPED} over ${PLAIN}`,
    value: ratio(results, TYPED, PLAIN),
    atLeast: 3,
  };
  const tables = [
    grid("Encodes a second", cases, ({ encode }) => withSpread(encode)),
    grid("Decodes a second", cases, ({ decode }) => withSpread(decode)),
  ];
  return { title: "Typed arrays", targets: [target], tables };
}
