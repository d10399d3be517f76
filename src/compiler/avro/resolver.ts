/** Finds the definition that each reference means. */
import { dirname, sep } from "node:path";
import { append, getOrAdd, once, reachable } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import { fullName } from "../model/types.js";
import { describePlace } from "../positions.js";
import type { Files } from "./files.js";
import { Library } from "./library.js";
import { signature } from "./signature.js";
import type { Definition, Document, Reference } from "./syntax.js";
import { definitionsOf, referencesOf, splitName } from "./syntax.js";

/**
 * A name is looked for in the file itself, in its imports, and in all that its importers see. A
 * JSON file cannot import, so it also sees the other files of the run, and the import folders.
 */
export class Resolver {
  /** Unrelated files may each define the same full name. */
  readonly byName = new Map<string, Definition[]>();
  readonly targets = new Map<Reference, Definition>();
  readonly library: Library;
  readonly #own = new Map<Document, Map<string, Definition>>();
  readonly #owners = new Map<Definition, Document>();
  /** By name and folder. */
  readonly #nearest = new Map<string, Definition>();
  readonly #files: Files;
  readonly #diagnostics: Diagnostics;

  constructor(files: Files, importPaths: string[], diagnostics: Diagnostics) {
    this.library = new Library(importPaths);
    this.#files = files;
    this.#diagnostics = diagnostics;
  }

  /** Loads further files from the import folders as it needs them. */
  resolve(): void {
    const { documents } = this.#files;
    for (const document of documents) this.#declare(document);
    for (const document of documents) {
      const scopes = this.#scopesOf(document);
      for (const reference of referencesOf(document)) {
        const target = this.#find(reference, document, scopes);
        if (target) this.targets.set(reference, target);
      }
    }
  }

  /** A file's definitions, without repeats. */
  definedIn(document: Document): Definition[] {
    return [...this.#own.get(document)!.values()];
  }

  /** The definition itself, unless it repeats an earlier one of its file. */
  original(definition: Definition, document: Document): Definition {
    return this.#own.get(document)!.get(fullName(definition))!;
  }

  ownerOf(definition: Definition): Document {
    return this.#owners.get(definition)!;
  }

  #declare(document: Document): void {
    const own = new Map<string, Definition>();
    this.#own.set(document, own);
    for (const definition of definitionsOf(document)) {
      const name = fullName(definition);
      const first = own.get(name);
      if (!first) {
        own.set(name, definition);
        this.#owners.set(definition, document);
        append(this.byName, name, definition);
      } else {
        const severity = signature(first) === signature(definition) ? "warning" : "error";
        const help = `rename or remove one; the first is at ${describePlace(first, definition)}`;
        this.#diagnostics[severity](definition.location, `"${name}" is defined twice`, help);
      }
    }
  }

  /** Ever wider sets of files, each worked out only when the ones before it fall short. */
  #scopesOf(document: Document): (() => ReadonlySet<Document>)[] {
    const files = this.#files;
    return [
      once(() => new Set([document])),
      () => files.importsOf(document),
      once(() => files.withImports([document])),
      once(() => files.withImports(reachable([document], (file) => files.importersOf(file)))),
    ];
  }

  #find(
    reference: Reference,
    document: Document,
    scopes: (() => ReadonlySet<Document>)[],
  ): Definition | undefined {
    const names = candidateNames(reference);
    for (const name of names) {
      if (!this.byName.has(name)) continue;
      for (const scope of scopes) {
        const visible = this.#visible(name, scope());
        if (visible.length > 0) return this.#choose(visible, reference);
      }
    }
    if (document.format === "idl") return undefined;
    for (const name of names) {
      const siblings = this.byName.get(name);
      if (!siblings) continue;
      const folder = dirname(document.source.path);
      const choose = (): Definition => this.#choose(this.#closest(siblings, folder), reference);
      return getOrAdd(this.#nearest, `${name} ${folder}`, choose);
    }
    return this.#borrow(names, reference);
  }

  #visible(name: string, scope: ReadonlySet<Document>): Definition[] {
    const all = this.byName.get(name)!;
    return all.length < scope.size
      ? all.filter((definition) => scope.has(this.ownerOf(definition)))
      : [...scope].flatMap((document) => this.#own.get(document)!.get(name) ?? []);
  }

  /** Those in the nearest folder; of these, one that has a file to itself before inline copies. */
  #closest(definitions: Definition[], folder: string): Definition[] {
    const here = folder.split(sep);
    const scores = definitions.map((definition) => {
      const there = dirname(definition.location.file.path).split(sep);
      const fork = here.findIndex((part, index) => part !== there[index]);
      const nearness = fork < 0 ? here.length + Number(there.length === here.length) : fork;
      const isMain =
        this.#owners.get(definition)?.main?.location.start === definition.location.start;
      return 2 * nearness + Number(isMain);
    });
    const best = scores.reduce((a, b) => Math.max(a, b));
    return definitions.filter((_, index) => scores[index] === best);
  }

  #borrow(names: string[], reference: Reference): Definition | undefined {
    for (const name of names) {
      const found = this.library.find(name);
      if (found.length === 0) continue;
      const { path } = this.#choose(found, reference).location.file;
      for (const document of this.#files.load([path])) this.#declare(document);
      return this.byName.get(name)?.[0];
    }
    return undefined;
  }

  #choose(definitions: Definition[], reference: Reference): Definition {
    const first = definitions[0]!;
    const other = definitions.find((it) => it !== first && signature(it) !== signature(first));
    if (other) {
      const places = [first, other].map((it) => describePlace(it, reference)).join(" and ");
      const message = `"${fullName(first)}" is ambiguous: ${places} define it differently`;
      this.#diagnostics.error(reference.location, message, "make them the same, or rename one");
    }
    return first;
  }
}

/** A plain name is in the enclosing namespace, or failing that in none. */
export function candidateNames({ name, namespace }: Reference): string[] {
  const qualified = fullName(splitName(name, namespace));
  return name.includes(".") || !namespace ? [qualified] : [qualified, name];
}
