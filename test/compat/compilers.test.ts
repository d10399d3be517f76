/** Generated code under each TypeScript that users may have. Needs dist/, and `npm ci` here. */
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { AVRO_FEATURES, AWKWARD_AVRO, TYPESCRIPT_FEATURES } from "../emit/samples.js";
import { generateFrom, ROOT, STRICT_FLAGS } from "../support/generate.js";

const COMPILERS = {
  5: "test/compat/node_modules/typescript-5",
  6: "node_modules/typescript",
  7: "test/compat/node_modules/typescript-7",
};

const bundler = { module: "esnext", moduleResolution: "bundler" };

describe.each([
  ["nodenext", ".js", { module: "nodenext" }],
  ["nodenext", ".ts", { module: "nodenext", allowImportingTsExtensions: true }],
  ["bundler", "none", bundler],
] as const)("%s, with %s after imports", async (_, importExtension, flags) => {
  const inputs = { ...AVRO_FEATURES, ...AWKWARD_AVRO, ...TYPESCRIPT_FEATURES };
  const { root } = await generateFrom(inputs, { importExtension });
  const compilerOptions = { ...STRICT_FLAGS, lib: ["es2022"], declaration: true, ...flags };
  const config = JSON.stringify({ compilerOptions, include: ["generated"] });
  writeFileSync(path.join(root, "tsconfig.json"), config);

  test.each(Object.entries(COMPILERS))("TypeScript %s", (major, folder) => {
    const tsc = (...args: string[]) =>
      spawnSync(process.execPath, [path.join(ROOT, folder, "bin/tsc"), ...args], {
        encoding: "utf8",
      });
    expect(tsc("--version").stdout).toContain(`Version ${major}.`);
    const { status, stdout, stderr } = tsc("-p", root);
    expect(stdout + stderr).toBe("");
    expect(status).toBe(0);
  });
});
