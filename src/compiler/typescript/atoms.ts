/** Reads a type that is not a union. */
import { ts } from "ts-morph";
import { once } from "../collections.js";
import { readPlatformType } from "./built-ins.js";
import { readObject } from "./objects.js";
import type { ShapeReader } from "./shape-reader.js";
import { invalid, literal, scalar, union } from "./shapes.js";
import type { Fault, Members, Property, ScalarKind, Shape } from "./shapes.js";
import {
  basesOf,
  builtInName,
  hasObjectFlag,
  isGateway,
  isSymbolKeyed,
  partsOf,
  typeArgumentsOf,
} from "./symbols.js";
import { unwrap, writtenArgument, writtenAt, type Written } from "./written.js";

const Flags = ts.TypeFlags;

export const UNRESOLVABLE: Fault = {
  problem: "has a type that TypeScript cannot work out",
  help: "run tsc: the type may name itself, lack a type argument or expand without end",
  fatal: true,
};

const SCALARS: [ts.TypeFlags, ScalarKind][] = [
  [Flags.StringLike, "string"],
  [Flags.NumberLike, "double"],
  [Flags.BigIntLike, "bigint"],
  [Flags.Null, "null"],
  [Flags.VoidLike, "undefined"],
  [Flags.Any | Flags.Unknown | Flags.NonPrimitive, "json"],
];

const NUMBER_MARKS: [string, ScalarKind][] = [
  ["__avroInt", "int"],
  ["__avroLong", "long"],
  ["__avroFloat", "float"],
];

export function readAtom(reader: ShapeReader, type: ts.Type, written: Written | undefined): Shape {
  const { checker } = reader.context;
  // The `any` that stands for an error is another object than the one that users write.
  if (type.flags & Flags.Any && (type as { intrinsicName?: string }).intrinsicName !== "any") {
    return invalid(UNRESOLVABLE);
  }
  const converted = reader.conversions.find(type);
  if (converted) return converted;
  if (type.isStringLiteral() || type.isNumberLiteral()) return literal(type.value);
  if (type.flags & Flags.BooleanLiteral) return literal(checker.typeToString(type) === "true");
  if (type.flags & Flags.BigIntLiteral) {
    const { negative, base10Value } = (type as ts.BigIntLiteralType).value;
    return literal(BigInt(negative ? `-${base10Value}` : base10Value));
  }
  const kind = SCALARS.find(([flags]) => type.flags & flags)?.[1];
  if (kind) return scalar(kind);
  if (type.flags & Flags.ESSymbolLike) {
    return invalid({
      problem: "is a symbol, which cannot be sent",
      help: "write a union of string literals",
    });
  }
  if (!(type.flags & (Flags.Object | Flags.Intersection))) {
    // Only `@throws` names a generic class without its arguments.
    const widest = type.isTypeParameter() && (type.getConstraint() ?? type.getDefault());
    if (widest) return reader.read(widest);
    const problem = `has the type ${checker.typeToString(type)}, which is not known until it is used`;
    return invalid({ problem, help: "write a concrete type" });
  }
  const original = mappedBuiltIn(reader, type);
  if (original) return reader.read(original);
  const special = type.isIntersection()
    ? readBranded(reader, type, written)
    : readBuiltIn(reader, type, written);
  return special ?? refuseBehaviour(reader, type) ?? readObject(reader, type, written);
}

/**
 * `DeepPartial<T>` maps the methods of a `Date` or a branded string as it does any members, but
 * the value is still what it was.
 */
function mappedBuiltIn(reader: ShapeReader, type: ts.Type): ts.Type | undefined {
  const { context } = reader;
  if (!hasObjectFlag(type, ts.ObjectFlags.Mapped)) return undefined;
  const { length } = type.getProperties();
  // The `T` of `keyof T`, which the checker notes when it lists the properties.
  const source = (type as { modifiersType?: ts.Type }).modifiersType;
  if (source === undefined || length === 0) return undefined;
  if (context.checker.getApparentType(source).getProperties().length !== length) return undefined;
  const isOpaque = (part: ts.Type): boolean =>
    !(part.flags & (Flags.Object | Flags.NonPrimitive | Flags.Any | Flags.Unknown | Flags.Union)) ||
    context.checker.isArrayLikeType(part) ||
    /^(Date|URL.*|.*Array(Buffer)?|DataView|(Readonly)?(Set|Map))$/.test(
      builtInName(context, part) ?? "",
    ) ||
    reader.conversions.find(part)?.kind === "converted" ||
    part.getSymbol()?.name === "Buffer";
  return partsOf(source).some(isOpaque) ? source : mappedBuiltIn(reader, source);
}

function refuseBehaviour({ context }: ShapeReader, type: ts.Type): Shape | undefined {
  if (type.getCallSignatures().length > 0 || type.getConstructSignatures().length > 0) {
    const help = "send data instead; for a callback, return an AsyncIterable";
    return invalid({ problem: "is a function, which cannot be sent", help, behaviour: true });
  }
  if (!isGateway(context.checker, type)) return undefined;
  const help = "send its getAddress() as a string, and connect to that";
  return invalid({ problem: "is a gateway, which cannot be sent", help, behaviour: true });
}

/** A primitive or a built-in type, intersected with marks that exist only for the compiler. */
function readBranded(
  reader: ShapeReader,
  type: ts.IntersectionType,
  written: Written | undefined,
): Shape | undefined {
  const { checker } = reader.context;
  const primitive = type.types.find(({ flags }) => !(flags & (Flags.Object | Flags.NonPrimitive)));
  if (primitive) {
    const shape = reader.read(primitive);
    const mark = shape.kind === "double" && NUMBER_MARKS.find(([key]) => type.getProperty(key));
    return mark ? scalar(mark[1]) : shape;
  }
  const syntax = written && ts.isIntersectionTypeNode(written.node) ? written.node.types : [];
  for (const part of type.types) {
    const node = syntax.find((one) => checker.getTypeFromTypeNode(one).symbol === part.symbol);
    const shape =
      reader.conversions.find(part) ??
      readBuiltIn(reader, part, unwrap(checker, node && { node, bindings: written!.bindings }));
    if (shape === undefined || shape.kind === "json") continue;
    return refuseAdditions(type, part) ?? shape;
  }
  return undefined;
}

/** Only the items of an array travel, so a property beside them would be lost. */
function refuseAdditions(type: ts.Type, builtIn: ts.Type): Shape | undefined {
  const isMark = (property: ts.Symbol): boolean =>
    isSymbolKeyed(property) || /^(_|\d+$)|brand$/i.test(property.name);
  const added = type.getProperties().find((one) => !isMark(one) && !builtIn.getProperty(one.name));
  return (
    added &&
    invalid({
      problem: `adds "${added.name}" to a built-in type, and it would be lost`,
      help: "write an object that holds both",
    })
  );
}

function readBuiltIn(
  reader: ShapeReader,
  type: ts.Type,
  written: Written | undefined,
): Shape | undefined {
  const { checker, sources } = reader.context;
  if (checker.isTupleType(type)) return readTuple(reader, type as ts.TupleTypeReference, written);
  const name = builtInName(reader.context, type);
  if (name === undefined) return readSubtype(reader, type);
  const id = sources.idOf(type);
  const argument = (index: number): (() => Shape) =>
    once(() =>
      reader.read(
        typeArgumentsOf(checker, type)[index]!,
        writtenArgument(checker, type, written, index),
      ),
    );
  if (name === "Date") return scalar("date");
  if (name === "Uint8Array") return scalar("bytes");
  if (name === "Object") return scalar("json");
  if (/^(Readonly)?Array$/.test(name)) return { kind: "array", id, item: argument(0) };
  if (/^(Readonly)?Set$/.test(name)) return { kind: "set", id, item: argument(0) };
  if (/^(Readonly)?Map$/.test(name))
    return { kind: "map", id, key: argument(0), item: argument(1) };
  return readPlatformType(reader, type, name);
}

/** `interface Items extends Array<Item> {}` is how recursive arrays used to be written. */
function readSubtype(reader: ShapeReader, type: ts.Type): Shape | undefined {
  const { checker, sources } = reader.context;
  const base = basesOf(checker, type).find(
    (one) => checker.isArrayLikeType(one) || builtInName(reader.context, one) === "Uint8Array",
  );
  if (base === undefined) return undefined;
  if (type.symbol.name === "Buffer") return scalar("buffer");
  if (type.symbol.flags & ts.SymbolFlags.Class || !checker.isArrayLikeType(base)) return undefined;
  const node = type.symbol.declarations!.find(ts.isInterfaceDeclaration)!;
  const written = writtenAt(node.heritageClauses?.[0]?.types[0], new Map());
  const item = once(() =>
    reader.read(type.getNumberIndexType()!, writtenArgument(checker, base, written, 0), false),
  );
  const declaration = node.typeParameters ? undefined : reader.declaration(node);
  return (
    refuseAdditions(type, base) ?? { kind: "array", id: sources.idOf(type), item, declaration }
  );
}

function readTuple(
  reader: ShapeReader,
  type: ts.TupleTypeReference,
  written: Written | undefined,
): Shape {
  const { checker, sources } = reader.context;
  const { elementFlags } = type.target;
  const nodes = written && ts.isTupleTypeNode(written.node) ? written.node.elements : [];
  const element = (index: number): Shape => {
    const node = nodes.length === elementFlags.length ? nodes[index] : undefined;
    const hint = node && elementSyntax(checker, { node, bindings: written!.bindings });
    return reader.read(checker.getTypeArguments(type)[index]!, hint);
  };
  const id = sources.idOf(type);
  const restAt = elementFlags.findIndex((flags) => flags & ts.ElementFlags.Variable);
  if (restAt !== -1 && restAt < elementFlags.length - 1) {
    return {
      kind: "array",
      id,
      item: once(() => union(elementFlags.map((_, index) => element(index)))),
    };
  }
  const members = once((): Members => {
    const fixed = restAt === -1 ? elementFlags : elementFlags.slice(0, -1);
    const properties = fixed.map((flags, index): Property => {
      const optional = Boolean(flags & ts.ElementFlags.Optional);
      return { key: String(index), shape: element(index), optional };
    });
    return { properties, rest: restAt === -1 ? undefined : element(restAt) };
  });
  return { kind: "tuple", id, members };
}

/** Without its label, its `?` or its `...` and brackets. */
function elementSyntax(checker: ts.TypeChecker, { node, bindings }: Written): Written | undefined {
  const isNamed = ts.isNamedTupleMember(node);
  if (!isNamed && !ts.isRestTypeNode(node)) {
    return { node: ts.isOptionalTypeNode(node) ? node.type : node, bindings };
  }
  if (isNamed && !node.dotDotDotToken) return { node: node.type, bindings };
  const array = unwrap(checker, { node: node.type, bindings });
  return array && ts.isArrayTypeNode(array.node)
    ? { ...array, node: array.node.elementType }
    : undefined;
}
