/** Words for types: in the names of functions, and in the messages of encoders. */
import { listChoices } from "../../codec/describe.js";
import type { Guard } from "../model/guards.js";
import {
  isNamed,
  type Branch,
  type RecordType,
  type Type,
  type UnionType,
} from "../model/types.js";
import { describeConverted } from "./conversions.js";
import type { Scope } from "./scope.js";
import { identifier, literal, propertyName, quote, upperFirst } from "./syntax.js";
import { entryTypes } from "./type-syntax.js";

const MAX_LABEL = 48;

/** `OptionalString`, `ItemArray`, `IntOrString`. */
export function functionLabel(type: Type, scope: Scope): string {
  if (isNamed(type)) return upperFirst(scope.base(type));
  const inner = (part: Type): string => functionLabel(part, scope);
  const fitted = (start: string, end: string): string =>
    start.length > MAX_LABEL ? end : start + end;
  switch (type.kind) {
    case "converted":
      return upperFirst(identifier(type.conversion.name));
    case "array":
      if (type.view === "entries")
        return fitted(entryTypes(type.items).map(inner).join("To"), "Map");
      return fitted(inner(type.items), type.view === "set" ? "Set" : "Array");
    case "map":
      return fitted(inner(type.values), "Map");
    case "union": {
      const labels = type.branches
        .filter((branch) => !isNothing(branch))
        .map((one) => inner(one.type));
      const joined = labels.join("Or");
      const prefix = labels.length < type.branches.length ? "Optional" : "";
      return prefix + (joined === "" || joined.length > MAX_LABEL ? "Union" : joined);
    }
    default:
      return upperFirst(type.view && type.view.as !== "number" ? type.view.as : type.kind);
  }
}

/** `null or a string`. */
export function expectation({ branches, selection }: UnionType, scope: Scope): string {
  const guards = new Map(selection.map(({ branch, guard }) => [branch, guard]));
  const choices = branches.flatMap(({ type, tag }, at) => {
    if (tag) return `{ $type: ${quote(tag.name)}, ${tag.style === "box" ? "value" : "…"} }`;
    const isObject = type.kind === "record" && type.view.as === "object" && guards.has(at);
    const mark = isObject ? discriminant(guards.get(at)!) : undefined;
    return mark ? `{ ${mark}, … }` : describe(type, scope);
  });
  return listChoices([...new Set(choices)]);
}

/** `kind: "circle"`, which tells the sender more than the name of an inline type would. */
function discriminant(guard: Guard): string | undefined {
  if (guard.test === "all") return guard.guards.map(discriminant).find(Boolean);
  if (guard.test !== "property" || guard.passes.test !== "oneOf") return undefined;
  const [only, ...others] = guard.passes.values;
  if (only === undefined || others.length > 0) return undefined;
  return `${propertyName(guard.key)}: ${literal(only)}`;
}

function describe(type: Type, scope: Scope): string[] {
  switch (type.kind) {
    case "union":
      return [expectation(type, scope)];
    case "converted":
      return [describeConverted(type.conversion)];
    case "enum":
      return type.symbols.map(({ value }) => literal(value));
    case "record":
      if (type.view.as === "constant") return [literal(type.view.value)];
      return type.view.as === "wrapper" ? describeWrapped(type, scope) : [scope.base(type)];
    case "fixed":
      if (type.conversion) return [describeConverted(type.conversion)];
      return [type.view ? WORDS.decimal : `${type.size} bytes`];
    case "array":
      return [type.view === "set" ? "a Set" : type.view === "entries" ? "a Map" : "an array"];
    case "map":
      return [type.view === "map" ? "a Map" : "an object"];
    default:
      if (type.view?.as === "literals") return type.view.values.map(literal);
      return [WORDS[type.view?.as ?? type.kind]];
  }
}

/** Names the item type too: a union with a wrapped array or map has another of that kind. */
function describeWrapped({ fields }: RecordType, scope: Scope): string[] {
  const { type } = fields[0]!;
  const words = describe(type, scope);
  if (type.kind !== "array" && type.kind !== "map") return words;
  const items = functionLabel(type.kind === "array" ? type.items : type.values, scope);
  return [`${words[0]} of ${items}`];
}

const WORDS = {
  null: "null",
  undefined: "undefined",
  void: "undefined",
  boolean: "a boolean",
  int: "an integer",
  number: "an integer",
  long: "a bigint",
  float: "a number",
  double: "a number",
  bytes: "a Uint8Array",
  buffer: "a Buffer",
  string: "a string",
  timestamp: "a Date",
  date: "a date string",
  decimal: "a decimal string",
  json: "a value that JSON can hold",
};

function isNothing({ type }: Branch): boolean {
  return (
    type.kind === "null" ||
    (type.kind === "record" && type.view.as === "constant" && type.view.value == null)
  );
}
