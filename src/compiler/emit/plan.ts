/** What is decided for a whole run, before any module is written. */
import path from "node:path";
import { compareText } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import { postOrder, recursiveTypes, usersAmong } from "../model/graph.js";
import type { Module } from "../model/modules.js";
import { isError, type NamedType } from "../model/types.js";
import { isFallible } from "./conversions.js";
import { avroName, exportNames, type Definition, type Exports } from "./export-names.js";
import { modulePaths } from "./files.js";
import type { EmitOptions } from "./options.js";

export interface Plan {
  options: EmitOptions;
  /** In the order of their sources' paths. */
  paths: ReadonlyMap<Module, string>;
  exports: ReadonlyMap<Definition, Exports>;
  recursive: ReadonlySet<NamedType>;
  /** The records from which, or from whose parts, a sender may leave something out. */
  lenient: ReadonlySet<NamedType>;
  /** See `isFallible`. */
  fallible: ReadonlySet<NamedType>;
}

export function planOutput(
  unsorted: readonly Module[],
  options: EmitOptions,
  diagnostics: Diagnostics,
): Plan {
  const modules = unsorted.toSorted((a, b) => compareText(a.source.path, b.source.path));
  const rename = new Map(Object.entries(options.rename));
  const exports = new Map(modules.flatMap((one) => [...exportNames(one, rename, diagnostics)]));
  const types = modules.flatMap((module) => module.types);
  const plan = {
    options,
    paths: modulePaths(modules, options, diagnostics),
    exports,
    recursive: recursiveTypes(types),
    lenient: lenientTypes(modules.flatMap((one) => (one.language === "avro" ? one.types : []))),
    fallible: fallibleTypes(types),
  };
  warnOfIdleRenames(plan, diagnostics);
  return plan;
}

function lenientTypes(types: readonly NamedType[]): Set<NamedType> {
  // An error is sent as an instance of its class, whose constructor has filled in the defaults.
  const records = types.filter((type) => type.kind === "record").filter((type) => !isError(type));
  const withDefaults = records.filter(({ fields }) =>
    fields.some((it) => it.presence === "defaulted"),
  );
  return new Set(postOrder(withDefaults, usersAmong(records)).order);
}

function fallibleTypes(types: readonly NamedType[]): Set<NamedType> {
  const none = new Set<NamedType>();
  const direct = types.filter((type) =>
    type.kind === "record"
      ? type.fields.some((field) => isFallible(field.type, none))
      : type.kind === "fixed" && type.conversion,
  );
  return new Set(postOrder(direct, usersAmong(types)).order);
}

function warnOfIdleRenames({ options, paths, exports }: Plan, diagnostics: Diagnostics): void {
  const names = new Set([...exports.keys()].map(avroName));
  const sources = new Set([...paths.keys()].map(({ source }) => source.path));
  for (const key of Object.keys(options.rename)) {
    if (names.has(key) || sources.has(path.resolve(options.root, key))) continue;
    const message = `nothing to rename: no type, protocol or input is called ${JSON.stringify(key)}`;
    diagnostics.warning(undefined, message, "give a name with its namespace, or an input's path");
  }
}
