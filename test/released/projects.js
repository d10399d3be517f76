/** Copies of app/, each with one version of the package. They know it only as a user does. */
import { cpSync, mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ROOT, run } from "./releases.js";

/** Inside its checkout, where the package finds the dependencies of its own time. */
export function newProject(checkout) {
  mkdirSync(join(checkout, ".tmp"), { recursive: true });
  const project = mkdtempSync(join(checkout, ".tmp/released-"));
  cpSync(join(ROOT, "test/released/app"), project, { recursive: true });
  return project;
}

export const manifestIn = (project) =>
  JSON.parse(readFileSync(join(project, "node_modules/rpcgen/package.json"), "utf8"));

/** Runs the project's `rpcgen` command. */
export function rpcgen(project, args, cwd = project) {
  const command = join(project, "node_modules/rpcgen", manifestIn(project).bin.rpcgen);
  return run(cwd, process.execPath, command, ...args);
}

export const tsc = (project, ...args) =>
  run(project, process.execPath, join(ROOT, "node_modules/typescript/bin/tsc"), ...args);

/** Imports as the project's own code would, past the test runner's loader and aliases. */
export const importIn = (project, specifier) =>
  createRequire(join(project, "package.json"))("./import.js").load(specifier);
