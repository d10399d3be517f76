/** The files of `rpcgen init`, in the current folder. */
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDynamicPattern } from "tinyglobby";
import type { Diagnostics } from "../../compiler/diagnostics.js";
import { loadTemplate } from "../../compiler/emit/templates.js";
import { displayPath } from "../../compiler/format-diagnostics.js";
import { isInputName } from "../../compiler/inputs.js";
import { portableRelative } from "../../compiler/paths.js";
import { resolveSettings, type Settings } from "../../compiler/settings.js";
import { installSteps, packageManager } from "./install-steps.js";
import { PackageJson } from "./package-json.js";

type Log = (line: string) => void;

const SERVER = "greeter-server.ts";
const CLIENT = "greeter-client.ts";
/** What a folder may hold after `git init` and an install, with no project in it yet. */
const NO_CODE =
  /^(\.|node_modules$|package\.json$|pnpm-|readme|licen[cs]e)|lock(\.json|\.yaml)?$|\.tgz$/i;

/** Gives the commands that run the result, or nothing after an error. */
export function writeStarter(diagnostics: Diagnostics, log: Log): string[] | undefined {
  const settings = resolveSettings({}, diagnostics);
  if (diagnostics.hasErrors) return undefined;
  const inputs = settings.inputs.find((input) => !isDynamicPattern(input) && !isInputName(input));
  try {
    if (inputs !== undefined) return write(settings, inputs, log);
    const help = 'add one to "inputs", under "rpcgen" in package.json';
    diagnostics.error(undefined, "no input is a folder that the interface could go in", help);
  } catch (error) {
    diagnostics.error(undefined, `cannot set this folder up: ${(error as Error).message}`);
  }
  return undefined;
}

function write(settings: Settings, inputs: string, log: Log): string[] {
  const { cwd, out } = settings;
  // Whether files are ES modules, and how they compile, is a standing project's own choice.
  const isNew = readdirSync(cwd).every((name) => NO_CODE.test(name));
  const manifest = new PackageJson(join(cwd, "package.json"));
  const isModule = (isNew ? manifest.add(["type"], "module") : manifest.get(["type"])) === "module";
  const importExtension =
    isNew && isModule
      ? manifest.add(["rpcgen", "importExtension"], ".ts")
      : settings.importExtension;
  // Node strips types, but rewrites no import.
  const isStrippable = isModule && importExtension === ".ts";
  const needsTsx = !isStrippable || !Reflect.get(process.features, "typescript");
  const manager = packageManager(cwd);
  const script = manifest.add(["scripts", "generate"], "rpcgen generate");
  const generate = /\brpcgen\b/.test(String(script))
    ? `${manager.name} run generate`
    : `${manager.exec} rpcgen`;
  const install = installSteps(manifest, cwd, manager, needsTsx);

  const stem = portableRelative(cwd, join(out, "greeter")).replace(/^(?!\.\.\/)/, "./");
  const module = JSON.stringify(importExtension === "none" ? stem : stem + importExtension);
  const files = { idl: join(inputs, "greeter.ts"), server: SERVER, client: CLIENT };
  const wanted = isNew ? { ...files, tsconfig: "tsconfig.json" } : files;
  for (const [template, name] of Object.entries(wanted)) {
    const path = resolve(cwd, name);
    const text = loadTemplate(`init/${template}`)({ generate, module, isStrippable });
    log(`${create(path, text) ? "wrote" : "kept "} ${displayPath(path, cwd)}`);
  }
  const added = manifest.save();
  log(added.length > 0 ? `added ${added.join(", ")} to package.json` : "kept  package.json");
  const run = needsTsx ? `${manager.exec} tsx` : "node";
  return [...install, generate, `${run} ${SERVER}`, `${run} ${CLIENT}   # in another terminal`];
}

/** Tells whether the name was free. */
function create(path: string, text: string): boolean {
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(path, text, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
