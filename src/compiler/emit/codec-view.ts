/** The view of one type: its declarations, its two functions and its codec. */
import type { Json } from "../../codec/json.js";
import type { Hints } from "../../codec/schema-parts.js";
import { typeDefinition, typeReference } from "../model/avro-json.js";
import { namedTypesIn, referencesOf } from "../model/graph.js";
import { namedHints, referenceHints } from "../model/json-hints.js";
import type { TypeAlias } from "../model/modules.js";
import { isError, type EnumType, type NamedType } from "../model/types.js";
import { array, format, object, slot, typeArguments } from "./code.js";
import type { Bodies, Coders } from "./coders.js";
import { aliasDeclarations, typeDeclarations } from "./declarations.js";
import { readPrimitive, writePrimitive } from "./primitives.js";
import { recordBodies } from "./records.js";
import type { Scope } from "./scope.js";
import { jsonLiteral, literal, lowerFirst, quote } from "./syntax.js";
import type { View } from "./templates.js";

export function namedCodecView(type: NamedType, coders: Coders): View {
  const { scope } = coders;
  const constants: string[] = [];
  return {
    ...codecHead(type, scope),
    ...coders.functions(type),
    declarations: typeDeclarations(type, scope),
    constants,
    functions: coders.views(type, namedBodies(type, coders, constants)),
    ...schemaView(typeDefinition(type), referencesOf(type), namedHints(type), scope),
  };
}

export function aliasCodecView(alias: TypeAlias, coders: Coders): View {
  const { scope } = coders;
  return {
    ...codecHead(alias, scope),
    ...coders.functions(alias.type),
    declarations: aliasDeclarations(alias, scope),
    constants: [],
    functions: [],
    ...schemaView(
      typeReference(alias.type),
      namedTypesIn([alias.type]),
      referenceHints(alias.type),
      scope,
    ),
  };
}

/** The statement that exports other modules' codecs again, or "". */
export function forwardedCodecs(scope: Scope): string {
  const items = scope.module.aliases
    .filter((alias) => scope.isForwarded(alias))
    .map((alias) => {
      const [local, name] = [alias.type as NamedType, alias].map((one) => scope.name(one, "Codec"));
      return local === name ? name! : `${local} as ${name}`;
    });
  return items.length === 0 ? "" : format(["export ", object(items), ";"]);
}

/** The members of a `SchemaPart`. */
export function schemaView(definition: Json, uses: NamedType[], hints: Hints, scope: Scope): View {
  const codecs = uses.map((type) => scope.name(type, "Codec"));
  return {
    definition: slot("definition: ", jsonLiteral(definition), ",", 1),
    uses: codecs.length > 0 && slot("uses: () => ", array(codecs), ",", 1),
    json: slot("json: ", jsonLiteral(hints as Json), ",", 1),
  };
}

/** The type arguments of a codec or a protocol. `@__PURE__` lets a bundler drop an unused one. */
export function typesSlot(name: string, type: string, args: string[], define: string): string {
  const after = ` = /* @__PURE__ */ ${define}({`;
  return slot(`export const ${name}: ${type}`, typeArguments(args), after).slice(1, -1);
}

function codecHead(definition: NamedType | TypeAlias, scope: Scope): View {
  const Codec = scope.runtimeType("Codec");
  const args = codecArguments(definition, scope);
  const name = scope.name(definition, "Codec");
  const defineCodec = scope.runtime("defineCodec");
  const key = quote(lowerFirst(scope.base(definition)));
  return { name, Codec, types: typesSlot(name, Codec, args, defineCodec), defineCodec, key };
}

function codecArguments(definition: NamedType | TypeAlias, scope: Scope): string[] {
  if (definition.declared) return [scope.userType(definition.declared)];
  const output = scope.name(definition, "type");
  const input = scope.plan.exports.get(definition)!.names.Input;
  if (input === undefined) return [output];
  return [output, "kind" in definition && isError(definition) ? `${output} | ${input}` : input];
}

function namedBodies(type: NamedType, coders: Coders, constants: string[]): Bodies {
  const { scope } = coders;
  if (type.kind === "record") return recordBodies(type, coders);
  if (type.kind === "enum") return enumBodies(type, scope, constants);
  return {
    write: [[writePrimitive(type, { value: "value", key: "key" }, scope), ";"]],
    read: [["return ", readPrimitive(type, scope), ";"]],
  };
}

function enumBodies(type: EnumType, scope: Scope, constants: string[]): Bodies {
  const exported = scope.plan.exports.get(type)!.names.Symbols;
  const name = exported ?? scope.claim(`${lowerFirst(scope.base(type))}Symbols`);
  const values = array(type.symbols.map(({ value }) => literal(value)));
  constants.push(format([`${exported ? "export " : ""}const ${name} = `, values, " as const;"]));
  return {
    write: [`writer.symbol(value, key, ${name});`],
    read: [`return reader.symbol(${name});`],
  };
}
