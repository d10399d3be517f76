import { resolve } from "node:path";
import { type Json, stringifyJson } from "../codec/json.js";
import { loadAvro } from "./avro/index.js";
import { Diagnostics } from "./diagnostics.js";
import { findInputs } from "./inputs.js";
import { loadModules } from "./load.js";
import { protocolJson, schemaJson } from "./model/avro-json.js";
import { identityOf, statOf } from "./paths.js";
import { readSource } from "./read-source.js";
import { resolveSettings, type Settings } from "./settings.js";

/** One file's Avro JSON. There is no text if there are errors. */
export async function printSchema(
  file: string,
  importPaths: string[] | undefined,
  diagnostics: Diagnostics,
): Promise<string | undefined> {
  const settings = resolveSettings({ inputs: [file], importPaths }, diagnostics);
  const print = diagnostics.hasErrors ? undefined : await load(file, settings, diagnostics);
  return print && !diagnostics.hasErrors ? stringifyJson(print(), "  ") : undefined;
}

/** The project's inputs that define conversions, which hold for all its files. */
function conversionFiles(): string[] {
  const ignored = new Diagnostics();
  const { typescript } = findInputs(resolveSettings({}, ignored), ignored);
  return typescript.filter((path) => readSource(path, ignored)?.text.includes("defineConversion"));
}

/** Gives a function, which may be called only if there were no errors. */
async function load(
  file: string,
  settings: Settings,
  diagnostics: Diagnostics,
): Promise<(() => Json) | undefined> {
  if (!statOf(file)?.isFile()) {
    const problem = statOf(file) ? `"${file}" is not a file` : `cannot find the file "${file}"`;
    diagnostics.error(undefined, problem, "name one .avdl, .avpr, .avsc or .ts file");
    return undefined;
  }
  const inputs = findInputs(settings, diagnostics);
  if (inputs.avro.length > 0) {
    const { modules, contentsOf } = loadAvro(inputs.avro, settings, diagnostics);
    const contents = contentsOf(modules[0]!);
    return () =>
      "protocol" in contents ? protocolJson(contents.protocol) : schemaJson(contents.schema);
  }
  inputs.typescript.push(...conversionFiles());
  const { modules } = await loadModules(inputs, settings, diagnostics);
  const own = modules.find(({ source }) => identityOf(source.path) === identityOf(resolve(file)));
  return () => {
    const protocols = own?.protocols.map(protocolJson) ?? [];
    if (protocols.length === 0) return schemaJson(own?.types ?? []);
    return protocols.length === 1 ? protocols[0]! : protocols;
  };
}
