/**
 * The checker takes a name that it cannot resolve for `any`, and `Omit<Missing, "id">` or
 * `extends Missing` then hide even that. So the syntax behind each type is searched.
 */
import { ts } from "ts-morph";
import { didYouMean } from "../suggest.js";
import type { Fault } from "./shapes.js";
import { isReference, referencedName, symbolAt, type Context } from "./symbols.js";
import { writtenBases } from "./written.js";

const NODE_TYPES = 'write Uint8Array, or install @types/node and allow it in tsconfig\'s "types"';

export class UnresolvedNames {
  /** Whether any was found. */
  seen = false;
  readonly #context: Context;
  readonly #sound = new Set<ts.Node>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Searches the syntax and the aliases, bases and constants that it names, but no object's members. */
  find(root: ts.Node): Fault | undefined {
    const pending = new Set([root]);
    for (const node of pending) {
      if (this.#sound.has(node)) continue;
      for (const name of namesIn(node)) {
        const symbol = symbolAt(this.#context.checker, name);
        if (symbol === undefined && this.#counts(name)) return this.#fault(name);
        for (const source of symbol?.declarations?.flatMap(definingSyntax) ?? []) {
          if (!this.#context.program.isSourceFileDefaultLibrary(source.getSourceFile())) {
            pending.add(source);
          }
        }
      }
    }
    for (const node of pending) this.#sound.add(node);
    return undefined;
  }

  /** In a value, only a failed import counts: the rest is the user's compiler's to judge. */
  #counts(name: ts.Node): boolean {
    const { parent } = name;
    // These have no declaration.
    if (/^(globalThis|undefined)$/.test(name.getText())) return false;
    if (ts.isTypeReferenceNode(parent) && name.getText() === "const") return false;
    return ts.isTypeNode(parent) || isReference(name) || this.#importOf(name) !== undefined;
  }

  #importOf(name: ts.Node): ts.Expression | undefined {
    const { checker } = this.#context;
    const first = ts.isIdentifier(name) ? name : name.getFirstToken();
    const declaration = first && checker.getSymbolAtLocation(first)?.declarations?.[0];
    return declaration && ts.findAncestor(declaration, ts.isImportDeclaration)?.moduleSpecifier;
  }

  #fault(name: ts.Node): Fault {
    this.seen = true;
    const { checker, sources } = this.#context;
    const text = name.getText();
    const location = { ...sources.locate(name), start: name.getStart() };
    const specifier = this.#importOf(name);
    const fault = (problem: string, help: string): Fault => ({
      problem,
      help,
      location,
      fatal: true,
    });
    if (specifier === undefined) {
      const meaning = ts.SymbolFlags.Type | ts.SymbolFlags.Alias;
      const known = checker.getSymbolsInScope(name, meaning).map((symbol) => symbol.name);
      const help = text === "Buffer" ? NODE_TYPES : didYouMean(text, known);
      return fault(`uses the unknown type "${text}"`, help ?? "declare or import it");
    }
    const from = specifier.getText();
    const module = checker.getSymbolAtLocation(specifier);
    if (module === undefined) {
      const help =
        "correct the path, install the package, or name your tsconfig.json with --project";
      return fault(`uses "${text}" from ${from}, a module that cannot be found`, help);
    }
    const known = checker.getExportsOfModule(module).map((symbol) => symbol.name);
    const help = didYouMean(text, known) ?? "export it there, and check that module's own imports";
    return fault(`uses "${text}", which ${from} does not provide`, help);
  }
}

function definingSyntax(declaration: ts.Declaration): readonly ts.Node[] {
  if (ts.isTypeAliasDeclaration(declaration)) return [declaration.type];
  if (!ts.isVariableDeclaration(declaration)) return writtenBases(declaration);
  const source = declaration.type ?? declaration.initializer;
  return source ? [source] : [];
}

function namesIn(root: ts.Node): ts.Node[] {
  const names: ts.Node[] = [];
  function visit(node: ts.Node): void {
    if (ts.isTypeLiteralNode(node) || ts.isFunctionTypeNode(node) || ts.isBlock(node)) return;
    if (isReference(node)) {
      const name = referencedName(node);
      // A class may extend a call.
      if (ts.isCallExpression(name)) visit(name);
      else names.push(name);
      node.typeArguments?.forEach(visit);
    } else if (ts.isTypeQueryNode(node)) names.push(node.exprName);
    else if (!ts.isIdentifier(node)) ts.forEachChild(node, visit);
    else if ((node.parent as ts.NamedDeclaration).name !== node) names.push(node);
  }
  visit(root);
  return names;
}
