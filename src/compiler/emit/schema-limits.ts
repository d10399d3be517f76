/** A peer with another version is sent the whole schema, and parses it within limits. */
import { stringifyJson, type Json } from "../../codec/json.js";
import { LimitError } from "../../codec/limits.js";
import { parseProtocol, parseSchema } from "../../codec/resolution/parse.js";
import { parseSchemaText } from "../../codec/resolution/schema-text.js";
import type { Diagnostics } from "../diagnostics.js";
import { protocolJson, schemaJson } from "../model/avro-json.js";
import { postOrder, referencesOf } from "../model/graph.js";
import type { Module } from "../model/modules.js";
import type { Named, NamedType } from "../model/types.js";

/** Fewer types are far within every limit, and not worth the time. */
const MIN_TYPES = 200;

/** Of the codecs, only the one that nests deepest is tried: trying each would take quadratic time. */
export function warnOfLargeSchemas(modules: readonly Module[], diagnostics: Diagnostics): void {
  const check = ({ name, location }: Named, json: Json, parse: (text: string) => unknown): void => {
    try {
      parse(stringifyJson(json));
    } catch (error) {
      if (!(error instanceof LimitError)) return;
      diagnostics.warning(
        location,
        `"${name}" will work only with the very same version of itself, as ${error.message}`,
        "split it, or shorten the longest chain of types that hold one another",
      );
    }
  };
  for (const protocol of modules.flatMap(({ protocols }) => protocols)) {
    if (protocol.types.length >= MIN_TYPES) check(protocol, protocolJson(protocol), parseProtocol);
  }
  const deepest = deepestOf(modules.flatMap(({ types }) => types));
  if (deepest) check(deepest, schemaJson(deepest), (text) => parseSchema(parseSchemaText(text)));
}

function deepestOf(types: NamedType[]): NamedType | undefined {
  const depths = new Map<NamedType, number>();
  let [deepest, greatest]: [NamedType | undefined, number] = [undefined, MIN_TYPES];
  for (const type of postOrder(types, referencesOf).order) {
    const below = referencesOf(type).reduce(
      (most, used) => Math.max(most, depths.get(used) ?? 0),
      0,
    );
    depths.set(type, below + 1);
    if (below >= greatest) [deepest, greatest] = [type, below];
  }
  return deepest;
}
