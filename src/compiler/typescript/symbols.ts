/** Small questions to the checker. */
import { ts } from "ts-morph";
import type { Exports } from "./exports.js";
import type { NameTags } from "./names.js";
import type { Sources } from "./sources.js";

/** What reading the types of one program needs. */
export interface Context {
  program: ts.Program;
  checker: ts.TypeChecker;
  sources: Sources;
  exports: Exports;
  nameTags: NameTags;
}

export function followAlias(checker: ts.TypeChecker, symbol: ts.Symbol): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

/** What a name refers to, through any imports. */
export function symbolAt(checker: ts.TypeChecker, name: ts.Node): ts.Symbol | undefined {
  const symbol = checker.getSymbolAtLocation(name);
  const target = symbol && followAlias(checker, symbol);
  return target?.declarations?.length ? target : undefined;
}

export type Reference = ts.TypeReferenceNode | ts.ExpressionWithTypeArguments | ts.ImportTypeNode;

export function isReference(node: ts.Node): node is Reference {
  if (ts.isImportTypeNode(node)) return !node.isTypeOf;
  return ts.isTypeReferenceNode(node) || ts.isExpressionWithTypeArguments(node);
}

export function referencedName(node: Reference): ts.Node {
  if (ts.isImportTypeNode(node)) return node.qualifier ?? node;
  return ts.isTypeReferenceNode(node) ? node.typeName : node.expression;
}

export type TypeDeclaration =
  ts.InterfaceDeclaration | ts.ClassDeclaration | ts.EnumDeclaration | ts.TypeAliasDeclaration;

/** A name may also stand for a value or a namespace. */
export function isTypeDeclaration(node: ts.Node): node is TypeDeclaration {
  return (
    ts.isInterfaceDeclaration(node) ||
    ts.isClassDeclaration(node) ||
    ts.isEnumDeclaration(node) ||
    ts.isTypeAliasDeclaration(node)
  );
}

export function typeParametersOf(node: TypeDeclaration): readonly ts.TypeParameterDeclaration[] {
  return ts.isEnumDeclaration(node) ? [] : (node.typeParameters ?? []);
}

export function isBuiltIn({ program }: Context, symbol: ts.Symbol | undefined): boolean {
  const files = symbol?.declarations?.map((node) => node.getSourceFile()) ?? [];
  return files.some((file) => program.isSourceFileDefaultLibrary(file));
}

/** "Date" for JavaScript's own `Date`, and nothing for a user's type of that name. */
export function builtInName(context: Context, type: ts.Type): string | undefined {
  const symbol = type.getSymbol();
  if (symbol === undefined) return undefined;
  const isStandard = symbol.flags & ts.SymbolFlags.Interface && isBuiltIn(context, symbol);
  return isStandard || isFromHost(symbol) ? symbol.name : undefined;
}

const WEB_TYPES =
  /^(URL|URLSearchParams|Blob|File|Headers|Request|Response|FormData|AbortSignal|Readable|(Readable|Writable|Transform)Stream)$/;
const HOST_TYPES = /\/(@types\/(node|deno)|undici-types|bun-types|@cloudflare\/workers-types)\//;

/** Without the DOM's declarations, the web's types come from those of the host. */
function isFromHost({ name, declarations = [] }: ts.Symbol): boolean {
  if (!WEB_TYPES.test(name)) return false;
  return declarations.some((node) => HOST_TYPES.test(node.getSourceFile().fileName));
}

export function hasObjectFlag(type: ts.Type, flag: ts.ObjectFlags): boolean {
  return Boolean(type.flags & ts.TypeFlags.Object && (type as ts.ObjectType).objectFlags & flag);
}

export function typeArgumentsOf(checker: ts.TypeChecker, type: ts.Type): readonly ts.Type[] {
  if (!hasObjectFlag(type, ts.ObjectFlags.Reference)) return [];
  const reference = type as ts.TypeReference;
  // The checker appends the type of `this`.
  return checker.getTypeArguments(reference).slice(0, reference.target.typeParameters?.length ?? 0);
}

/** What an interface or a class extends. Type arguments are not filled in. */
export function basesOf(checker: ts.TypeChecker, type: ts.Type): readonly ts.Type[] {
  const isInstance = hasObjectFlag(type, ts.ObjectFlags.Reference);
  const target = isInstance ? (type as ts.TypeReference).target : type;
  return target.isClassOrInterface() ? checker.getBaseTypes(target) : [];
}

export function membersOf(type: ts.Type): readonly ts.Type[] {
  if (type.flags & ts.TypeFlags.Never) return [];
  return type.isUnion() ? type.types : [type];
}

/** The parts of an intersection, or the type alone. */
export function partsOf(type: ts.Type): readonly ts.Type[] {
  return type.isIntersection() ? type.types : [type];
}

/** An interface, a class, or an instance of a generic one. */
export function isDeclared(type: ts.Type): boolean {
  return hasObjectFlag(type, ts.ObjectFlags.ClassOrInterface | ts.ObjectFlags.Reference);
}

export function isSymbolKeyed(property: ts.Symbol): boolean {
  return (property.escapedName as string).startsWith("__@");
}

export function isGateway(checker: ts.TypeChecker, type: ts.Type): boolean {
  if (type.isIntersection()) return type.types.some((part) => isGateway(checker, part));
  const symbol = type.getSymbol();
  if (symbol && symbol.flags & ts.SymbolFlags.Class) return false;
  const inherited = type
    .getProperty("getAddress")
    ?.declarations?.some(
      ({ parent }) => ts.isInterfaceDeclaration(parent) && parent.name.text === "RpcGateway",
    );
  if (inherited === undefined || type.isUnion()) return false;
  return inherited || basesOf(checker, type).some((base) => isGateway(checker, base));
}
