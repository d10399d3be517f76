/** The model's types as TypeScript types. */
import type { Branch, Field, PrimitiveType, RecordType, Type } from "../model/types.js";
import { objectType, oneLine, unionType, type Code } from "./code.js";
import type { Scope } from "./scope.js";
import { literal, propertyName, quote } from "./syntax.js";

/** An "input" is what a sender gives, in which fields with a default may be left out. */
export type Side = "input" | "output";

export function typeSyntax(type: Type, scope: Scope, side: Side = "output"): Code {
  return unionType(alternatives(type, scope, side));
}

/** The type, or `undefined`. */
export function omissible(type: Type, scope: Scope, side: Side): Code {
  return unionType(distinct([...alternatives(type, scope, side), "undefined"]));
}

/** A property of an interface. */
export function fieldSyntax(field: Field, scope: Scope, mayOmitDefault: boolean, side: Side): Code {
  const { key, type, presence } = field;
  return presence === "defaulted" && mayOmitDefault
    ? [`${propertyName(key)}?: `, omissible(type, scope, side)]
    : [`${propertyName(key)}: `, typeSyntax(type, scope, side)];
}

export function generic(name: string, scope: Scope, ...args: Code[]): Code {
  return [`${scope.global(name)}<`, args.map((arg, at) => (at > 0 ? [", ", arg] : arg)), ">"];
}

/** The members of a union, or the type alone. */
export function alternatives(type: Type, scope: Scope, side: Side): Code[] {
  switch (type.kind) {
    case "union":
      return distinct(type.branches.flatMap((branch) => branchSyntax(branch, scope, side)));
    case "converted":
      return [scope.convertedType(type.conversion)];
    case "record":
    case "enum":
    case "fixed": {
      if (type.declared) return [scope.userType(type.declared)];
      return [
        scope.name(type, side === "input" && scope.plan.lenient.has(type) ? "Input" : "type"),
      ];
    }
    case "array": {
      if (type.view === "array") return [[operand(type.items, scope, side), "[]"]];
      const parts = type.view === "entries" ? entryTypes(type.items) : [type.items];
      const name = { set: "Set", entries: "Map", stream: "AsyncIterable" }[type.view];
      return [generic(name, scope, ...parts.map((part) => typeSyntax(part, scope, side)))];
    }
    case "map": {
      const values = typeSyntax(type.values, scope, side);
      if (type.view === "map") return [generic("Map", scope, "string", values)];
      // An alias may contain itself through an index signature, but not through `Record`.
      if (!scope.isTyped) return [objectType([["[key: string]: ", values]])];
      return [generic("Record", scope, "string", values)];
    }
    default:
      return primitiveSyntax(type, scope);
  }
}

export function entryTypes(entry: Type): Type[] {
  return (entry as RecordType).fields.map(({ type }) => type);
}

/** A type before `[]`. */
function operand(type: Type, scope: Scope, side: Side): Code {
  const members = alternatives(type, scope, side);
  const syntax = unionType(members);
  const [only] = members;
  const isCompound =
    members.length > 1 ||
    (type.kind === "union" && type.branches.some(({ tag }) => tag)) ||
    (typeof only === "string" && /[\s|&]/.test(only));
  return isCompound ? ["(", syntax, ")"] : syntax;
}

function branchSyntax({ type, tag }: Branch, scope: Scope, side: Side): Code[] {
  if (!tag) return alternatives(type, scope, side);
  const marker = `$type: ${quote(tag.name)}`;
  const value = typeSyntax(type, scope, side);
  return [
    tag.style === "box"
      ? objectType([marker, ["value: ", value]])
      : [`({ ${marker} } & `, value, ")"],
  ];
}

function primitiveSyntax({ kind, view }: PrimitiveType, scope: Scope): Code[] {
  if (view?.as === "literals") return view.values.map(literal);
  if (view?.as === "timestamp") return [scope.global("Date")];
  if (view) return [VIEW_TYPES[view.as]];
  return [kind === "bytes" ? scope.global("Uint8Array") : PLAIN_TYPES[kind]];
}

const VIEW_TYPES = {
  undefined: "undefined",
  void: "void",
  number: "number",
  date: "string",
  decimal: "string",
  buffer: "Uint8Array",
  json: "unknown",
};

const PLAIN_TYPES = {
  null: "null",
  boolean: "boolean",
  int: "number",
  long: "bigint",
  float: "number",
  double: "number",
  string: "string",
};

/** Each once, with `null` and `undefined` last, as people write them. */
function distinct(members: Code[]): Code[] {
  const rank = (code: Code): number => (code === "undefined" ? 2 : code === "null" ? 1 : 0);
  const unique = new Map(members.map((code) => [oneLine(code), code]));
  return [...unique.values()].sort((a, b) => rank(a) - rank(b));
}
