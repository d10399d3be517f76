/** Turns the model into TypeScript modules and `.avpr` files. */
import { stringifyJson } from "../../codec/json.js";
import { compareText } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import { protocolJson } from "../model/avro-json.js";
import type { Module } from "../model/modules.js";
import { portableRelative } from "../paths.js";
import { aliasCodecView, forwardedCodecs, namedCodecView } from "./codec-view.js";
import { Coders } from "./coders.js";
import { protocolPaths } from "./files.js";
import type { EmitOptions, OutputFile } from "./options.js";
import { planOutput, type Plan } from "./plan.js";
import { protocolView } from "./protocol-view.js";
import { checkCodecLimits, checkProtocolLimits } from "./schema-limits.js";
import { Scope } from "./scope.js";
import { escapeInvisible } from "./syntax.js";
import { moduleTemplate } from "./templates.js";

export type { EmitOptions, OutputFile };

/** Writes nothing. The files are sorted by path, and do not depend on the order of `modules`. */
export function emit(
  modules: readonly Module[],
  options: EmitOptions,
  diagnostics: Diagnostics,
): OutputFile[] {
  const plan = planOutput(modules, options, diagnostics);
  const sources = [...plan.paths].map(([module, path]) => ({
    path,
    text: moduleText(module, plan),
  }));
  const protocols = [...protocolPaths(plan.paths)].map(([protocol, path]) => {
    const text = `${stringifyJson(protocolJson(protocol), "  ")}\n`;
    checkProtocolLimits(protocol, text.length, diagnostics);
    return { path, text };
  });
  checkCodecLimits(
    modules.flatMap(({ types }) => types),
    diagnostics,
  );
  return [...sources, ...protocols].sort((a, b) => compareText(a.path, b.path));
}

function moduleText(module: Module, plan: Plan): string {
  const scope = new Scope(plan, module);
  const coders = new Coders(scope);
  const codecs = [
    ...module.types.map((type) => namedCodecView(type, coders)),
    ...module.aliases
      .filter((alias) => !scope.isForwarded(alias))
      .map((alias) => aliasCodecView(alias, coders)),
  ];
  const forwarded = forwardedCodecs(scope);
  const protocols = module.protocols.map((protocol) => protocolView(protocol, coders));
  return moduleTemplate()({
    source: escapeInvisible(portableRelative(plan.options.root, module.source.path)),
    imports: scope.importStatements(),
    forwarded,
    isEmpty: !forwarded && codecs.length + protocols.length === 0,
    codecs,
    protocols,
    helpers: coders.helpers,
  });
}
