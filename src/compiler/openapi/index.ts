import { compareText } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import { findInputs } from "../inputs.js";
import { loadModules } from "../load.js";
import { resolveSettings, type GenerateOptions } from "../settings.js";
import { openApiDocument } from "./document.js";

/** The document of all the inputs' protocols. There is no text if there are errors. */
export async function printOpenApi(
  options: GenerateOptions,
  diagnostics: Diagnostics,
): Promise<string | undefined> {
  const settings = resolveSettings(options, diagnostics);
  if (diagnostics.hasErrors) return undefined;
  const { modules } = await loadModules(findInputs(settings, diagnostics), settings, diagnostics);
  const protocols = modules
    .toSorted((a, b) => compareText(a.source.path, b.source.path))
    .flatMap((module) => module.protocols);
  if (protocols.length === 0 && !diagnostics.hasErrors) {
    diagnostics.error(
      undefined,
      "the inputs have no protocol",
      "name a file with an Avro protocol or an RpcGateway",
    );
  }
  if (diagnostics.hasErrors) return undefined;
  return JSON.stringify(openApiDocument(protocols, diagnostics), null, 2);
}
