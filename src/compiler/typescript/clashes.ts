/**
 * A schema cannot hold two types of one name. Where one would, the later type is renamed there and
 * nowhere else, so that no schema depends on what other schemas hold.
 */
import { append, getOrAdd, groupBy, reachable } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import type { Guard } from "../model/guards.js";
import { namedTypesIn, postOrder, reachedFrom, referencesOf, usersAmong } from "../model/graph.js";
import { fullName, isNamed, type NamedType, type Type } from "../model/types.js";
import { escapeName } from "./names.js";
import type { Place } from "./places.js";

type Renames = Map<NamedType, string>;

export class Clashes {
  /** The types that others were copied from. */
  readonly originals = new Map<NamedType, NamedType>();
  readonly #places: Map<NamedType, Place>;
  readonly #diagnostics: Diagnostics;
  /** For each type, those within its reach whose name some other type has too. */
  readonly #suspects = new Map<NamedType, NamedType[]>();
  readonly #numbers = new Map<NamedType, number>();
  readonly #copies = new Map<string, NamedType>();

  constructor(roots: Type[], places: Map<NamedType, Place>, diagnostics: Diagnostics) {
    this.#places = places;
    this.#diagnostics = diagnostics;
    const types = reachedFrom(roots);
    const usersOf = usersAmong(types);
    types.forEach((type, index) => this.#numbers.set(type, index));
    for (const suspect of groupByName(types).flat()) {
      for (const user of postOrder([suspect], usersOf).order) {
        append(this.#suspects, user, suspect);
      }
    }
  }

  /** Takes the types that make up one schema, and returns what gives each as that schema needs it. */
  settle(roots: Type[]): <T extends Type>(type: T) => T {
    const named = namedTypesIn(roots);
    const suspects = new Set(named.flatMap((type) => this.#suspects.get(type) ?? []));
    if (groupByName(suspects).length === 0) return (type) => type;
    const renames = this.#renames(named);
    return <T extends Type>(type: T): T => {
      const unfilled: NamedType[] = [];
      const result = this.#substitute(type, renames, unfilled);
      for (const copy of unfilled) {
        if (copy.kind !== "record") continue;
        copy.fields = copy.fields.map((field) => ({
          ...field,
          type: this.#substitute(field.type, renames, unfilled),
        }));
      }
      return result as T;
    };
  }

  /** A declared type goes before an inline one, and else the one that is fewer steps away. */
  #renames(roots: NamedType[]): Renames {
    const types = reachable(roots, referencesOf);
    const taken = new Set([...types].map(fullName));
    const renames: Renames = new Map();
    const isWhole = (type: NamedType): number => Number(this.#places.get(type)!.whole);
    for (const group of groupByName(types)) {
      for (const type of group.sort((a, b) => isWhole(b) - isWhole(a)).slice(1)) {
        const { owner, whole } = this.#places.get(type)!;
        const scoped = [...owner.scope.map(escapeName), type.name].join("_");
        let name = scoped;
        for (let count = 2; taken.has(fullName({ ...type, name })); count++)
          name = `${scoped}_${count}`;
        taken.add(fullName({ ...type, name }));
        renames.set(type, name);
        if (!whole || name === scoped) continue;
        const message = `two types in one schema are named "${fullName(type)}", so this one is "${name}" there`;
        this.#diagnostics.warning(
          type.location,
          message,
          "give one a lasting name with @name or @namespace",
        );
      }
    }
    return renames;
  }

  #substitute(type: Type, renames: Renames, unfilled: NamedType[]): Type {
    const inner = <T extends Type>(child: T): T => this.#substitute(child, renames, unfilled) as T;
    if (isNamed(type)) return this.#copy(type, renames, unfilled);
    if (type.kind === "array") return { ...type, items: inner(type.items) };
    if (type.kind === "map") return { ...type, values: inner(type.values) };
    if (type.kind === "converted") return { ...type, wire: inner(type.wire) };
    if (type.kind !== "union") return type;
    const retarget = (guard: Guard): Guard =>
      guard.test === "instance" ? { ...guard, of: inner(guard.of) } : guard;
    return {
      kind: "union",
      branches: type.branches.map((branch) => ({ type: inner(branch.type) })),
      selection: type.selection.map(({ guard, branch }) => ({ guard: retarget(guard), branch })),
    };
  }

  /** Copies a type only if it reaches a renamed one. Schemas with equal renames share the copy. */
  #copy(type: NamedType, renames: Renames, unfilled: NamedType[]): NamedType {
    const renamed = (this.#suspects.get(type) ?? []).filter((one) => renames.has(one));
    if (renamed.length === 0) return type;
    const key = [type, ...renamed]
      .map((one) => `${this.#numbers.get(one)}:${renames.get(one)}`)
      .join();
    return getOrAdd(this.#copies, key, () => {
      const name = renames.get(type);
      const copy = { ...type, ...(name !== undefined && { name, identifier: name, aliases: [] }) };
      this.originals.set(copy, type);
      unfilled.push(copy);
      return copy;
    });
  }
}

/** Only the names that several types have. */
function groupByName(types: Iterable<NamedType>): NamedType[][] {
  return [...groupBy(types, fullName).values()].filter((group) => group.length > 1);
}
