/** Reports the references that lead nowhere, each with the likeliest remedy. */
import { dirname } from "node:path";
import { getOrAdd } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import { fullName } from "../model/types.js";
import { portableRelative } from "../paths.js";
import { didYouMean } from "../suggest.js";
import type { Files } from "./files.js";
import { LOGICAL_KEYWORDS } from "./idl/types.js";
import { candidateNames, type Resolver } from "./resolver.js";
import type { Document, Reference } from "./syntax.js";
import { PRIMITIVES, splitName } from "./syntax.js";

/** Each suggestion searches all names, so a flood of errors gets them for its start only. */
const MAX_SUGGESTIONS = 100;

const HABITS = new Map([
  ["bool", "boolean"],
  ["integer", "int"],
  ["int32", "int"],
  ["int64", "long"],
  ["bigint", "long"],
  ["number", "double"],
  ["str", "string"],
  ["binary", "bytes"],
]);

export class UnknownNames {
  readonly #files: Files;
  readonly #resolver: Resolver;
  readonly #diagnostics: Diagnostics;
  readonly #excused = new Map<Document, boolean>();
  #suggestions = 0;

  constructor(files: Files, resolver: Resolver, diagnostics: Diagnostics) {
    this.#files = files;
    this.#resolver = resolver;
    this.#diagnostics = diagnostics;
  }

  /** `place` is, for instance, `field "Order.total"`. */
  report(reference: Reference, document: Document, place: string): void {
    if (this.#lacksAnImport(document)) return;
    const isEarly = this.#suggestions++ < MAX_SUGGESTIONS;
    if (isEarly && this.#files.documents.some((file) => mayHide(file, reference))) return;
    const help = isEarly ? this.#remedy(reference, document) : generalRemedy(document);
    const message = `unknown type "${reference.name}" in ${place}`;
    this.#diagnostics.error(reference.location, message, help);
  }

  /** Then the import's own error is the one to fix. */
  #lacksAnImport(document: Document): boolean {
    const files = this.#files;
    const fails = ({ items, unreadable }: Document): boolean =>
      unreadable ?? items.some((item) => item.kind === "import" && !files.target(item));
    return getOrAdd(this.#excused, document, () => [...files.withImports([document])].some(fails));
  }

  #remedy(reference: Reference, document: Document): string {
    const { byName, library } = this.#resolver;
    const isIdl = document.format === "idl";
    const [elsewhere] = candidateNames(reference).flatMap((name) => byName.get(name) ?? []);
    if (elsewhere) {
      const { format, source } = this.#resolver.ownerOf(elsewhere);
      const path = portableRelative(dirname(document.source.path), source.path);
      return `add: import ${format} ${JSON.stringify(path)};`;
    }
    const broken = library.unreadable.find((file) => mayHide(file, reference));
    if (broken) return `${broken.source.path} may define it, but is not valid JSON`;
    return (
      (isIdl ? undefined : jsonRemedy(reference.name)) ??
      this.#similar(reference, isIdl ? [...PRIMITIVES, ...LOGICAL_KEYWORDS.keys()] : PRIMITIVES) ??
      generalRemedy(document)
    );
  }

  #similar({ name, namespace }: Reference, builtIn: readonly string[]): string | undefined {
    const known = [...this.#resolver.byName.values()].map((definitions) => definitions[0]!);
    const simpleName = splitName(name, "").name;
    const namesake = known.find((definition) => definition.name === simpleName);
    const exact = namesake ? fullName(namesake) : HABITS.get(name.toLowerCase());
    if (exact) return `did you mean "${exact}"?`;
    const nearby = known.filter((it) => it.namespace === namespace).map((it) => it.name);
    return didYouMean(name, [...nearby, ...builtIn, ...known.map(fullName)]);
  }
}

function generalRemedy({ format }: Document): string {
  return format === "idl"
    ? "define it, or import the file that does"
    : "define it, or give the file that does as an input, or its folder with --import-path";
}

function mayHide({ unreadable, source }: Document, { name }: Reference): boolean {
  return unreadable === true && source.text.includes(`${splitName(name, "").name}"`);
}

function jsonRemedy(name: string): string | undefined {
  if (["record", "error", "enum", "fixed", "array", "map"].includes(name)) {
    return `give it an object of its own: "type": { "type": "${name}", … }`;
  }
  const [kind, logicalType] = LOGICAL_KEYWORDS.get(name) ?? [];
  return kind && `write { "type": "${kind}", "logicalType": "${logicalType}" }`;
}
