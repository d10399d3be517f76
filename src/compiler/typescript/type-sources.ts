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
    const walk = new Walk(program);
    for (const { location } of roots) {
      const file = files.get(location.file);
      if (file) walk.add(declarationAt(file, location.start));
    }
    return walk.run().map((node) => sources.locate(node));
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

class Walk {
  readonly #program: ts.Program;
  readonly #checker: ts.TypeChecker;
  readonly #declarations = new Set<ts.Node>();
  readonly #symbols = new Set<ts.Symbol>();
  readonly #files = new Map<ts.SourceFile, ts.Node>();

  constructor(program: ts.Program) {
    this.#program = program;
    this.#checker = program.getTypeChecker();
  }

  add(declaration: ts.Node): void {
    const file = declaration.getSourceFile();
    if (this.#program.isSourceFileDefaultLibrary(file) || isOwnDeclaration(file.fileName)) return;
    const known = this.#files.get(file);
    if (!known || (!isTypeDeclaration(known) && isTypeDeclaration(declaration))) {
      this.#files.set(file, declaration);
    }
    // Of a module or a namespace, only the members that are named count.
    if (!ts.isSourceFile(declaration) && !ts.isModuleDeclaration(declaration)) {
      this.#declarations.add(declaration);
    }
  }

  run(): ts.Node[] {
    for (const declaration of this.#declarations) this.#visit(declaration);
    return [...this.#files.values()];
  }

  #visit(node: ts.Node): void {
    if (ts.isBlock(node) && !decidesType(node)) return;
    if (ts.isShorthandPropertyAssignment(node)) {
      this.#follow(this.#checker.getShorthandAssignmentValueSymbol(node));
    } else if (ts.isIdentifier(node)) this.#follow(this.#checker.getSymbolAtLocation(node));
    else if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) {
      this.#follow(this.#checker.getSymbolAtLocation(node.argument.literal));
    }
    node.forEachChild((child) => this.#visit(child));
  }

  #follow(symbol: ts.Symbol | undefined): void {
    if (symbol === undefined || this.#symbols.has(symbol)) return;
    this.#symbols.add(symbol);
    const declarations = symbol.declarations ?? [];
    // What a package adds to `Date` or `Array` changes nothing on the wire.
    if (declarations.some((it) => this.#program.isSourceFileDefaultLibrary(it.getSourceFile())))
      return;
    const specifiers = declarations.flatMap((it) => specifierOf(it) ?? []);
    if (specifiers.some((it) => ts.isStringLiteral(it) && /^rpcgen(\/codec)?$/.test(it.text)))
      return;
    for (const declaration of declarations) this.add(declaration);
    for (const specifier of specifiers) this.#follow(this.#checker.getSymbolAtLocation(specifier));
    if (symbol.flags & ts.SymbolFlags.Alias) {
      this.#follow(this.#checker.getImmediateAliasedSymbol(symbol));
    }
  }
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
