/** Generates the protocols, and starts processes that decode their requests. */
import { fork } from "node:child_process";
import path from "node:path";
import { build } from "esbuild";
import { generateFrom, ROOT } from "../../support/generate.js";
import { FILES } from "./kinds.js";

const project = await generateFrom(FILES);
export const { KindsProtocol } = await project.load("kinds");
export const { LogicalProtocol } = await project.load("logical");

const script = path.join(project.root, "child.mjs");
await build({
  stdin: {
    resolveDir: project.root,
    contents: `
      import * as child from ${JSON.stringify(path.join(ROOT, "test/runtime/decoded-memory/child.js"))};
      import { KindsProtocol } from "./generated/kinds.js";
      import { LogicalProtocol } from "./generated/logical.js";
      child[process.argv[2]]([KindsProtocol, LogicalProtocol], JSON.parse(process.argv[3]));`,
  },
  alias: {
    rpcgen: path.join(ROOT, "src/service/index.ts"),
    "rpcgen/codec": path.join(ROOT, "src/codec/index.ts"),
  },
  bundle: true,
  format: "esm",
  platform: "node",
  outfile: script,
  logLevel: "error",
});

export function start(role: string, options: object, execArgv: string[]) {
  return fork(script, [role, JSON.stringify(options)], { execArgv, serialization: "advanced" });
}
