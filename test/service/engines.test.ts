import { readFileSync } from "node:fs";
import ts from "typescript";
import { expect, test } from "vitest";

const read = (name) => JSON.parse(readFileSync(new URL(`../../${name}`, import.meta.url), "utf8"));
const admits = (range, version) => new ts.VersionRange(range.replace(/>= /g, ">=")).test(version);

const versions = Array.from(
  { length: 12 * 30 },
  (_, i) => `${18 + Math.floor(i / 30)}.${i % 30}.0`,
);
const admitted = versions.filter((version) => admits(read("package.json").engines.node, version));

test("every Node that `engines` admits suits the runtime and each dependency", () => {
  const needs = Object.entries(read("package-lock.json").packages)
    .filter(([, { dev, engines }]) => !dev && engines?.node)
    .map(([name, { engines }]) => [name, engines.node]);
  needs.push(["process.getBuiltinModule", "^20.16.0 || >=22.3.0"]);
  expect(admitted).toContain("20.19.0");
  expect(needs.filter(([, range]) => admitted.some((version) => !admits(range, version)))).toEqual(
    [],
  );
});
