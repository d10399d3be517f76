/** A run's settings: the caller's, else the `rpcgen` key of package.json, else the defaults. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { findNodeAtLocation, getNodeValue, type Node, parseTree } from "jsonc-parser";
import { isJsonObject } from "../codec/json.js";
import { locate } from "./avro/json/tree.js";
import type { Diagnostics, Location } from "./diagnostics.js";
import { readSource } from "./read-source.js";
import { didYouMean } from "./suggest.js";

export interface GenerateOptions {
  /** Files, folders or globs. By default `["idl"]`. */
  inputs?: readonly string[] | undefined;
  /** The folder to write to. By default `"generated"`. */
  out?: string | undefined;
  /** Folders that hold imported Avro files, and names that an `.avsc` does not define. */
  importPaths?: readonly string[] | undefined;
  /** How a `long` of Avro input looks in JavaScript. By default `"bigint"`. */
  long?: "bigint" | "number" | undefined;
  /** The tsconfig.json for TypeScript input. */
  project?: string | undefined;
  /** What generated code's relative imports end in. By default `".js"`. */
  importExtension?: ".js" | ".ts" | "none" | undefined;
  /** Names in generated code, by full Avro name. */
  rename?: Readonly<Record<string, string>> | undefined;
  /** Write nothing, and fail if the output is not up to date. */
  check?: boolean | undefined;
  /** The folder that paths are relative to, and whose package.json is read. */
  cwd?: string | undefined;
}

/** All paths but the inputs, which may be globs, are absolute. */
export interface Settings {
  cwd: string;
  inputs: readonly string[];
  out: string;
  importPaths: string[];
  long: "bigint" | "number";
  project: string | undefined;
  importExtension: ".js" | ".ts" | "none";
  rename: Readonly<Record<string, string>>;
}

type Rule = [expected: string, isValid: (value: unknown) => boolean];

const isPath = (value: unknown): boolean => typeof value === "string" && /^[^\0]+$/.test(value);
const PATH: Rule = ["a path", isPath];
const PATHS: Rule = ["an array of paths", (value) => Array.isArray(value) && value.every(isPath)];
const oneOf = (...choices: unknown[]): Rule => [
  `one of ${choices.map((choice) => `"${choice}"`).join(", ")}`,
  (value) => choices.includes(value),
];

const RULES = new Map<string, Rule>([
  ["inputs", PATHS],
  ["out", PATH],
  ["importPaths", PATHS],
  ["long", oneOf("bigint", "number")],
  ["project", PATH],
  ["importExtension", oneOf(".js", ".ts", "none")],
  [
    "rename",
    [
      "an object whose values are names",
      (value) => isJsonObject(value) && Object.values(value).every((it) => typeof it === "string"),
    ],
  ],
]);

/** A setting that is in error is reported and left out. */
export function resolveSettings(options: GenerateOptions, diagnostics: Diagnostics): Settings {
  const cwd = resolve(options.cwd ?? ".");
  const given = Object.entries(options)
    .filter(([key, value]) => value !== undefined && key !== "cwd" && key !== "check")
    .map(([key, value]): Entry => ({ key, value }));
  const valid = [...packageEntries(cwd, diagnostics), ...given].filter((it) =>
    check(it, diagnostics),
  );
  const merged: GenerateOptions = Object.fromEntries(valid.map(({ key, value }) => [key, value]));
  return {
    cwd,
    inputs: merged.inputs ?? ["idl"],
    out: resolve(cwd, merged.out ?? "generated"),
    importPaths: (merged.importPaths ?? []).map((folder) => resolve(cwd, folder)),
    long: merged.long ?? "bigint",
    project: merged.project && resolve(cwd, merged.project),
    importExtension: merged.importExtension ?? ".js",
    rename: merged.rename ?? {},
  };
}

interface Entry {
  key: string;
  value: unknown;
  keyLocation?: Location;
  valueLocation?: Location;
}

function check(
  { key, value, keyLocation, valueLocation }: Entry,
  diagnostics: Diagnostics,
): boolean {
  const rule = RULES.get(key);
  if (!rule) {
    const help =
      didYouMean(key, RULES.keys()) ?? `the settings are ${[...RULES.keys()].join(", ")}`;
    diagnostics.error(keyLocation, `unknown setting "${key}"`, help);
    return false;
  }
  const [expected, isValid] = rule;
  if (!isValid(value)) diagnostics.error(valueLocation, `"${key}" must be ${expected}`);
  return isValid(value);
}

function packageEntries(cwd: string, diagnostics: Diagnostics): Entry[] {
  const path = join(cwd, "package.json");
  const file = existsSync(path) ? readSource(path, diagnostics) : undefined;
  if (!file) return [];
  const errors: Parameters<typeof parseTree>[1] = [];
  const tree = parseTree(file.text, errors);
  if (!tree || errors[0]) {
    diagnostics.error(locate(errors[0]!, file), "this is not valid JSON");
    return [];
  }
  const settings = findNodeAtLocation(tree, ["rpcgen"]);
  if (!settings) return [];
  if (settings.type !== "object") {
    diagnostics.error(locate(settings, file), '"rpcgen" must be an object of settings');
    return [];
  }
  return settings.children!.map(({ children }) => {
    const [key, value] = children as [Node, Node];
    const locations = { keyLocation: locate(key, file), valueLocation: locate(value, file) };
    return { key: key.value, value: getNodeValue(value), ...locations };
  });
}
