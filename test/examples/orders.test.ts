import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../cli/project.js";
import { read, samplesOf } from "../docs/pages.js";
import { ordersCopy } from "./orders-copy.js";

test("the example passes tsc and its own unit tests", async () => {
  const { run } = await ordersCopy();
  const tsc = run(process.execPath, [join(root, "node_modules/typescript/bin/tsc")]);
  expect((await tsc.catch((failure) => failure)).stdout).toBe("");
  const { stdout } = await run(process.execPath, [
    "--import=tsx",
    "--test-reporter=tap",
    "orders/service.test.ts",
  ]);
  expect(stdout).toContain("# pass 2\n# fail 0\n");
});

test("the guide's samples are the example's files", () => {
  const samples = samplesOf("docs/guide.md", ["typescript"]);
  expect(samples.length).toBeGreaterThan(8);
  for (const { file, code } of samples)
    expect(code).toBe(`// ${file}\n${read(`examples/orders/${file}`)}`);
});
