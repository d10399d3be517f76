/** Reads Avro files, each once, and follows their imports. */
import { dirname, extname, resolve } from "node:path";
import { getOrAdd, reachable } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import { identityOf, statOf } from "../paths.js";
import { readSource } from "../read-source.js";
import { parseIdl } from "./idl/parser.js";
import { parseJson } from "./json/parser.js";
import type { Document, Format, Import } from "./syntax.js";

const FORMATS = new Map<string, Format>([
  [".avdl", "idl"],
  [".avpr", "protocol"],
  [".avsc", "schema"],
]);

export function formatOf(path: string): Format | undefined {
  return FORMATS.get(extname(path).toLowerCase());
}

export function parseFile(path: string, format: Format, diagnostics: Diagnostics): Document {
  const source = readSource(path, diagnostics);
  if (!source) return { source: { path, text: "" }, format, items: [], unreadable: true };
  return format === "idl" ? parseIdl(source, diagnostics) : parseJson(source, format, diagnostics);
}

export class Files {
  /** The inputs in their order, then what they need. */
  readonly documents: Document[] = [];
  /** Every path that was looked at, whether or not a file was there. */
  readonly consulted = new Set<string>();
  readonly #byRealPath = new Map<string, Document>();
  readonly #targets = new Map<Import, Document>();
  readonly #imports = new Map<Document, Set<Document>>();
  readonly #importers = new Map<Document, Set<Document>>();
  readonly #importPaths: string[];
  readonly #diagnostics: Diagnostics;

  constructor(importPaths: string[], diagnostics: Diagnostics) {
    this.#importPaths = importPaths;
    this.#diagnostics = diagnostics;
  }

  /** Adds files and all that they import, and gives the documents that are new. */
  load(paths: string[]): Document[] {
    const first = this.documents.length;
    for (const path of paths) this.#open(resolve(path), formatOf(path) ?? "schema");
    for (let index = first; index < this.documents.length; index++) {
      const document = this.documents[index]!;
      for (const item of document.items) if (item.kind === "import") this.#follow(item, document);
    }
    return this.documents.slice(first);
  }

  /** Absent where the import failed. */
  target(statement: Import): Document | undefined {
    return this.#targets.get(statement);
  }

  importsOf(document: Document): ReadonlySet<Document> {
    return this.#imports.get(document)!;
  }

  /** These, and all that they import in any number of steps. */
  withImports(documents: Iterable<Document>): Set<Document> {
    return reachable(documents, (document) => this.importsOf(document));
  }

  importersOf(document: Document): ReadonlySet<Document> {
    return this.#importers.get(document)!;
  }

  #open(path: string, format: Format): Document {
    this.consulted.add(path);
    return getOrAdd(this.#byRealPath, identityOf(path), () => {
      const document = parseFile(path, format, this.#diagnostics);
      this.#imports.set(document, new Set());
      this.#importers.set(document, new Set());
      this.documents.push(document);
      return document;
    });
  }

  #follow(statement: Import, importer: Document): void {
    const { path, format, location } = statement;
    const folders = [dirname(importer.source.path), ...this.#importPaths];
    const candidates = folders.map((folder) => resolve(folder, path));
    const found = candidates.find((candidate) => statOf(candidate)?.isFile());
    for (const candidate of candidates) if (!path.includes("\0")) this.consulted.add(candidate);
    if (!found) {
      const help = "the path is relative to this file, or to a folder given with --import-path";
      return this.#diagnostics.error(location, `cannot find ${JSON.stringify(path)}`, help);
    }
    const actual = formatOf(found) ?? format;
    if (actual !== format) {
      const message = `"import ${format}" cannot read an ${extname(found)} file`;
      this.#diagnostics.error(location, message, `write "import ${actual}"`);
    }
    const imported = this.#open(found, actual);
    this.#targets.set(statement, imported);
    this.#imports.get(importer)!.add(imported);
    this.#importers.get(imported)!.add(importer);
  }
}
