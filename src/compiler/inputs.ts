/** Turns the files, folders and globs that a user names into a list of input files. */
import { basename, dirname, extname, resolve, sep } from "node:path";
import { isDynamicPattern } from "tinyglobby";
import { formatOf } from "./avro/files.js";
import type { Diagnostics } from "./diagnostics.js";
import { displayPath } from "./format-diagnostics.js";
import { MANIFEST, readManifest } from "./manifest.js";
import { identityOf, isInside, portableRelative, searchFolder, statOf } from "./paths.js";
import type { Settings } from "./settings.js";

export interface Inputs {
  avro: string[];
  typescript: string[];
  /** The folders in which a new file may be an input. */
  folders: string[];
  /** The files that were named directly, whether or not they exist. */
  named: string[];
  /** Where a source file's module goes below the output folder, without an extension. */
  stemOf(path: string): string;
}

const TYPESCRIPT = /\.[cm]?ts$|\.tsx$/i;
const NOT_AN_INTERFACE = /\.(?:d|test|spec|test-d)\.[cm]?tsx?$/i;
const KINDS = "inputs are .avdl, .avpr, .avsc and .ts files";

export function isInputName(path: string): boolean {
  return formatOf(path) !== undefined || TYPESCRIPT.test(path);
}

export function findInputs(settings: Settings, diagnostics: Diagnostics): Inputs {
  const { cwd, inputs, importPaths } = settings;
  const bases = new Map<string, string>();
  const folders: string[] = [];
  const named: string[] = [];
  if (inputs.length === 0) diagnostics.error(undefined, "no inputs are given", KINDS);
  for (const input of inputs) {
    const { base, files, isSearch } = expand(input, settings, diagnostics);
    if (isSearch) folders.push(base);
    else named.push(resolve(cwd, input));
    for (const file of files) if (!bases.has(file)) bases.set(file, base);
  }
  for (const folder of importPaths.filter((path) => !statOf(path)?.isDirectory())) {
    diagnostics.error(undefined, `the import path "${displayPath(folder, cwd)}" is not a folder`);
  }
  const files = distinctFiles([...bases.keys()]);
  const roots = [...folders, ...importPaths];
  return {
    avro: files.filter((file) => formatOf(file)),
    typescript: files.filter((file) => !formatOf(file)),
    folders,
    named,
    stemOf(path) {
      const base = bases.get(path) ?? roots.find((root) => isInside(path, root)) ?? dirname(path);
      const name = portableRelative(base, path);
      return name.slice(0, name.length - extname(path).length).replace(/\.d$/i, "");
    },
  };
}

/** Sorted, so that the order of the arguments decides nothing. Of links to one file, the shallowest. */
function distinctFiles(paths: string[]): string[] {
  const depth = (path: string): number => path.split(sep).length;
  const byIdentity = new Map<string, string>();
  for (const path of paths.sort().sort((a, b) => depth(a) - depth(b))) {
    const identity = identityOf(path);
    if (!byIdentity.has(identity)) byIdentity.set(identity, path);
  }
  return [...byIdentity.values()].sort();
}

interface Expansion {
  base: string;
  files: string[];
  isSearch: boolean;
}

function expand(input: string, { cwd, out }: Settings, diagnostics: Diagnostics): Expansion {
  const path = resolve(cwd, input);
  const stats = statOf(path);
  if (stats ? !stats.isDirectory() : !isDynamicPattern(input)) {
    const isUsable = stats !== undefined && isInputName(path);
    if (!stats) {
      const help = "name the files, folders or globs to read after the command";
      diagnostics.error(undefined, `cannot find the input "${input}"`, help);
    } else if (!isUsable) diagnostics.error(undefined, `cannot compile "${input}"`, KINDS);
    return { base: dirname(path), files: isUsable ? [path] : [], isSearch: false };
  }
  const { base, pattern } = stats ? { base: path, pattern: "**/*" } : splitGlob(input, cwd);
  const files = search(base, pattern, out);
  if (files.length === 0) diagnostics.error(undefined, `found no inputs in "${input}"`, KINDS);
  return { base, files, isSearch: true };
}

/** The folders before the first wildcard are to a glob what the input folder is to its files. */
function splitGlob(glob: string, cwd: string): { base: string; pattern: string } {
  const parts = glob.split("/");
  const folderOf = (count: number): string => resolve(cwd, parts.slice(0, count).join("/") || ".");
  const first = parts.findIndex(
    (part, index) => part !== "" && isDynamicPattern(part) && !statOf(folderOf(index + 1)),
  );
  const count = first < 0 ? parts.length - 1 : first;
  const base = count === 1 && parts[0] === "" ? resolve("/") : folderOf(count);
  return { base, pattern: parts.slice(count).join("/") };
}

/** Leaves out what rpcgen wrote, hidden files, packages, tests and declaration files. */
function search(base: string, pattern: string, out: string): string[] {
  const ignore = ["**/node_modules", "**/__tests__"];
  const found = searchFolder(base, [pattern, `**/${MANIFEST}`], { ignore });
  const outputFolders = found.filter((path) => basename(path) === MANIFEST).map(dirname);
  const written = new Set([out, ...outputFolders].flatMap((it) => [...readManifest(it).keys()]));
  const asksForSpecial = NOT_AN_INTERFACE.test(pattern);
  const skipsOut = isInside(out, base);
  return found
    .filter((path) => isInputName(path) && (asksForSpecial || !NOT_AN_INTERFACE.test(path)))
    .filter((path) => !written.has(path) && !(skipsOut && isInside(path, out)));
}
