/** What the lint rules cannot see. Imports of types count. */
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { ROOT } from "../support/generate.js";

const files = globSync("src/runtime/**/*.ts", { cwd: ROOT });
const imports = new Map(
  files.map((file) => {
    const found = readFileSync(`${ROOT}/${file}`, "utf8").matchAll(/from "(\..*)\.js"/g);
    return [file, [...found].map(([, path]) => posix.join(file, "..", `${path}.ts`))];
  }),
);

function reachedFrom(file: string) {
  const reached = new Set([file]);
  for (const one of reached) for (const next of imports.get(one) ?? []) reached.add(next);
  return reached;
}

test("no cycle of imports in the core has more than 6 files", () => {
  const reach = new Map(files.map((file) => [file, reachedFrom(file)]));
  const cycleOf = (file) => [...reach.get(file)].filter((other) => reach.get(other)?.has(file));
  const largest = files.map(cycleOf).sort((a, b) => b.length - a.length)[0];
  expect(largest.length, largest.join()).toBeLessThanOrEqual(6);
});

test("the core names no feature", () => {
  const feature = /retry.?cache|fenc(e|ing)|balancer|fair|\bthreads\b|zookeeper|at.?most.?once/i;
  const naming = files.filter((file) => feature.test(readFileSync(`${ROOT}/${file}`, "utf8")));
  expect(naming).toEqual([]);
});
