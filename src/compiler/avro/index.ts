/** The Avro front end: `.avdl`, `.avpr` and `.avsc` files in, the model out. */
import { resolve } from "node:path";
import type { Diagnostics } from "../diagnostics.js";
import type { Loaded } from "../load.js";
import type { Module } from "../model/modules.js";
import { checkConflicts } from "./conflicts.js";
import { Files } from "./files.js";
import { LogicalTypes, type LogicalOptions } from "./logical-types.js";
import { type Contents, ModuleBuilder } from "./modules.js";
import { Resolver } from "./resolver.js";
import { UnknownNames } from "./unknown-names.js";

interface AvroOptions extends LogicalOptions {
  importPaths?: string[] | undefined;
}

interface LoadedAvro extends Loaded {
  /** One for each input, in order, then one for each further file that they need. */
  modules: Module[];
  /** The paths that the result depends on, those of missing imports included. */
  watchFiles: string[];
  contentsOf(module: Module): Contents;
}

/** If it reports an error, the modules are incomplete and must not be emitted. */
export function loadAvro(
  paths: string[],
  options: AvroOptions,
  diagnostics: Diagnostics,
): LoadedAvro {
  const importPaths = (options.importPaths ?? []).map((folder) => resolve(folder));
  const files = new Files(importPaths, diagnostics);
  files.load(paths);
  const resolver = new Resolver(files, importPaths, diagnostics);
  resolver.resolve();
  checkConflicts(files, resolver, diagnostics);
  const unknownNames = new UnknownNames(files, resolver, diagnostics);
  const logicalTypes = new LogicalTypes(options, diagnostics);
  const builder = new ModuleBuilder(files, { resolver, unknownNames, logicalTypes, diagnostics });
  const modules = builder.build();
  return {
    modules,
    watchFiles: [...files.consulted],
    consulted: [...files.consulted, ...resolver.library.paths],
    typeSources: () =>
      modules.map(
        ({ source, protocols, types }) =>
          (protocols[0] ?? types[0])?.location ?? { file: source, start: 0, end: 0 },
      ),
    contentsOf: (module) => builder.contentsOf(files.documents[modules.indexOf(module)]!),
  };
}
