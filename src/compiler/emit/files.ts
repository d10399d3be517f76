/** Where generated files go, and how they name each other. */
import path from "node:path";
import type { Diagnostics } from "../diagnostics.js";
import type { Module, Protocol } from "../model/modules.js";
import { fullName } from "../model/types.js";
import { portableRelative } from "../paths.js";
import { settle } from "./claims.js";
import type { EmitOptions } from "./options.js";

/** macOS and Windows take names that differ only in case, or in how accents are stored, for one. */
const fold = (name: string): string => name.normalize().toLowerCase();

/** @param modules In the order in which they win clashes. */
export function modulePaths(
  modules: readonly Module[],
  options: EmitOptions,
  diagnostics: Diagnostics,
): Map<Module, string> {
  const renamed = renamedStems(modules, options, diagnostics);
  const claims = [...new Set([...renamed.keys(), ...modules])].map((owner) => {
    const wanted = path.join(options.out, safeStem(renamed.get(owner) ?? options.stemOf(owner)));
    const extension = path.extname(owner.source.path).slice(1).toLowerCase();
    return { owner, wanted, fallback: `${wanted}_${safeName(extension)}` };
  });
  const stems = settle(claims, new Set(), fold);
  return new Map(modules.map((module) => [module, `${stems.get(module)}.ts`]));
}

/** Each `.avpr` is beside its module. */
export function protocolPaths(modules: ReadonlyMap<Module, string>): Map<Protocol, string> {
  const claims = [...modules].flatMap(([{ protocols }, file]) => {
    const beside = (name: string): string => path.join(path.dirname(file), safeName(name));
    return protocols.map((owner) => ({
      owner,
      wanted: beside(owner.name),
      fallback: beside(fullName(owner)),
    }));
  });
  const stems = settle(claims, new Set(), fold);
  return new Map([...stems].map(([protocol, stem]) => [protocol, `${stem}.avpr`]));
}

/** @param target An absolute path, or the name of a package. */
export function importSpecifier(
  importer: string,
  target: string,
  wanted: EmitOptions["importExtension"],
): string {
  if (!path.isAbsolute(target)) return target;
  const relative = portableRelative(path.dirname(importer), target);
  return (relative.startsWith("../") ? relative : `./${relative}`).replace(
    /(\.d)?\.([cm]?)tsx?$/i,
    (extension, declaration: string | undefined, format: string) => {
      if (wanted === ".ts" && !declaration) return extension;
      // No resolver finds `.mts` or `.cts` without an extension.
      return wanted === "none" && !format ? "" : `.${format}js`;
    },
  );
}

function renamedStems(
  modules: readonly Module[],
  { rename, root }: EmitOptions,
  diagnostics: Diagnostics,
): Map<Module, string> {
  const byPath = new Map(Object.entries(rename).map(([key, to]) => [path.resolve(root, key), to]));
  const stems = new Map<Module, string>();
  for (const module of modules) {
    const name = byPath.get(module.source.path);
    if (name === undefined) continue;
    const stem = name.replace(/\.ts$/, "");
    if (path.isAbsolute(stem) || stem.split(/[\\/]/).some((step) => /^(\.\.)?$/.test(step))) {
      const message = `cannot rename ${portableRelative(root, module.source.path)} to ${JSON.stringify(name)}`;
      diagnostics.error(undefined, message, 'give a path below the output folder, such as "a/b"');
    } else stems.set(module, stem);
  }
  return stems;
}

function safeStem(stem: string): string {
  const steps = stem.replaceAll(path.sep, "/").split("/").map(safeName);
  // TypeScript would take `a.d.ts` and `a.d.b.ts` for declaration files.
  const name = steps.pop()!.replace(/\.d(?=\.|$)/g, "_d");
  return path.join(...steps, name || "_");
}

/** Node reads an import as a URL, in which these have other meanings. Windows forbids the rest. */
function safeName(name: string): string {
  return name.replace(/[#?%\\/\p{Cc}<>:"|*]/gu, "_");
}
