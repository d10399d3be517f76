import { resolve } from "node:path";
import type { ts } from "ts-morph";
import { getOrAdd } from "../collections.js";
import type { Diagnostics, Location, SourceFile } from "../diagnostics.js";

/** The files of a run, which may span several programs, and where its diagnostics go. */
export class Sources {
  readonly diagnostics: Diagnostics;
  /** The paths at which unresolved imports were looked for. Watch mode waits for them. */
  readonly missing = new Set<string>();
  /** Imported files that were refused, after which further errors would mislead. */
  readonly unreadable = new Set<string>();
  readonly #files = new Map<string, SourceFile>();
  readonly #libraries = new Set<SourceFile>();
  readonly #ids = new Map<ts.Type, string>();
  /** The inputs that TypeScript knows by another path, by that path. */
  readonly #respelled = new Map<string, string>();

  constructor(diagnostics: Diagnostics) {
    this.diagnostics = diagnostics;
  }

  /** TypeScript reads no `bank.TS`, so it is told of a `bank.ts`. */
  rootName(input: string): string {
    const name = input.replace(/\.\w+$/, (extension) => extension.toLowerCase());
    if (!this.#respelled.has(name)) this.#respelled.set(name, input);
    return name;
  }

  /** Where the file is that TypeScript knows by this name. */
  pathOf(fileName: string): string {
    const path = resolve(fileName);
    return this.#respelled.get(path) ?? path;
  }

  add(program: ts.Program): void {
    for (const file of program.getSourceFiles()) {
      const isLibrary =
        program.isSourceFileDefaultLibrary(file) || program.isSourceFileFromExternalLibrary(file);
      if (isLibrary) this.#libraries.add(this.fileOf(file));
    }
  }

  fileOf({ fileName, text }: ts.SourceFile): SourceFile {
    return getOrAdd(this.#files, fileName, () => ({ path: this.pathOf(fileName), text }));
  }

  /** Part of a package, or of TypeScript. */
  isLibrary(file: SourceFile): boolean {
    return this.#libraries.has(file);
  }

  /** Of a declaration, only the name. */
  locate(node: ts.Node): Location {
    const file = node.getSourceFile();
    const named = (node as ts.NamedDeclaration).name ?? node;
    return { file: this.fileOf(file), start: named.getStart(file), end: named.end };
  }

  /** Warns, unless the place is in a package, where the user could do nothing about it. */
  advise(location: Location, message: string, help: string): void {
    if (!this.isLibrary(location.file)) this.diagnostics.warning(location, message, help);
  }

  idOf(type: ts.Type): string {
    return getOrAdd(this.#ids, type, () => `#${this.#ids.size}`);
  }
}
