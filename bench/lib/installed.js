import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { rpcgen } from "../../test/released/projects.js";
import { install } from "../../test/released/releases.js";
import { benchPath } from "./paths.js";

const INDEX = `export { RpcService } from "rpcgen";
export { EchoProtocol } from "./generated/echo.js";
`;

/** A project for rpcs/rpcgen-installed.js, with a compiled checkout's package and its code for echo.ts. */
export async function projectWith(checkout) {
  const project = join(checkout, ".tmp/baseline");
  rmSync(project, { recursive: true, force: true });
  mkdirSync(project, { recursive: true });
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  writeFileSync(join(project, "index.js"), INDEX);
  // Or the compiler would read the checkout's.
  writeFileSync(join(project, "tsconfig.json"), '{ "compilerOptions": { "module": "nodenext" } }');
  cpSync(benchPath("idl/echo.ts"), join(project, "idl/echo.ts"));
  await install(checkout, project);
  await rpcgen(project, ["generate"]);
  const out = join(project, "generated");
  await build({ entryPoints: [join(out, "echo.ts")], outdir: out, target: "node20" });
  return project;
}
