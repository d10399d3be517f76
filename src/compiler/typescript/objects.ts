/** Reads interfaces, classes and all other object types. */
import { ts } from "ts-morph";
import { getOrAdd, once } from "../collections.js";
import {
  errorDepth,
  exposeField,
  inheritedFields,
  isErrorField,
  warnOfHiddenState,
  warnOfStack,
} from "./error-classes.js";
import { userExport } from "./exports.js";
import { annotationsOf } from "./jsdoc.js";
import { orderedProperties } from "./member-order.js";
import type { ShapeReader } from "./shape-reader.js";
import { invalid, scalar, union } from "./shapes.js";
import type { Fault, Members, ObjectShape, Property, Shape } from "./shapes.js";
import {
  hasObjectFlag,
  isDeclared,
  isSymbolKeyed,
  isTypeDeclaration,
  membersOf,
  partsOf,
  typeArgumentsOf,
  typeParametersOf,
  type TypeDeclaration,
} from "./symbols.js";
import {
  bindArguments,
  inheritedBindings,
  memberBindings,
  NO_BINDINGS,
  referencedSymbol,
  writtenAt,
  writtenBases,
  type Bindings,
  type Written,
} from "./written.js";

const Flags = ts.SymbolFlags;

/** zod and others that follow Standard Schema mark theirs with the property `~standard`. */
const VALIDATOR: Fault = {
  problem: "is a validator, not the data that it accepts",
  help: "write the type that it infers, such as z.infer<typeof Order>",
  behaviour: true,
};

export function readObject(
  reader: ShapeReader,
  type: ts.Type,
  written: Written | undefined,
): Shape {
  const { checker, sources } = reader.context;
  if (type.getProperty("~standard")) return invalid(VALIDATOR);
  const node = declarationOf(type);
  if (node === undefined) {
    const members = once(() =>
      readMembers(reader, type, memberBindings(checker, [written]), written),
    );
    return { kind: "object", id: sources.idOf(type), members };
  }
  if (typeParametersOf(node).length > 0 && type !== checker.getDeclaredTypeOfSymbol(type.symbol)) {
    const reference =
      written && referencedSymbol(checker, written.node) === type.symbol ? written : undefined;
    const bindings = bindArguments(checker, node, reference, typeArgumentsOf(checker, type));
    return readDeclared(reader, type, node, bindings);
  }
  return getOrAdd(reader.known, type, () => readDeclared(reader, type, node, NO_BINDINGS));
}

/** The declaration that gives a type its name, however the type was reached. */
function declarationOf(type: ts.Type): TypeDeclaration | undefined {
  const symbol = type.getSymbol();
  if (isDeclared(type)) return symbol?.declarations?.find(isTypeDeclaration);
  const node = symbol?.declarations?.[0];
  const alias = node && ts.isTypeLiteralNode(node) ? node.parent : undefined;
  return alias && ts.isTypeAliasDeclaration(alias) && !alias.typeParameters ? alias : undefined;
}

function readDeclared(
  reader: ShapeReader,
  type: ts.Type,
  node: TypeDeclaration,
  own: Bindings,
): Shape {
  const { checker, sources } = reader.context;
  const bases = type.symbol.declarations!.flatMap(writtenBases);
  const fault = bases.map((base) => reader.unresolved.find(base)).find(Boolean);
  if (fault) return invalid(fault);
  const shape: ObjectShape = {
    kind: "object",
    id: sources.idOf(type),
    declaration: reader.declaration(node, own),
    members: once(() => readMembers(reader, type, inheritedBindings(checker, type, own))),
  };
  if (!ts.isClassDeclaration(node)) {
    warnOfStack(reader.context, type, node);
    // A package may declare its class as an interface, which is not the user's to change.
    const isPackaged = sources.isLibrary(sources.fileOf(node.getSourceFile()));
    return (isPackaged && refuseMethods(checker, type, "an interface", Flags.Method)) || shape;
  }
  const depth = errorDepth(reader.context, type);
  if (depth === undefined)
    return refuseMethods(checker, type, "a class", Flags.Method | Flags.Accessor) ?? shape;
  warnOfHiddenState(reader.context, type);
  const exported = reader.context.exports.find(type.symbol);
  const userClass = exported && userExport(exported, exported.path.join("."));
  if (userClass) return { ...shape, error: { userClass, depth } };
  return invalid({
    problem: `is the error class "${node.name?.text}", which is not exported`,
    help: "export the class: generated code needs it to make instances",
  });
}

function refuseMethods(
  checker: ts.TypeChecker,
  type: ts.Type,
  what: string,
  code: ts.SymbolFlags,
): Shape | undefined {
  const method = type.getProperties().find(({ flags }) => flags & code);
  if (method === undefined) return undefined;
  const name = ts.getNameOfDeclaration(type.symbol.declarations![0])?.getText() ?? "Value";
  const [toWire, fromWire] = isMadeFromText(checker, type)
    ? ["value.toString()", `new ${name}(text)`]
    : ["/* its data as text */", "/* an instance with that data */"];
  const members = [
    `is: (value: unknown): value is ${name} => value instanceof ${name}`,
    `toWire: (value: ${name}): string => ${toWire}`,
    `fromWire: (text: string): ${name} => ${fromWire}`,
  ];
  const conversion = `${name.replace(/^./, (first) => first.toLowerCase())}Conversion`;
  return invalid({
    problem: `is ${what} with methods, and "${name}.${method.name}" would not arrive`,
    help: `write an interface of its data, or add a conversion like this to an input: import { defineConversion } from "rpcgen/codec"; export const ${conversion} = defineConversion({ ${members.join(", ")} });`,
    behaviour: true,
  });
}

function isMadeFromText(checker: ts.TypeChecker, type: ts.Type): boolean {
  const takesText = ({ parameters: [first] }: ts.Signature): boolean =>
    first !== undefined &&
    checker.isTypeAssignableTo(checker.getStringType(), checker.getTypeOfSymbol(first));
  return checker.getTypeOfSymbol(type.symbol).getConstructSignatures().some(takesText);
}

function readMembers(
  reader: ShapeReader,
  type: ts.Type,
  bindings: Bindings,
  written?: Written,
): Members {
  const { checker } = reader.context;
  const isClass = Boolean((type.getSymbol()?.flags ?? 0) & Flags.Class);
  const isError = isClass && errorDepth(reader.context, type) !== undefined;
  const symbols = orderedProperties(checker, type).filter((property) =>
    isError ? isErrorField(reader.context, property) : !isBrand(type, property),
  );
  const properties = symbols
    .map((symbol) => readProperty(reader, type, symbol, bindings))
    .map((property) => (type.isIntersection() ? optionalIfBrand(property) : property));
  return {
    properties: isError ? [...inheritedFields(reader.context, type), ...properties] : properties,
    rest: readRest(reader, type, bindings, written),
  };
}

function readRest(
  reader: ShapeReader,
  type: ts.Type,
  bindings: Bindings,
  written: Written | undefined,
): Shape | undefined {
  const { checker } = reader.context;
  const mapped =
    written && ts.isMappedTypeNode(written.node)
      ? writtenAt(written.node.type, written.bindings)
      : undefined;
  const values = checker
    .getIndexInfosOfType(type)
    .filter(({ keyType }) => !(keyType.flags & ts.TypeFlags.ESSymbolLike))
    .map((index) => narrowestIndex(checker, type, index))
    .map(({ type: value, declaration }) =>
      reader.read(value, writtenAt(declaration?.type, bindings) ?? mapped, !type.isIntersection()),
    );
  return values.length === 0 ? undefined : union(values);
}

/** Of `Record<string, Json> & Record<string, Json | undefined>`, the checker multiplies the unions out. */
function narrowestIndex(checker: ts.TypeChecker, type: ts.Type, index: ts.IndexInfo): ts.IndexInfo {
  if (!type.isIntersection() || !index.type.isUnion()) return index;
  const all = type.types
    .flatMap((part) => checker.getIndexInfosOfType(part))
    .filter(({ keyType }) => keyType === index.keyType);
  const isWithin = (a: ts.IndexInfo, b: ts.IndexInfo): boolean =>
    membersOf(a.type).every((member) => membersOf(b.type).includes(member));
  return all.find((one) => all.every((other) => isWithin(one, other))) ?? index;
}

/** The symbol key in `Order & { [brand]: "paid" }` exists only in the type, so it is not sent. */
function isBrand(type: ts.Type, property: ts.Symbol): boolean {
  return type.isIntersection() && isSymbolKeyed(property) && !(property.flags & Flags.Method);
}

/** Values usually lack the key in `Order & { __brand: "paid" }`, so it is sent as optional. */
function optionalIfBrand(property: Property): Property {
  if (!/^_+(brand|flavou?r|opaque)_*$/i.test(property.key)) return property;
  return { ...property, optional: true, shape: union([property.shape, scalar("undefined")]) };
}

function readProperty(
  reader: ShapeReader,
  owner: ts.Type,
  symbol: ts.Symbol,
  bindings: Bindings,
): Property {
  const { checker, sources } = reader.context;
  // Of a property that several parts of an intersection declare, the last is the most exact.
  const node = symbol.declarations?.at(-1);
  const syntax =
    node && (ts.isPropertySignature(node) || ts.isPropertyDeclaration(node) || ts.isParameter(node))
      ? node.type
      : undefined;
  const isDerived = partsOf(owner).some((part) => hasObjectFlag(part, ts.ObjectFlags.Mapped));
  const fault = refuseProperty(owner, symbol);
  return {
    key: isSymbolKeyed(symbol) ? checker.symbolToString(symbol) : symbol.name,
    shape: fault
      ? invalid(fault)
      : reader.read(
          checker.getTypeOfSymbol(symbol),
          writtenAt(syntax, bindings),
          !isDerived && symbol.declarations?.length === 1,
        ),
    optional: Boolean(symbol.flags & Flags.Optional),
    annotations: annotationsOf(node, sources),
    location: node && sources.locate(node),
  };
}

function refuseProperty(owner: ts.Type, symbol: ts.Symbol): Fault | undefined {
  if (symbol.flags & Flags.Method) {
    const help = "send data instead; if this is a service, make its interface extend RpcGateway";
    return { problem: "is a method, which cannot be sent", help, behaviour: true };
  }
  if (isSymbolKeyed(symbol)) {
    return {
      problem: "has a symbol for its key, which cannot be sent",
      help: "give it a string key",
    };
  }
  if ((symbol.escapedName as string).startsWith("__#")) {
    return {
      problem: "is private to its class, so it cannot be read",
      help: exposeField(owner, symbol),
    };
  }
  return undefined;
}
