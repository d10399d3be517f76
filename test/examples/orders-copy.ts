import { execFile } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { cli, project, root } from "../cli/project.js";

/** A copy of the example, linked as npm would link it. Its other packages are the project's own. */
export async function ordersCopy() {
  const copy = project();
  const filter = (path) => !/[\\/](node_modules|generated|data)$/.test(path);
  cpSync(join(root, "examples/orders"), copy.cwd, { recursive: true, filter });
  mkdirSync(copy.path("node_modules/@shop"), { recursive: true });
  symlinkSync(root, copy.path("node_modules/rpcgen"), "junction");
  symlinkSync(copy.path("contracts"), copy.path("node_modules/@shop/contracts"), "junction");
  const run = (command, args, folder = ".") =>
    promisify(execFile)(command, args, { cwd: copy.path(folder) });
  const rpcgen = (...args) => run(process.execPath, [cli, ...args], "contracts");
  expectQuiet(await rpcgen("generate"));
  return { ...copy, run, rpcgen };
}

function expectQuiet({ stderr }) {
  if (stderr !== "") throw new Error(stderr);
}
