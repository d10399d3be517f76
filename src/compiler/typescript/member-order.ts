/** The order of an object type's members: as written, bases first, or else sorted by name. */
import { ts } from "ts-morph";
import { compareText } from "../collections.js";
import { basesOf, hasObjectFlag } from "./symbols.js";

export function orderedProperties(checker: ts.TypeChecker, type: ts.Type): ts.Symbol[] {
  const properties = new Map(type.getProperties().map((one) => [one.escapedName, one]));
  const ordered = keysInOrder(checker, type).flatMap((key) => properties.get(key) ?? []);
  return [...new Set([...ordered, ...byName(type.getProperties())])];
}

function keysInOrder(checker: ts.TypeChecker, type: ts.Type): ts.__String[] {
  if (type.isIntersection()) return type.types.flatMap((part) => keysInOrder(checker, part));
  const declarations = type.getSymbol()?.declarations?.filter(listsMembers) ?? [];
  if (declarations.length === 0 || hasObjectFlag(type, ts.ObjectFlags.Mapped)) {
    return byName(type.getProperties()).map(({ escapedName }) => escapedName);
  }
  // What other files add to an interface is met in an order that depends on the program.
  const home =
    declarations.find((node) => !ts.findAncestor(node, isAugmentation)) ?? declarations[0]!;
  const own = new Set<ts.Node>(
    declarations.filter((node) => node.getSourceFile() === home.getSourceFile()),
  );
  const written = type.getProperties().flatMap(({ escapedName, declarations: members }) => {
    const member = members?.find(({ parent }) => own.has(parent) || own.has(parent.parent));
    return member ? [{ escapedName, position: member.pos }] : [];
  });
  return [
    ...basesOf(checker, type).flatMap((base) => keysInOrder(checker, base)),
    ...written.sort((a, b) => a.position - b.position).map(({ escapedName }) => escapedName),
  ];
}

function listsMembers(node: ts.Node): boolean {
  return ts.isInterfaceDeclaration(node) || ts.isClassLike(node) || ts.isTypeLiteralNode(node);
}

function isAugmentation(node: ts.Node): boolean {
  return ts.isModuleDeclaration(node) && ts.isStringLiteral(node.name);
}

function byName(properties: ts.Symbol[]): ts.Symbol[] {
  return properties.toSorted((a, b) => compareText(a.name, b.name));
}
