import { loadAvro } from "./avro/index.js";
import type { Diagnostics, Location } from "./diagnostics.js";
import type { Inputs } from "./inputs.js";
import type { Module } from "./model/modules.js";
import type { LogicalConversion } from "./model/types.js";
import type { Settings } from "./settings.js";

export interface Loaded {
  modules: Module[];
  /** The files that the modules depend on. */
  watchFiles: string[];
  /** Those, and the files that were read only to find them. */
  consulted: string[];
  /** A place in each file that a type or a protocol takes something from. */
  typeSources(): Location[];
  /** Those that TypeScript input exports for Avro input. */
  conversions?: LogicalConversion[];
}

/** Runs each front end that has input. Only TypeScript input pays for loading ts-morph. */
export async function loadModules(
  inputs: Inputs,
  settings: Settings,
  diagnostics: Diagnostics,
): Promise<Loaded> {
  const parts: Loaded[] = [];
  if (inputs.typescript.length > 0) {
    const { loadTypeScript } = await import("./typescript/index.js");
    parts.push(loadTypeScript(inputs.typescript, settings, diagnostics));
  }
  const conversions = parts[0]?.conversions;
  parts.unshift(loadAvro(inputs.avro, { ...settings, conversions }, diagnostics));
  return {
    modules: parts.flatMap(({ modules }) => modules),
    watchFiles: parts.flatMap(({ watchFiles }) => watchFiles),
    consulted: parts.flatMap(({ consulted }) => consulted),
    typeSources: () => parts.flatMap((part) => part.typeSources()),
  };
}
