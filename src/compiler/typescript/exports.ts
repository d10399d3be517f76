/** How generated code can import a user's declaration. */
import { ts } from "ts-morph";
import { getOrAdd, once } from "../collections.js";
import type { TypeExpression, UserExport } from "../model/user-types.js";
import type { Sources } from "./sources.js";
import { followAlias } from "./symbols.js";

export interface Exported {
  symbol: ts.Symbol;
  /** An absolute file path, or the name of a package. */
  from: string;
  /** The exported name, then those within namespaces. */
  path: string[];
}

export class Exports {
  readonly #program: ts.Program;
  readonly #checker: ts.TypeChecker;
  readonly #sources: Sources;
  readonly #byFile = new Map<ts.SourceFile, Map<ts.Symbol, Exported>>();
  readonly #fromPackages = once(() => this.#packages());

  constructor(program: ts.Program, sources: Sources) {
    this.#program = program;
    this.#checker = program.getTypeChecker();
    this.#sources = sources;
  }

  /** All that a file exports, with the members of its namespaces. */
  of(file: ts.SourceFile): Exported[] {
    const module = this.#checker.getSymbolAtLocation(file);
    return module ? this.#list(module, this.#sources.fileOf(file).path) : [];
  }

  find(symbol: ts.Symbol): Exported | undefined {
    const file = symbol.declarations?.[0]?.getSourceFile();
    if (file === undefined || this.#program.isSourceFileDefaultLibrary(file)) return undefined;
    if (this.#program.isSourceFileFromExternalLibrary(file))
      return this.#fromPackages().get(symbol);
    return getOrAdd(this.#byFile, file, () => indexed(this.of(file))).get(symbol);
  }

  /** The type's name in generated code, if it is exported or one of JavaScript's own. */
  expression(symbol: ts.Symbol): TypeExpression | undefined {
    const exported = this.find(symbol);
    if (exported) return expressionOf(exported);
    const isStandard = symbol.declarations?.some(
      ({ parent }) =>
        ts.isSourceFile(parent) &&
        this.#program.isSourceFileDefaultLibrary(parent) &&
        /\/lib\.es[^/]*$/.test(parent.fileName),
    );
    return isStandard ? [symbol.name] : undefined;
  }

  /** Types from a package are imported by the specifier that the user's files use, not by path. */
  #packages(): Map<ts.Symbol, Exported> {
    const modules = new Map<string, ts.Symbol>();
    for (const file of this.#program.getSourceFiles()) {
      if (this.#sources.isLibrary(this.#sources.fileOf(file))) continue;
      for (const statement of file.statements) {
        const specifier = (statement as Partial<ts.ImportDeclaration>).moduleSpecifier;
        if (!specifier || !ts.isStringLiteral(specifier)) continue;
        const isPackage = !ts.isExternalModuleNameRelative(specifier.text);
        const module = isPackage ? this.#checker.getSymbolAtLocation(specifier) : undefined;
        const source = module?.declarations?.[0]?.getSourceFile();
        if (module && source && this.#program.isSourceFileFromExternalLibrary(source)) {
          modules.set(specifier.text, module);
        }
      }
    }
    const names = [...modules.keys()].sort();
    return indexed(names.flatMap((name) => this.#list(modules.get(name)!, name)));
  }

  #list(module: ts.Symbol, from: string): Exported[] {
    const found: Exported[] = [];
    const namespaces = new Map([[module, [] as string[]]]);
    for (const [namespace, outer] of namespaces) {
      for (const exported of this.#checker.getExportsOfModule(namespace)) {
        const symbol = followAlias(this.#checker, exported);
        const path = [...outer, exported.name];
        found.push({ symbol, from, path });
        if (symbol.flags & ts.SymbolFlags.Module && !namespaces.has(symbol)) {
          namespaces.set(symbol, path);
        }
      }
    }
    return found;
  }
}

export function expressionOf(exported: Exported): TypeExpression {
  const [name, ...inner] = exported.path;
  return [userExport(exported, name!), ...inner.map((member) => `.${member}`)];
}

export function userExport({ from, symbol, path }: Exported, name: string): UserExport {
  if (name !== "default" || path.length > 1) return { from, name };
  const ownName = ts.getNameOfDeclaration(symbol.declarations?.[0])?.getText();
  return ownName === undefined ? { from, name } : { from, name, ownName };
}

function indexed(all: Exported[]): Map<ts.Symbol, Exported> {
  return new Map(all.toReversed().map((exported) => [exported.symbol, exported]));
}
