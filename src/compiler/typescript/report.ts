/** Reports what cannot be carried, by the path on which a method or an exported type reaches it. */
import type { Location, SourceFile } from "../diagnostics.js";
import { innerTypes, namedTypesIn, reachedFrom, usersAmong } from "../model/graph.js";
import type { Protocol, TypeAlias } from "../model/modules.js";
import { isNamed, type NamedType, type Type } from "../model/types.js";
import type { Lowering } from "./lowering.js";
import type { Roots } from "./roots.js";
import type { Fault } from "./shapes.js";
import type { Sources } from "./sources.js";

/** A type, and how the user would point at it: `Order.lines[].price`. */
interface Part {
  type: Type;
  path: string;
  /** The last declaration on that path that is the user's own. */
  lastOwn?: Location | undefined;
}

type Finding = Fault & { path: string; location: Location };

export class Report {
  readonly #lowering: Lowering;
  readonly #sources: Sources;
  readonly #seen = new Set<Type>();
  readonly #blamed = new Set<Location>();
  readonly #warned = new Set<Location | SourceFile>();

  constructor(lowering: Lowering, sources: Sources) {
    this.#lowering = lowering;
    this.#sources = sources;
  }

  /** Returns the roots without the exported types that cannot be carried. */
  check(all: Roots[]): Roots[] {
    for (const protocol of all.flatMap(({ protocols }) => protocols)) {
      for (const finding of this.#search(partsOfProtocol(protocol))) this.#error(finding);
    }
    const causes = this.#causes(all.flatMap(({ exports }) => exports.map(({ type }) => type)));
    return all.map((roots) => ({
      ...roots,
      exports: roots.exports.filter((one) => this.#admit(one, causes)),
    }));
  }

  #admit({ name, type, location }: TypeAlias, causes: Map<NamedType, Finding>): boolean {
    const root = { type, path: `"${name}"`, lastOwn: location };
    const [own] = isNamed(type) ? [] : this.#direct([root]);
    const inherited = namedTypesIn([type]).map((named) => causes.get(named));
    const cause = own ?? inherited.find(Boolean);
    const isReported = this.#seen.has(type);
    for (const finding of this.#search([root], cause !== undefined)) {
      if (finding.fatal) this.#error(finding);
    }
    if (cause === undefined) return true;
    const isCode =
      cause.behaviour &&
      (type.kind !== "record" ||
        type.fields.every((field) => this.#lowering.faults.get(field.type)?.behaviour));
    if (!isCode && !isReported && !this.#sources.diagnostics.hasErrors) {
      this.#sources.diagnostics.warning(
        location,
        `"${name}" gets no codec: ${cause.path} ${cause.problem}`,
        cause.help,
      );
    }
    return false;
  }

  #error({ path, problem, help, location }: Finding): void {
    this.#sources.diagnostics.error(location, `${path} ${problem}`, help);
  }

  /** For each type that cannot be carried, one reason. */
  #causes(roots: Type[]): Map<NamedType, Finding> {
    const types = reachedFrom(roots);
    const causes = new Map<NamedType, Finding>();
    for (const type of types) {
      const whole = { type, path: `"${type.identifier}"` };
      const [finding] = this.#direct(this.#lowering.faults.has(type) ? [whole] : partsOf(whole));
      if (finding) causes.set(type, finding);
    }
    const usersOf = usersAmong(types);
    for (const [type, finding] of causes) {
      for (const user of usersOf(type)) if (!causes.has(user)) causes.set(user, finding);
    }
    return causes;
  }

  /** Goes no further than the next named types. */
  #direct(parts: Part[]): Finding[] {
    return parts.flatMap((part) => {
      const fault = this.#lowering.faults.get(part.type);
      if (fault) return [{ ...fault, path: part.path }];
      return isNamed(part.type) ? [] : this.#direct(partsOf(part));
    });
  }

  /** Finds each fault once in a run, by its shortest path, and warns of JSON on the way. */
  #search(roots: Part[], isDropped = false): Finding[] {
    const findings: Finding[] = [];
    const queue = [...roots];
    for (const part of queue) {
      if (this.#seen.has(part.type)) continue;
      this.#seen.add(part.type);
      const fault = this.#lowering.faults.get(part.type);
      if (fault) findings.push(...this.#placed(fault, part));
      else for (const inner of partsOf(part)) queue.push(this.#reached(inner, part));
      const location = this.#lowering.jsonUses.get(part.type);
      if (location && !isDropped) this.#warnOfJson(part, location);
    }
    return findings;
  }

  #reached(part: Part, from: Part): Part {
    const isOwn = part.lastOwn && !this.#sources.isLibrary(part.lastOwn.file);
    return isOwn ? part : { ...part, lastOwn: from.lastOwn };
  }

  /** A fault in a package is reported at the user's declaration that reaches it, once for each. */
  #placed(fault: Fault & { location: Location }, { path, lastOwn }: Part): Finding[] {
    if (!lastOwn || !this.#sources.isLibrary(fault.location.file)) return [{ ...fault, path }];
    if (this.#blamed.has(lastOwn)) return [];
    this.#blamed.add(lastOwn);
    return [{ ...fault, path, location: lastOwn }];
  }

  /** A package may have hundreds, so it gets one warning: at the user's line that reaches it, or else in each file. */
  #warnOfJson({ path, lastOwn }: Part, found: Location): void {
    const isPackaged = this.#sources.isLibrary(found.file);
    const location = isPackaged ? (lastOwn ?? found) : found;
    const subject = this.#sources.isLibrary(location.file) ? found.file : location;
    if (isPackaged && this.#warned.has(subject)) return;
    this.#warned.add(subject);
    const help =
      "give it a type, so that it is checked and a Date, a bigint or bytes in it arrive as they are";
    this.#sources.diagnostics.warning(
      location,
      `${path} may be any value, so it is sent as JSON text`,
      help,
    );
  }
}

function partsOfProtocol({ identifier, messages }: Protocol): Part[] {
  return messages.flatMap(({ key, parameters, response, errors, location }) => [
    ...parameters.map((one) => ({
      type: one.type,
      path: `in "${identifier}.${key}", "${one.key}"`,
      lastOwn: one.location,
    })),
    { type: response, path: `in "${identifier}.${key}", "result"`, lastOwn: location },
    ...errors.map((type) => ({ type, path: `in "${identifier}.${key}", "${type.identifier}"` })),
  ]);
}

const MAX_PATH_LENGTH = 300;

function partsOf({ type, path }: Part): Part[] {
  const stem =
    path.length > MAX_PATH_LENGTH
      ? `${path.slice(0, 100)}…${path.slice(-100, -1)}`
      : path.slice(0, -1);
  const step = (inner: Type, text: string): Part => ({ type: inner, path: `${stem}${text}"` });
  if (type.kind !== "record") {
    const text = type.kind === "array" || type.kind === "map" ? "[]" : "";
    return innerTypes(type).map((inner) => step(inner, text));
  }
  return type.fields.map(({ type: inner, key, presence, location }) => {
    if (type.view.as === "wrapper" || presence === "rest") return step(inner, "");
    return { ...step(inner, type.view.as === "tuple" ? `[${key}]` : `.${key}`), lastOwn: location };
  });
}
