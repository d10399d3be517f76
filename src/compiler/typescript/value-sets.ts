/** A shape's values as JavaScript classes and literals, without their properties or items. */
import type { Guard, Literal, ValueClass } from "../model/guards.js";
import type { Conversion } from "../model/types.js";
import { atomsOf, type Atom, type Shape } from "./shapes.js";

export interface ValueSet {
  classes: Set<ValueClass | "converted">;
  conversions: Set<Conversion>;
  literals: Set<Literal>;
}

const CLASSES: Record<Exclude<Atom["kind"], "literal" | "converted" | "json">, ValueClass> = {
  null: "null",
  undefined: "undefined",
  boolean: "boolean",
  int: "number",
  long: "number",
  float: "number",
  double: "number",
  bigint: "bigint",
  string: "string",
  bytes: "bytes",
  buffer: "bytes",
  date: "date",
  array: "array",
  tuple: "array",
  set: "set",
  map: "map",
  object: "object",
  invalid: "object",
};

export function classOf(atom: Atom): ValueClass | "json" | "converted" {
  if (atom.kind === "json" || atom.kind === "converted") return atom.kind;
  return atom.kind === "literal" ? (typeof atom.value as ValueClass) : CLASSES[atom.kind];
}

const valueSets = new WeakMap<Shape, ValueSet>();

export function valueSetOf(shape: Shape): ValueSet {
  const known = valueSets.get(shape);
  if (known) return known;
  const valueSet: ValueSet = { classes: new Set(), literals: new Set(), conversions: new Set() };
  for (const atom of atomsOf(shape).flatMap(plainAtoms)) {
    if (atom.kind === "literal") valueSet.literals.add(atom.value);
    else if (atom.kind === "converted") {
      valueSet.classes.add("converted");
      valueSet.conversions.add(atom.conversion);
    } else if (atom.kind !== "json") valueSet.classes.add(CLASSES[atom.kind]);
    else for (const name of Object.values(CLASSES)) valueSet.classes.add(name);
  }
  valueSets.set(shape, valueSet);
  return valueSet;
}

function plainAtoms(atom: Atom): readonly Atom[] {
  return atom.kind === "converted" && atom.plain ? atomsOf(atom.plain) : [atom];
}

/** A conversion's type may be any kind of object. */
const OBJECT_CLASSES = ["bytes", "date", "array", "set", "map", "object"] as const;

export function overlap(a: ValueSet, b: ValueSet): boolean {
  const touches = (one: ValueSet, other: ValueSet): boolean =>
    (one.conversions.size > 0 && OBJECT_CLASSES.some((name) => other.classes.has(name))) ||
    [...one.literals].some(
      (value) => other.literals.has(value) || other.classes.has(typeof value as ValueClass),
    );
  return [...a.classes].some((name) => b.classes.has(name)) || touches(a, b) || touches(b, a);
}

/** Holds literals, and besides them at most `null` and `undefined`. */
export function isTag({ classes, literals }: ValueSet): boolean {
  return literals.size > 0 && [...classes].every((name) => name === "null" || name === "undefined");
}

export function valueSetGuard({ classes, literals, conversions }: ValueSet): Guard {
  const guards = [
    ...[...classes].filter((name) => name !== "converted").map(classGuard),
    ...[...conversions].map((conversion): Guard => ({ test: "converted", conversion })),
  ];
  return anyOf(literals.size > 0 ? [{ test: "oneOf", values: [...literals] }, ...guards] : guards);
}

export const classGuard = (is: ValueClass): Guard => ({ test: "class", is });

export const anyOf = (guards: Guard[]): Guard => combined("any", guards);

export const allOf = (guards: Guard[]): Guard => combined("all", guards);

function combined(test: "all" | "any", guards: Guard[]): Guard {
  if (guards.length === 1) return guards[0]!;
  const flat = guards.flatMap((guard) => (guard.test === test ? guard.guards : [guard]));
  const text = (guard: Guard): string =>
    JSON.stringify(guard, (_, value: unknown) =>
      typeof value === "bigint" ? [`${value}`] : value,
    );
  const distinct = [...new Map([...new Set(flat)].map((guard) => [text(guard), guard])).values()];
  return distinct.length === 1 ? distinct[0]! : { test, guards: distinct };
}
