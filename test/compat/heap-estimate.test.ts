/** The sizes behind `maxDecodedBytes` are V8's, so they are held to the Node that runs this. */
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { defaultLimits } from "../../src/codec/limits.js";
import { writeBytes } from "../../src/codec/writer-pool.js";
import { AVRO_KINDS, KINDS, listOf } from "../runtime/decoded-memory/kinds.js";
import { KindsProtocol, LogicalProtocol, start } from "../runtime/decoded-memory/project.js";

test("the estimate is near the real heap for every kind of value", async () => {
  // Without compilers, as their code would come and go on the heap.
  const child = start("measure", {}, ["--expose-gc", "--max-opt=0", "--no-flush-bytecode"]);
  onTestFinished(() => void child.kill());
  const methods = [...KindsProtocol.methods, ...LogicalProtocol.methods];
  child.send(
    methods.map(({ name, writeRequest }) => [
      name,
      writeBytes(defaultLimits, writeRequest, [listOf(name)]),
    ]),
  );
  const [shares] = await once(child, "message");
  expect(shares).toHaveLength(Object.keys({ ...KINDS, ...AVRO_KINDS }).length);
  // Node 20 lets go of an error's frames when its stack is replaced, and later versions do not.
  const highest = (name) => (name === "errors" ? 5 : 2);
  expect(shares.filter(([name, share]) => !(share > 0.6 && share < highest(name)))).toEqual([]);
}, 300_000);
