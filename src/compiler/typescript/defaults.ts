/** `@default`: a literal in a doc comment, as the JSON that Avro wants for it. */
import { ts } from "ts-morph";
import { builtIns } from "../../codec/built-ins.js";
import { isDay } from "../../codec/date.js";
import type { Json } from "../../codec/json.js";
import type {
  Conversion,
  EnumType,
  Field,
  PrimitiveType,
  RecordType,
  Type,
  UnionType,
} from "../model/types.js";
import { tagsNamed, type Annotations, type Tag } from "./jsdoc.js";
import type { Sources } from "./sources.js";

/** A bare name, as in `@default Color.Red`. */
class Word {
  readonly text: string;
  constructor(text: string) {
    this.text = text;
  }
}

type Value = null | boolean | number | bigint | string | Word | Value[] | Map<string, Value>;

export class Defaults {
  readonly #sources: Sources;
  readonly #requests: [Field, Tag][] = [];

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  /** Takes effect in `apply`, when the field's type is complete. */
  request(field: Field, tag: Tag): void {
    this.#requests.push([field, tag]);
  }

  apply(): void {
    for (const [field, tag] of this.#requests.splice(0).reverse()) {
      const value = parse(tag.text);
      if (value !== undefined && field.type.kind === "union")
        field.type = withBranchFirst(field.type, value);
      const json = value === undefined ? undefined : toJson(value, field.type);
      if (json === undefined) this.#refuse(tag, value, `the type of "${field.key}"`);
      else field.default = json;
    }
  }

  setForEnum(type: EnumType, annotations: Annotations): void {
    const [tag] = tagsNamed(annotations, "default");
    if (tag === undefined) return;
    const value = parse(tag.text);
    const symbol = value === undefined ? undefined : symbolFor(value, type);
    if (symbol === undefined) this.#refuse(tag, value, `"${type.name}"`);
    else type.default = symbol;
  }

  /** Prose is common after this tag, and declaration files are seldom the user's to correct. */
  #refuse({ text, location }: Tag, value: Value | undefined, subject: string): void {
    const help = 'write a literal of that type, such as 0, "text", [] or { "a": 1 }';
    const isLiteral = value !== undefined && !(value instanceof Word);
    const sources = this.#sources;
    const isOwn = !sources.isLibrary(location.file) && !/\.d\.[cm]?ts$/.test(location.file.path);
    if (isLiteral && isOwn) {
      sources.diagnostics.error(location, `the default ${text} does not fit ${subject}`, help);
    } else sources.advise(location, `@default is ignored, as it is no value of ${subject}`, help);
  }
}

function parse(text: string): Value | undefined {
  const source = `(${text.replace(/^`([^`]*)`$/, "$1")}\n)`;
  const file = ts.createSourceFile("default.ts", source, ts.ScriptTarget.Latest);
  const [statement, ...others] = file.statements;
  const { parseDiagnostics } = file as { parseDiagnostics?: unknown[] };
  const isClean = others.length === 0 && parseDiagnostics?.length === 0;
  return isClean && statement && ts.isExpressionStatement(statement)
    ? evaluate(statement.expression)
    : undefined;
}

const KEYWORDS = new Map<ts.SyntaxKind, Value>([
  [ts.SyntaxKind.NullKeyword, null],
  [ts.SyntaxKind.TrueKeyword, true],
  [ts.SyntaxKind.FalseKeyword, false],
]);

function evaluate(node: ts.Expression): Value | undefined {
  if (ts.isParenthesizedExpression(node)) return evaluate(node.expression);
  if (ts.isStringLiteralLike(node)) return node.text;
  if (ts.isNumericLiteral(node)) return Number(node.text);
  if (ts.isBigIntLiteral(node)) return BigInt(node.text.slice(0, -1));
  if (ts.isIdentifier(node)) return new Word(node.text);
  if (ts.isPropertyAccessExpression(node)) return new Word(node.name.text);
  if (ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.MinusToken) {
    const value = evaluate(node.operand);
    return typeof value === "number" || typeof value === "bigint" ? -value : undefined;
  }
  if (ts.isArrayLiteralExpression(node)) return complete(node.elements.map(evaluate));
  if (!ts.isObjectLiteralExpression(node)) return KEYWORDS.get(node.kind);
  const entries = node.properties.map((member): [string, Value] | undefined => {
    const value = ts.isPropertyAssignment(member) ? evaluate(member.initializer) : undefined;
    return value !== undefined && "text" in member.name! ? [member.name.text, value] : undefined;
  });
  return complete(entries) && new Map(complete(entries));
}

function complete<T>(items: (T | undefined)[]): T[] | undefined {
  return items.includes(undefined) ? undefined : (items as T[]);
}

/** Most implementations want the default to be of a union's first branch. */
function withBranchFirst(type: UnionType, value: Value): UnionType {
  const first = type.branches.findIndex((branch) => toJson(value, branch.type) !== undefined);
  if (first <= 0) return type;
  const moved = (index: number): number =>
    index === first ? 0 : index < first ? index + 1 : index;
  return {
    kind: "union",
    branches: [type.branches[first]!, ...type.branches.toSpliced(first, 1)],
    selection: type.selection.map(({ guard, branch }) => ({ guard, branch: moved(branch) })),
  };
}

function toJson(value: Value, type: Type): Json | undefined {
  switch (type.kind) {
    case "union":
      return toJson(value, type.branches[0]!.type);
    case "converted": {
      const json = toJson(value, type.wire);
      return json !== undefined && converts(type.conversion, decoded(json, type.wire))
        ? json
        : undefined;
    }
    case "enum":
      return symbolFor(value, type);
    case "array":
      return Array.isArray(value)
        ? complete(value.map((item) => toJson(item, type.items)))
        : undefined;
    case "map":
      return value instanceof Map && [...value.keys()].every((key) => converts(type.keys, key))
        ? objectOf([...value].map(([key, item]) => [key, toJson(item, type.values)]))
        : undefined;
    case "record":
      return recordJson(value, type);
    case "fixed":
      return undefined;
    default:
      return primitiveJson(value, type);
  }
}

/** Whether a reader could make a value of it. A user's conversion cannot be run here. */
function converts(conversion: Conversion | undefined, wire: unknown): boolean {
  // Not every Node has Float16Array.
  if (!conversion || conversion.source || !(conversion.name in globalThis)) return true;
  try {
    builtIns[conversion.name as keyof typeof builtIns].fromWire(wire as never);
    return true;
  } catch {
    return false;
  }
}

/** As a reader gives it, for the wire types of built-in conversions. */
function decoded(json: Json, wire: Type): unknown {
  if (wire.kind === "array") return (json as Json[]).map((item) => decoded(item, wire.items));
  if (wire.kind === "bytes") return Buffer.from(json as string, "latin1");
  if (wire.kind === "float") return Math.fround(json as number);
  return wire.kind === "long" && !wire.view ? BigInt(json as number | bigint) : json;
}

function objectOf(entries: [string, Json | undefined][]): Json | undefined {
  return entries.some(([, json]) => json === undefined)
    ? undefined
    : (Object.fromEntries(entries) as Json);
}

function symbolFor(value: Value, { symbols }: EnumType): string | undefined {
  if (!(value instanceof Word)) return symbols.find((symbol) => symbol.value === value)?.name;
  // A member of a string `enum` is usually its value in another case.
  const fold = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  const alike = symbols.filter((symbol) => fold(String(symbol.value)) === fold(value.text));
  return (
    symbols.find(({ name }) => name === value.text) ?? (alike.length === 1 ? alike[0] : undefined)
  )?.name;
}

function recordJson(value: Value, { view, fields }: RecordType): Json | undefined {
  if (view.as === "constant") return value === view.value ? {} : undefined;
  if (view.as === "wrapper")
    return objectOf(fields.map(({ name, type }) => [name, toJson(value, type)]));
  const isTuple = view.as === "tuple" && Array.isArray(value);
  const given = isTuple ? new Map(value.map((item, index) => [String(index), item])) : value;
  const isField = (key: string): boolean => fields.some((field) => field.key === key);
  if (!(given instanceof Map) || ![...given.keys()].every(isField)) return undefined;
  return objectOf(
    fields.map(({ name, key, type, default: fallback }) => [
      name,
      given.has(key) ? toJson(given.get(key)!, type) : fallback,
    ]),
  );
}

function primitiveJson(value: Value, { kind, view }: PrimitiveType): Json | undefined {
  if (view?.as === "json") return jsonText(value);
  if (view?.as === "literals" && !isAmong(value, view.values)) return undefined;
  if (view?.as === "timestamp" && typeof value === "string") return millisOf(value);
  switch (kind) {
    case "null":
      if (view) return value instanceof Word && value.text === "undefined" ? null : undefined;
      return value === null ? null : undefined;
    case "int":
      return typeof value === "number" && (value | 0) === value ? value : undefined;
    case "long":
      if (typeof value !== "bigint")
        return Number.isSafeInteger(value) ? (value as number) : undefined;
      if (Number.isSafeInteger(Number(value))) return Number(value);
      return view?.as !== "number" && BigInt.asIntN(64, value) === value ? value : undefined;
    case "float":
    case "double":
      return Number.isFinite(value) ? (value as number) : undefined;
    case "bytes":
      return Array.isArray(value) && value.every((byte) => byte === ((byte as number) & 255))
        ? String.fromCharCode(...(value as number[]))
        : undefined;
    default:
      return typeof value === kind ? (value as Json) : undefined;
  }
}

/** Only a text that means the same in every time zone, and whose day exists. */
function millisOf(text: string): number | undefined {
  const day = /^\d{4}-\d\d-\d\d/.exec(text)?.[0];
  if (day !== undefined && !isDay(day)) return undefined;
  const millis = text === day || /(Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(millis) ? undefined : millis;
}

/** `1` may stand for `1n`. */
function isAmong(value: Value, literals: unknown[]): boolean {
  return (
    literals.includes(value) ||
    (Number.isInteger(value) && literals.includes(BigInt(value as number)))
  );
}

function jsonText(value: Value): string | undefined {
  let isJson = true;
  const text = JSON.stringify(value, (_, item: Value) => {
    if (!(item instanceof Word) && typeof item !== "bigint")
      return item instanceof Map ? Object.fromEntries(item) : item;
    isJson = false;
    return null;
  });
  return isJson ? text : undefined;
}
