/** Finds the old version's input files in a folder. */
import { readFileSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import { Diagnostics, type Diagnostic } from "../diagnostics.js";
import { findInputs, type Inputs } from "../inputs.js";
import { hasHeader, readManifest } from "../manifest.js";
import type { Module } from "../model/modules.js";
import { isInside, statOf } from "../paths.js";
import { resolveSettings, type GenerateOptions, type Settings } from "../settings.js";

export interface Sources {
  settings: Settings;
  inputs: Inputs;
}

export interface OldVersion {
  /** Absent if it has none of the inputs. */
  modules: Module[] | undefined;
  /** Errors in it, and what could not be compared. A warning has a location and a help. */
  problems: Diagnostic[];
  /** Gives temporary files the names that the user knows. */
  relabel?: <T extends Diagnostic>(item: T) => T;
}

export function filesOf({ inputs }: Sources): string[] {
  return [...inputs.avro, ...inputs.typescript];
}

export function keepFiles(sources: Sources, keep: (file: string) => boolean): Sources {
  const { avro, typescript } = sources.inputs;
  const kept = { avro: avro.filter(keep), typescript: typescript.filter(keep) };
  return { settings: sources.settings, inputs: { ...sources.inputs, ...kept } };
}

/**
 * What the same command would read in another copy of the project, by that copy's package.json.
 * An input that is missing there is new, and no error.
 */
export function findInCheckout(folder: string, options: GenerateOptions, now: Settings): Sources {
  const move = (path: string): string => relative(now.cwd, resolve(now.cwd, path)) || ".";
  const moveIfThere = (path: string): string =>
    statOf(resolve(folder, move(path))) ? move(path) : resolve(now.cwd, path);
  const ignored = new Diagnostics();
  const settings = resolveSettings(
    {
      cwd: folder,
      inputs: options.inputs?.map(move),
      importPaths: options.importPaths?.map(moveIfThere),
      project: options.project && moveIfThere(options.project),
    },
    ignored,
  );
  settings.long = now.long;
  return { settings, inputs: findInputs(settings, ignored) };
}

/** The folder is an old checkout, the old input folder, or old output with its `.avpr` files. */
export function findInFolder(folder: string, options: GenerateOptions, current: Sources): Sources {
  const inCheckout = findInCheckout(folder, options, current.settings);
  const checkout = keepFiles(inCheckout, (file) => isInside(file, folder));
  if (filesOf(checkout).length > 0) return checkout;

  const generated = [...readManifest(folder).keys()].filter((file) => file.endsWith(".avpr"));
  const settings = { ...current.settings, inputs: generated.length > 0 ? generated : [folder] };
  const found = keepFiles(
    { settings, inputs: findInputs(settings, new Diagnostics()) },
    (file) => !file.endsWith(".ts") || !hasHeader(readFileSync(file, "utf8")),
  );
  if (current.inputs.folders.length > 0) return found;
  // Files were named one by one, so the folder's other files have not been removed.
  const stems = new Set(filesOf(current).map(stemOf));
  const namesakes = keepFiles(found, (file) => stems.has(stemOf(file)));
  return filesOf(namesakes).length > 0 ? namesakes : found;
}

/** `bank.ts` and `Bank.avpr` have one stem. */
function stemOf(file: string): string {
  return basename(file)
    .replace(/\.\w+$|[-_]/g, "")
    .toLowerCase();
}
