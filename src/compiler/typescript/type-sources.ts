/** Finds the files that the lowered types depend on, which may be far fewer than those imported. */
import { ts } from "ts-morph";
import type { Location } from "../diagnostics.js";
import { isOwnDeclaration } from "./program.js";
import type { Sources } from "./sources.js";
import { isTypeDeclaration } from "./symbols.js";

/** For each such file, one of the declarations that count. */
export function typeSourcesOf(
  roots: readonly { location: Location }[],
  programs: readonly ts.Program[],
  sources: Sources,
): Location[] {
  return programs.flatMap((program) => {
    const files = new Map(program.getSourceFiles().map((file) => [sources.fileOf(file), file]));
    const starts = roots.flatMap(({ location }) => {
      const file = files.get(location.file);
      return file ? [declarationAt(file, location.start)] : [];
    });
    return reachedFiles(program, starts).map((node) => sources.locate(node));
  });
}

/** The outermost declaration around a position, short of a namespace. */
function declarationAt(parent: ts.Node, position: number): ts.Node {
  const child = parent.forEachChild((it) =>
    it.pos <= position && position < it.end ? it : undefined,
  );
  if (child === undefined) return parent;
  return ts.isModuleDeclaration(child) || ts.isModuleBlock(child)
    ? declarationAt(child, position)
    : child;
}

/** Follows every name from these declarations, and gives a declaration for each file that it meets. */
function reachedFiles(program: ts.Program, starts: ts.Node[]): ts.Node[] {
  const checker = program.getTypeChecker();
  const pending = new Set<ts.Node>();
  const followed = new Set<ts.Symbol>();
  const files = new Map<ts.SourceFile, ts.Node>();
  const isBuiltIn = (node: ts.Node): boolean =>
    program.isSourceFileDefaultLibrary(node.getSourceFile());

  function add(declaration: ts.Node): void {
    const file = declaration.getSourceFile();
    if (isBuiltIn(file) || isOwnDeclaration(file.fileName)) return;
    const known = files.get(file);
    if (!known || (!isTypeDeclaration(known) && isTypeDeclaration(declaration))) {
      files.set(file, declaration);
    }
    // Of a module or a namespace, only the members that are named count.
    if (!ts.isSourceFile(declaration) && !ts.isModuleDeclaration(declaration)) {
      pending.add(declaration);
    }
  }

  function visit(node: ts.Node): void {
    if (ts.isBlock(node) && !decidesType(node)) return;
    follow(symbolNamedBy(checker, node));
    node.forEachChild(visit);
  }

  function follow(symbol: ts.Symbol | undefined): void {
    if (symbol === undefined || followed.has(symbol)) return;
    followed.add(symbol);
    const declarations = symbol.declarations ?? [];
    // What a package adds to `Date` or `Array` changes nothing on the wire.
    if (declarations.some(isBuiltIn)) return;
    const specifiers = declarations.flatMap((it) => specifierOf(it) ?? []);
    if (specifiers.some((it) => ts.isStringLiteral(it) && /^rpcgen(\/codec)?$/.test(it.text)))
      return;
    declarations.forEach(add);
    for (const specifier of specifiers) follow(checker.getSymbolAtLocation(specifier));
    if (symbol.flags & ts.SymbolFlags.Alias) follow(checker.getImmediateAliasedSymbol(symbol));
  }

  starts.forEach(add);
  for (const declaration of pending) visit(declaration);
  return [...files.values()];
}

function symbolNamedBy(checker: ts.TypeChecker, node: ts.Node): ts.Symbol | undefined {
  if (ts.isShorthandPropertyAssignment(node))
    return checker.getShorthandAssignmentValueSymbol(node);
  if (ts.isIdentifier(node)) return checker.getSymbolAtLocation(node);
  if (!ts.isImportTypeNode(node) || !ts.isLiteralTypeNode(node.argument)) return undefined;
  return checker.getSymbolAtLocation(node.argument.literal);
}

/** The body of a function whose result is inferred. A class's methods are never sent. */
function decidesType({ parent }: ts.Block): boolean {
  return !ts.isFunctionLike(parent) || (!parent.type && !ts.isClassElement(parent));
}

function specifierOf(declaration: ts.Node): ts.Expression | undefined {
  const isStatement = (node: ts.Node): node is ts.ImportDeclaration | ts.ExportDeclaration =>
    ts.isImportDeclaration(node) || ts.isExportDeclaration(node);
  return ts.findAncestor(declaration, isStatement)?.moduleSpecifier;
}
