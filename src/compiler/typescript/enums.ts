import { ts } from "ts-morph";
import { compareText } from "../compare-text.js";
import { annotationsOf } from "./jsdoc.js";
import type { ShapeReader } from "./shape-reader.js";

import { literal, scalar, union, type Shape } from "./shapes.js";
import { membersOf } from "./symbols.js";

export function enumMemberOf(type: ts.Type): ts.EnumMember | undefined {
  const declaration = type.flags & ts.TypeFlags.EnumLike ? type.symbol.valueDeclaration : undefined;
  return declaration && ts.isEnumMember(declaration) ? declaration : undefined;
}

/**
 * One shape for each `enum` that the types are members of, in the order of its declaration.
 * @param named Whether all the members of an `enum` together have its name.
 */
export function readEnumMembers(
  reader: ShapeReader,
  types: readonly ts.Type[],
  named: boolean,
): Shape[] {
  const { checker } = reader.context;
  const groups = new Map<ts.Type, ts.Type[]>();
  for (const type of types) {
    const whole = checker.getTypeAtLocation(enumMemberOf(type)!.parent);
    if (!groups.has(whole)) groups.set(whole, []);
    groups.get(whole)!.push(type);
  }
  const sorted = [...groups].sort(([a], [b]) => compareText(a.symbol.name, b.symbol.name));
  return sorted.map(([whole, members]) => {
    const isWhole = named && members.length === membersOf(whole).length;
    const known = isWhole ? reader.known.get(whole) : undefined;
    if (known) return known;
    members.sort((a, b) => enumMemberOf(a)!.pos - enumMemberOf(b)!.pos);
    const shape = union(members.map((member) => readMember(reader, member)));
    if (!isWhole) return shape;
    reader.known.set(whole, {
      ...shape,
      declaration: reader.declaration(enumMemberOf(members[0]!)!.parent),
    });
    return reader.known.get(whole)!;
  });
}

function readMember({ context }: ShapeReader, type: ts.Type): Shape {
  // The value of a computed member is not known until the program runs.
  if (!type.isStringLiteral() && !type.isNumberLiteral()) return scalar("double");
  const renamed = context.nameTags.name(annotationsOf(enumMemberOf(type), context.sources));
  return literal(type.value, renamed ?? (type.isNumberLiteral() ? type.symbol.name : undefined));
}
