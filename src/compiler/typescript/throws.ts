/** The errors that `@throws` declares. */
import { ts } from "ts-morph";
import type { RecordType } from "../model/types.js";
import { didYouMean } from "../suggest.js";
import type { Tag } from "./jsdoc.js";
import { errorDepth } from "./error-classes.js";
import { within } from "./places.js";
import { atomsOf, type ObjectShape } from "./shapes.js";
import type { Method } from "./signatures.js";
import {
  basesOf,
  followAlias,
  isBuiltIn,
  isTypeDeclaration,
  membersOf,
  typeParametersOf,
} from "./symbols.js";

const NAME = String.raw`[\p{ID_Start}_$][\p{ID_Continue}$.]*`;
const LINK = String.raw`\{@link(?:code|plain)?\s+(${NAME})[^}]*\}`;
const ITEM = new RegExp(
  String.raw`\s*(?:${LINK}|\{([^}]*)\}|(${NAME}))\s*([|,]|or(?=\s+\{))?`,
  "guy",
);

/** A subclass comes before its base, so that the first class that an error is an instance of is its own. */
export function lowerThrows(method: Method, tags: Tag[]): RecordType[] {
  const shapes = tags.flatMap((tag) =>
    namesIn(tag.text).flatMap((name) => errorsNamed(method, name, tag)),
  );
  const ordered: Thrown[] = [];
  for (const thrown of shapes) {
    if (ordered.some(({ shape }) => shape.id === thrown.shape.id)) continue;
    const base = ordered.findIndex(({ type }) =>
      extendsClass(method.reader.context.checker, thrown.type, type),
    );
    ordered.splice(base === -1 ? ordered.length : base, 0, thrown);
  }
  const place = within(method.place, "error", undefined);
  const types = ordered.map(({ shape }) => method.lowering.root(shape, place));
  return types.filter((type) => type.kind === "record");
}

function extendsClass(checker: ts.TypeChecker, type: ts.Type, base: ts.Type): boolean {
  return basesOf(checker, type).some(
    (one) => one.symbol === base.symbol || extendsClass(checker, one, base),
  );
}

interface Thrown {
  type: ts.Type;
  shape: ObjectShape;
}

interface Name {
  text: string;
  /** A word without braces may be the start of a sentence. */
  bare: boolean;
}

function namesIn(text: string): Name[] {
  const names: Name[] = [];
  for (const [, link, braced, word, separator] of text.matchAll(ITEM)) {
    const bare = word !== undefined && (names.length > 0 || word !== text);
    for (const one of (link ?? braced ?? word!).split(/[|,]/)) {
      names.push({ text: one.trim().replace(/\.$/, ""), bare });
    }
    if (separator === undefined) break;
  }
  return names;
}

function errorsNamed(method: Method, { text, bare }: Name, { location }: Tag): Thrown[] {
  const { context } = method.reader;
  const { checker, sources } = context;
  const refuse = (problem: string, help: string): Thrown[] => {
    sources.diagnostics.error(location, `"${method.path}" throws "${text}", ${problem}`, help);
    return [];
  };
  const symbol = resolve(checker, text, method.node!);
  const node = symbol?.declarations?.find(isTypeDeclaration);
  if (text === "RpcError") return [];
  if (symbol === undefined || node === undefined) {
    if (bare && !/^\p{Lu}.*(\p{Ll}\p{Lu}|\.)/u.test(text)) return [];
    const meaning = ts.SymbolFlags.Class | ts.SymbolFlags.Alias;
    const known = checker.getSymbolsInScope(method.node!, meaning).map(({ name }) => name);
    return refuse("which is unknown", didYouMean(text, known) ?? "import the class into this file");
  }
  const type = checker.getDeclaredTypeOfSymbol(symbol);
  const areErrors = membersOf(type).every((one) => errorDepth(context, one) !== undefined);
  if (isBuiltIn(context, symbol) && (areErrors || bare)) {
    const message = `"${method.path}" throws "${text}", which reaches the caller as an RpcError`;
    if (areErrors)
      sources.advise(location, message, "to send it as it is, declare a class that extends Error");
    return [];
  }
  if (typeParametersOf(node).some((one) => !one.default))
    return refuse("which is generic", "declare a subclass with concrete types");
  return membersOf(type).flatMap((member) => {
    const [shape] = atomsOf(method.reader.read(member));
    if (shape?.kind === "object" && shape.error) return [{ type: member, shape }];
    if (shape?.kind === "converted")
      return refuse("which has a conversion", "remove that: an error is sent by its fields");
    const fault = shape?.kind === "invalid" && !shape.fault.behaviour ? shape.fault : undefined;
    if (fault) return refuse(`but that ${fault.problem}`, fault.help);
    return refuse(
      "which is not a class that extends Error",
      `write: export class ${symbol.name} extends Error`,
    );
  });
}

function resolve(checker: ts.TypeChecker, name: string, scope: ts.Node): ts.Symbol | undefined {
  const [first, ...members] = name.split(".");
  const meaning = members.length > 0 ? ts.SymbolFlags.Namespace : ts.SymbolFlags.Type;
  let symbol = checker.resolveName(first!, scope, meaning, false);
  for (const member of members) {
    const exports = symbol ? checker.getExportsOfModule(followAlias(checker, symbol)) : [];
    symbol = exports.find((one) => one.name === member);
  }
  return symbol && followAlias(checker, symbol);
}
