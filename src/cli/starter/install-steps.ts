import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { ancestorsOf, statOf } from "../../compiler/paths.js";
import { PackageJson } from "./package-json.js";

const OWN_FOLDER = resolve(fileURLToPath(new URL("../../..", import.meta.url)));

const NPM = { name: "npm", exec: "npx", addTsx: "npm install --save-dev tsx" };
// pnpm fails an install whose scripts are not approved, and tsx's esbuild has one.
const PNPM = {
  name: "pnpm",
  exec: "pnpm exec",
  addTsx: "pnpm add --save-dev --allow-build=esbuild tsx",
};
type PackageManager = typeof NPM;

/** The one whose lock file is nearest, or else the one that runs this command. */
export function packageManager(cwd: string): PackageManager {
  for (const folder of ancestorsOf(cwd)) {
    if (statOf(join(folder, "pnpm-lock.yaml"))) return PNPM;
    if (statOf(join(folder, "package-lock.json"))) return NPM;
  }
  return process.env["npm_config_user_agent"]?.startsWith("pnpm/") ? PNPM : NPM;
}

/** The command that brings what the project lacks: rpcgen itself, and tsx to run TypeScript. */
export function installSteps(
  manifest: PackageJson,
  cwd: string,
  manager: PackageManager,
  needsTsx: boolean,
): string[] {
  // Not by `require`, which follows the NODE_PATH that pnpm sets for this command alone.
  const has = (name: string): boolean =>
    ancestorsOf(cwd).some((folder) => statOf(join(folder, "node_modules", name)));
  if (!has("rpcgen") && !manifest.dependency("rpcgen")) {
    manifest.add(["dependencies", "rpcgen"], ownSource());
  }
  const lacksTsx = needsTsx && !has("tsx");
  if (lacksTsx && !manifest.dependency("tsx")) return [manager.addTsx];
  return has("rpcgen") && !lacksTsx ? [] : [`${manager.name} install`];
}

/** Where the running copy came from: `npx` and `pnpm dlx` note that beside their node_modules. */
function ownSource(): string {
  const installer = resolve(OWN_FOLDER.replace(/[\\/]\.pnpm[\\/].*/, "/rpcgen"), "../..");
  const source = new PackageJson(join(installer, "package.json")).dependency("rpcgen");
  if (typeof source !== "string") return `file:${OWN_FOLDER}`;
  return source.startsWith("file:") ? `file:${resolve(installer, source.slice(5))}` : source;
}
