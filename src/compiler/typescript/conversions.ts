/** Finds the conversions that inputs export, and gives the shape of each type that has one. */
import { ts } from "ts-morph";
import { once } from "../collections.js";
import type { Location } from "../diagnostics.js";
import { CARRIERS } from "../model/logical-types.js";
import type { LogicalConversion } from "../model/types.js";
import { code } from "./expressions.js";
import { expressionOf, userExport, type Exported } from "./exports.js";
import type { ShapeReader } from "./shape-reader.js";
import { invalid, type ConvertedShape, type Declaration, type Shape } from "./shapes.js";
import { basesOf, isTypeDeclaration, membersOf, typeArgumentsOf } from "./symbols.js";
import type { Context } from "./symbols.js";
import { NO_BINDINGS, writtenAt } from "./written.js";

/** One `defineConversion`. */
export interface Definition {
  exported: Exported;
  /** Of the export. */
  name: string;
  value: ts.Type;
  wire: ts.Type;
  /** `null` where there is one, but only running the code would tell which. */
  logicalType: string | null | undefined;
  /** The value of the export, if it is written there. */
  syntax: ts.Expression | undefined;
  location: Location;
}

/** Above that of every error class. */
const PRIORITY = 1000;

export function findDefinitions(context: Context, file: ts.SourceFile): Definition[] {
  const { checker, exports, sources } = context;
  return exports.of(file).flatMap((exported) => {
    const node = exported.symbol.valueDeclaration;
    if (!node || !(ts.isVariableDeclaration(node) || ts.isExportAssignment(node))) return [];
    const type = checker.getTypeOfSymbol(exported.symbol);
    if (type.getSymbol()?.name !== "Conversion" || !type.getProperty("fromWire")) return [];
    const [value, wire, logical] = typeArgumentsOf(checker, type);
    if (!value || !wire || !logical) return [];
    const syntax = ts.isExportAssignment(node) ? node.expression : node.initializer;
    // Type arguments that are written out hide the literal.
    const member = memberOf(checker, syntax, "logicalType");
    const given = member?.isStringLiteral() ? member : logical;
    const logicalType = given.isStringLiteral() ? given.value : member && null;
    const name = exported.path.join(".");
    return [{ exported, name, value, wire, logicalType, syntax, location: sources.locate(node) }];
  });
}

/** The type of a member of `defineConversion`'s argument. */
function memberOf(
  checker: ts.TypeChecker,
  syntax: ts.Expression | undefined,
  name: string,
): ts.Type | undefined {
  const argument = syntax && ts.isCallExpression(syntax) ? syntax.arguments[0] : undefined;
  const member = argument && checker.getTypeAtLocation(argument).getProperty(name);
  const node = member?.valueDeclaration;
  // The member's own type is widened to `string`.
  if (node && ts.isPropertyAssignment(node)) return checker.getTypeAtLocation(node.initializer);
  return member && checker.getTypeOfSymbol(member);
}

/** The conversions that hold in one program. */
export class Conversions {
  readonly logical: LogicalConversion[] = [];
  /** By the type that is converted. */
  readonly shapes = new Map<ts.Type, Shape>();
  readonly #checker: ts.TypeChecker;

  constructor(checker: ts.TypeChecker) {
    this.#checker = checker;
  }

  /** A conversion for `DateTime<boolean>` holds for `DateTime<true>`. None holds for a subclass. */
  find(type: ts.Type): Shape | undefined {
    const exact = this.shapes.get(type);
    if (exact || this.shapes.size === 0 || !(type.flags & ts.TypeFlags.Object)) return exact;
    return [...this.shapes].find(([value]) => this.#covers(value, type))?.[1];
  }

  #covers(value: ts.Type, type: ts.Type): boolean {
    const checker = this.#checker;
    const name = value.getSymbol()?.name;
    if (name === undefined || name !== type.getSymbol()?.name) return false;
    if (/^(Readonly)?(Array|Set|Map)$/.test(name)) return false;
    if (value.symbol === type.symbol)
      return hasMethods(value) && checker.isTypeAssignableTo(type, value);
    // Node declares the global `Headers` as an interface that only extends the class.
    const repeats = (one: ts.Type, base: ts.Type): boolean =>
      basesOf(checker, one).includes(base) && checker.isTypeAssignableTo(base, one);
    return repeats(type, value) || repeats(value, type);
  }

  /** The conversion for a union that these members include, and the members that it leaves. */
  findUnion(members: readonly ts.Type[]): [Shape, ts.Type[]] | undefined {
    for (const [value, shape] of this.shapes) {
      if (!value.isUnion() || !value.types.every((one) => members.includes(one))) continue;
      return [shape, members.filter((one) => !value.types.includes(one))];
    }
    return undefined;
  }
}

function hasMethods(type: ts.Type): boolean {
  return type.getProperties().some(({ flags }) => flags & ts.SymbolFlags.Method);
}

/**
 * An invalid shape for a definition that is at fault.
 * @param plain Reads types as if there were no conversions.
 */
export function shapeOf(definition: Definition, reader: ShapeReader, plain: ShapeReader): Shape {
  const { checker, sources } = reader.context;
  const { exported, value, wire, logicalType, syntax } = definition;
  const refuse = (problem: string, help: string): Shape => invalid({ problem, help });
  const unresolved = syntax && reader.unresolved.find(syntax);
  if (unresolved) return invalid(unresolved);
  const vague = ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.NonPrimitive;
  if (value.flags & vague || wire.flags & vague || membersOf(value).length === 0) {
    // The type may come from a global that is not loaded yet.
    reader.unresolved.seen = true;
    const help = 'annotate its functions, as in "toWire: (value: Decimal): string"';
    return refuse("does not say which types it converts", help);
  }
  if (logicalType === null) return refuse("has a logicalType that is no literal", "write it out");
  const result = memberOf(checker, syntax, "toWire")?.getCallSignatures()[0]?.declaration?.type;
  const written = writtenAt(result as ts.TypeNode | undefined, NO_BINDINGS);
  const isBare = logicalType !== undefined || wire === value;
  const owner = ownerOf(definition, reader);
  const shape: ConvertedShape = {
    kind: "converted",
    id: `${sources.idOf(value)}>`,
    conversion: { name: nameOf(definition), source: userExport(exported, definition.name) },
    wire: once(() => (isBare ? plain : reader).read(wire, written, false)),
    owner,
    priority: PRIORITY + depthOf(checker, value),
  };
  if (logicalType === undefined) return shape;
  const { kind } = shape.wire();
  const carriers = logicalType === "decimal" ? ["string"] : CARRIERS.get(logicalType);
  const carrier = (CARRIERS_OF[kind] ?? []).find((one) => carriers?.includes(one) ?? true);
  // A decimal's schema needs a precision, which only Avro input has.
  if (carrier)
    return logicalType === "decimal" ? shape : { ...shape, logical: { carrier, logicalType } };
  const wanted = (carriers ?? ["string", "int", "long", "bytes"]).map(
    (one) => WIRE_TYPES[one] ?? "Uint8Array",
  );
  return refuse(
    `has the wire type ${checker.typeToString(wire)}, which "${logicalType}" does not`,
    `make toWire return ${wanted.join(" or ")}, and fromWire take that`,
  );
}

/** The first is for a logical type that the specification does not have. */
const CARRIERS_OF: Partial<Record<Shape["kind"], string[]>> = {
  boolean: ["boolean"],
  string: ["string"],
  bigint: ["long"],
  int: ["int"],
  float: ["float"],
  double: ["double", "int"],
  bytes: ["bytes", "fixed16", "fixed12"],
};

const WIRE_TYPES: Record<string, string> = { string: "string", int: "number", long: "bigint" };

function nameOf({ value, exported }: Definition): string {
  const name = (value.aliasSymbol ?? value.getSymbol())?.name ?? "__";
  if (!name.startsWith("__") && name !== "default") return name;
  const declared = ts.getNameOfDeclaration(value.getSymbol()?.declarations?.[0])?.getText();
  return declared ?? exported.path.at(-1)!;
}

/** An inline wire type takes the converted type's place in schemas, so it has its name and tags. */
function ownerOf(definition: Definition, reader: ShapeReader): Declaration {
  const { value, exported, location } = definition;
  const node = (value.aliasSymbol ?? value.getSymbol())?.declarations?.find(isTypeDeclaration);
  const name = nameOf(definition);
  const annotations = { doc: undefined, tags: [] };
  return {
    ...{ name, formerNames: [], scope: [], annotations, generic: false, provisional: false },
    ...(node && reader.declaration(node)),
    key: `${location.file.path}:${location.start}`,
    identifier: `${name}_wire`,
    expression: code`ReturnType<typeof ${expressionOf(exported)}.toWire>`,
    location,
  };
}

function depthOf(checker: ts.TypeChecker, type: ts.Type): number {
  return Math.max(0, ...basesOf(checker, type).map((base) => 1 + depthOf(checker, base)));
}
