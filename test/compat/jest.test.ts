/** The built package under Jest. Needs dist/, and `npm ci` here. */
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { ROOT } from "../support/generate.js";
import { scratchFolder } from "../support/scratch.js";

function runJest(config) {
  const root = scratchFolder(path.join(ROOT, ".tmp"), "jest-");
  mkdirSync(path.join(root, "node_modules"));
  symlinkSync(ROOT, path.join(root, "node_modules/rpcgen"), "junction");
  writeFileSync(path.join(root, "package.json"), JSON.stringify({ type: "module", jest: config }));
  copyFileSync(path.join(ROOT, "test/compat/jest/fake-timers.js"), path.join(root, "app.test.js"));
  const entryPoints = [path.join(ROOT, "generated/testing/lab.ts")];
  buildSync({ entryPoints, bundle: true, format: "esm", packages: "external", outdir: root });
  const jest = path.join(ROOT, "test/compat/node_modules/jest/bin/jest.js");
  const args = ["--experimental-vm-modules", jest, "--runInBand"];
  return spawnSync(process.execPath, args, { cwd: root, encoding: "utf8", timeout: 50_000 });
}

test.each([false, true])("fake timers (enableGlobally: %s)", (enableGlobally) => {
  const config = { transform: {}, testTimeout: 20_000, fakeTimers: { enableGlobally } };
  const { status, stderr } = runJest(config);
  expect(stderr).toMatch(/Tests: +3 passed, 3 total/);
  expect(status).toBe(0);
});
