/** Replaces today's built declarations of a workspace package by the commit's source for them. */
import { readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { Diagnostics } from "../../diagnostics.js";
import { ancestorsOf, entriesOf, isInside, portableRelative, statOf } from "../../paths.js";
import { Configs, type Config } from "../../typescript/tsconfig.js";
import type { Checkout } from "./checkout.js";

const DECLARATIONS = /\.d\.[cm]?ts$/;

/**
 * Finds the commit's tsconfig that builds this file, and makes all its declaration files re-export
 * their sources. Returns those files by their sources, all as paths in the checkout.
 */
export function redirectToSource(checkout: Checkout, built: string): Map<string, string> {
  const candidates = ancestorsOf(dirname(built))
    .filter((folder) => !checkout.mirror.originOf(folder) && !isInside(checkout.root, folder))
    .flatMap((folder) => entriesOf(folder).map((name) => join(folder, name)))
    .filter((path) => /^tsconfig.*\.json$/.test(basename(path)));
  for (const path of candidates) {
    const outputs = declarationsOf(readConfig(checkout, path));
    if (![...outputs.values()].includes(built)) continue;
    checkout.provide([...outputs.keys()]);
    for (const [source, output] of outputs)
      checkout.mirror.replace(output, reExport(source, output));
    return outputs;
  }
  return new Map();
}

function readConfig(checkout: Checkout, path: string): Config | undefined {
  for (;;) {
    const configs = new Configs(new Diagnostics());
    const config = configs.read(path);
    if (!checkout.provide([...configs.paths, ...configs.consulted])) return config;
  }
}

function declarationsOf(config: Config | undefined): Map<string, string> {
  // With these options the declarations say less than their source, and would seem changed.
  if (!config || config.options.removeComments || config.options.stripInternal) return new Map();
  const sources = config.fileNames.filter(
    (name) => /\.[cm]?tsx?$/.test(name) && !DECLARATIONS.test(name),
  );
  // TypeScript 6 takes the tsconfig's folder for `rootDir`, and earlier ones the sources' common folder.
  const common = ancestorsOf(dirname(resolve(sources[0] ?? "."))).find((folder) =>
    sources.every((source) => isInside(source, folder)),
  );
  const { options } = config;
  const roots = options.rootDir
    ? [options.rootDir]
    : [common!, dirname(options.configFilePath as string)];
  const folder = options.declarationDir ?? options.outDir;
  const layouts = roots.map((root) =>
    sources.map((source): [string, string] => {
      const path = folder ? join(folder, relative(root, source)) : resolve(source);
      return [resolve(source), path.replace(/\.([cm]?)tsx?$/, ".d.$1ts")];
    }),
  );
  return new Map(layouts.find((layout) => layout.some(([, output]) => statOf(output))));
}

function reExport(source: string, output: string): string {
  const name = portableRelative(dirname(output), source).replace(/\.([cm]?)tsx?$/, ".$1js");
  const from = `from ${JSON.stringify(`./${name}`)};\n`;
  const hasDefault = /\b(export|as)\s+default\b|\{\s*default\b/.test(readFileSync(source, "utf8"));
  return `export * ${from}${hasDefault ? `export { default } ${from}` : ""}`;
}
