import { ts } from "ts-morph";
import { compareText, getOrAdd, groupBy } from "../collections.js";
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
  const groups = groupBy(types, (type) => checker.getTypeAtLocation(enumMemberOf(type)!.parent));
  const sorted = [...groups].sort(([a], [b]) => compareText(a.symbol.name, b.symbol.name));
  return sorted.map(([whole, members]) => {
    const read = (): Shape => {
      members.sort((a, b) => enumMemberOf(a)!.pos - enumMemberOf(b)!.pos);
      return union(members.map((member) => readMember(reader, member)));
    };
    if (!named || members.length !== membersOf(whole).length) return read();
    const node = enumMemberOf(members[0]!)!.parent;
    return getOrAdd(reader.known, whole, () => ({
      ...read(),
      declaration: reader.declaration(node),
    }));
  });
}

function readMember({ context }: ShapeReader, type: ts.Type): Shape {
  // The value of a computed member is not known until the program runs.
  if (!type.isStringLiteral() && !type.isNumberLiteral()) return scalar("double");
  const renamed = context.nameTags.name(annotationsOf(enumMemberOf(type), context.sources));
  return literal(type.value, renamed ?? (type.isNumberLiteral() ? type.symbol.name : undefined));
}
