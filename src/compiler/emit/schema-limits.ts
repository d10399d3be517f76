/** A peer with another version is sent the whole schema, and parses it within limits. */
import { stringifyJson, type Json } from "../../codec/json.js";
import { LimitError } from "../../codec/limits.js";
import { parseProtocol, parseSchema } from "../../codec/resolution/parse.js";
import { MAX_SCHEMA_LENGTH, parseSchemaText } from "../../codec/resolution/schema-text.js";
import type { Diagnostics } from "../diagnostics.js";
import { protocolJson, schemaJson } from "../model/avro-json.js";
import { postOrder, protocolTypes, reachedFrom, referencesOf } from "../model/graph.js";
import type { Protocol } from "../model/modules.js";
import type { Named, NamedType } from "../model/types.js";

/** A shorter chain of types is far within the limits, and not worth the time of a trial. */
const MIN_CHAIN = 200;

/** @param length That of its `.avpr`. */
export function checkProtocolLimits(
  protocol: Protocol,
  length: number,
  diagnostics: Diagnostics,
): void {
  const { depth } = postOrder(protocolTypes(protocol), referencesOf);
  if (depth < MIN_CHAIN && length < MAX_SCHEMA_LENGTH / 2) return;
  tryParsing(protocol, protocolJson(protocol), parseProtocol, diagnostics);
}

/** Only the type that nests deepest is tried: trying each would take quadratic time. */
export function checkCodecLimits(types: NamedType[], diagnostics: Diagnostics): void {
  const depths = new Map<NamedType, number>();
  let [deepest, greatest]: [NamedType | undefined, number] = [undefined, MIN_CHAIN];
  for (const type of reachedFrom(types)) {
    const below = referencesOf(type).reduce((most, one) => Math.max(most, depths.get(one) ?? 0), 0);
    depths.set(type, below + 1);
    if (below >= greatest) [deepest, greatest] = [type, below];
  }
  const parse = (text: string): unknown => parseSchema(parseSchemaText(text));
  if (deepest) tryParsing(deepest, schemaJson(deepest), parse, diagnostics);
}

function tryParsing(
  { name, location }: Named,
  json: Json,
  parse: (text: string) => unknown,
  diagnostics: Diagnostics,
): void {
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
}
