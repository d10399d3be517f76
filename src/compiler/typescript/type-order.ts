/** Orders the members of a union that nobody wrote out: by kind and name, or else by what they hold. */
import { createHash } from "node:crypto";
import { ts } from "ts-morph";
import { compareText, getOrAdd } from "../collections.js";
import { isDeclared, isSymbolKeyed, membersOf, partsOf, typeArgumentsOf } from "./symbols.js";

/** Types that are the same down to this level are merged anyway. */
const MAX_LEVELS = 6;

export function sortTypes(checker: ts.TypeChecker, types: readonly ts.Type[]): ts.Type[] {
  return types.toSorted((a, b) => {
    if (a.isNumberLiteral() && b.isNumberLiteral()) return a.value - b.value;
    let order = 0;
    for (let level = 0; order === 0 && level <= MAX_LEVELS; level++) {
      order = compareText(sortKey(checker, a, level), sortKey(checker, b, level));
    }
    return order;
  });
}

const sortKeys = new WeakMap<ts.Type, string[]>();

function sortKey(checker: ts.TypeChecker, type: ts.Type, level: number): string {
  const keys = getOrAdd(sortKeys, type, () => []);
  return (keys[level] ??= level === 0 ? essence(checker, type) : digest(checker, type, level));
}

/** What stays the same when an object gains an optional property: its name, or its tags and keys. */
function essence(checker: ts.TypeChecker, type: ts.Type): string {
  if (type.isStringLiteral()) return `string ${type.value}`;
  if (type.isNumberLiteral()) return `number ${type.value}`;
  const primitive = primitiveIn(type);
  if (primitive?.isLiteral() && primitive !== type) return essence(checker, primitive);
  if (primitive && primitive.flags & ts.TypeFlags.StringLike) return "string";
  if (primitive && primitive.flags & ts.TypeFlags.NumberLike) return "number";
  if (primitive) return checker.typeToString(primitive);
  if (checker.isTupleType(type)) return "tuple";
  const name = declaredName(type);
  if (name !== undefined) return `named ${name}`;
  const required = propertiesOf(type).filter(({ flags }) => !(flags & ts.SymbolFlags.Optional));
  const tags = required.flatMap((property) => {
    const value = checker.getTypeOfSymbol(property);
    return value.flags & ts.TypeFlags.Literal
      ? [`${property.name} ${essence(checker, value)}`]
      : [];
  });
  return `object ${tags.join(" ")} ${required.map((property) => property.name).join(" ")}`;
}

/** Of a fixed length, however much the type holds. */
function digest(checker: ts.TypeChecker, type: ts.Type, level: number): string {
  const inner = (child: ts.Type): string[] =>
    membersOf(child)
      .map((one) => sortKey(checker, one, level - 1))
      .sort();
  const isOpaque =
    primitiveIn(type) !== undefined ||
    checker.isArrayLikeType(type) ||
    declaredName(type) !== undefined;
  const properties = isOpaque ? [] : propertiesOf(type);
  const parts = [
    sortKey(checker, type, 0),
    typeArgumentsOf(checker, type).map(inner),
    properties.map((property) => [property.name, inner(checker.getTypeOfSymbol(property))]),
    isOpaque ? [] : checker.getIndexInfosOfType(type).map((index) => inner(index.type)),
  ];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

function primitiveIn(type: ts.Type): ts.Type | undefined {
  return partsOf(type).find(({ flags }) => !(flags & ts.TypeFlags.Object));
}

function declaredName(type: ts.Type): string | undefined {
  return isDeclared(type) ? type.getSymbol()?.name : undefined;
}

function propertiesOf(type: ts.Type): ts.Symbol[] {
  const named = type.getProperties().filter((property) => !isSymbolKeyed(property));
  return named.sort((a, b) => compareText(a.name, b.name));
}
