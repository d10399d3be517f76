/** Finds tests that tell two objects, or two collections, of a union apart. */
import { getOrAdd } from "../collections.js";
import type { Guard, Literal } from "../model/guards.js";
import {
  allOf,
  anyOf,
  classGuard,
  classOf,
  isTag,
  valueSetGuard,
  valueSetOf,
  overlap,
  type ValueSet,
} from "./value-sets.js";
import { atomsOf, isNever, literal, scalar, union } from "./shapes.js";
import type { Compound, Members, ObjectShape, Property, Shape, TupleShape } from "./shapes.js";

/** How far into a value's properties a difference is looked for. */
const MAX_DEPTH = 2;

const ABSENT = scalar("undefined");

const property = (key: string, passes: Guard): Guard => ({ test: "property", key, passes });

/**
 * Guards that together accept every value of `a` and reject every value of `b`, or undefined if
 * there are none. An empty collection may pass for both, as it decodes to the same value.
 */
export function tellApart(a: Compound, b: Compound, depth = MAX_DEPTH): Guard[] | undefined {
  if (a.kind === "object" && b.kind === "object") return tellObjectsApart(a, b, depth);
  if (a.kind === "tuple" || b.kind === "tuple") return tellByPosition(a, b, depth);
  if (!("item" in a && "item" in b)) return undefined;
  const pass = tellShapesApart(a.item(), b.item(), depth);
  return pass && [{ test: "items", pass }];
}

function tellShapesApart(a: Shape, b: Shape, depth: number): Guard | undefined {
  if (!overlap(valueSetOf(a), valueSetOf(b))) {
    // The looser test leaves a wrong value to the branch, which can say what is wrong with it.
    return b.kind === "undefined"
      ? { test: "not", guard: classGuard("undefined") }
      : valueSetGuard(valueSetOf(a));
  }
  const [ours, theirs] = [objectsOf(a), objectsOf(b)];
  const [ourRest, theirRest] = [othersOf(a), othersOf(b)];
  if (
    depth === 0 ||
    overlap(valueSetOf(ourRest), valueSetOf(b)) ||
    overlap(valueSetOf(theirRest), valueSetOf(a))
  ) {
    return undefined;
  }
  const guards = isNever(ourRest) ? [] : [valueSetGuard(valueSetOf(ourRest))];
  for (const one of ours) {
    const tests = theirs.map((other) =>
      one.id === other.id ? undefined : tellByKeys(one, other, depth - 1),
    );
    if (!tests.every((test) => test !== undefined)) return undefined;
    guards.push(allOf([classGuard("object"), ...tests.flat()]));
  }
  return anyOf(guards);
}

const objectsOf = (shape: Shape): ObjectShape[] =>
  atomsOf(shape).filter((atom) => atom.kind === "object");

const othersOf = (shape: Shape): Shape =>
  union(atomsOf(shape).filter((atom) => classOf(atom) !== "object"));

function tellObjectsApart(a: ObjectShape, b: ObjectShape, depth: number): Guard[] | undefined {
  const [ours, theirs] = [a.members(), b.members()];
  if (!ours.rest || !theirs.rest || ours.properties.length + theirs.properties.length > 0) {
    return tellByKeys(a, b, depth);
  }
  const pass = tellShapesApart(ours.rest, theirs.rest, depth);
  return pass && [{ test: "items", pass: anyOf([pass, classGuard("undefined")]) }];
}

const absences = new Map<string, Guard>();

/** One guard for each key, so that repeats are cheap to drop. */
function lacking(key: string): Guard {
  return getOrAdd(absences, key, () => property(key, classGuard("undefined")));
}

const verdicts = new WeakMap<ObjectShape, Map<string, Guard[] | undefined>>();

/** The nodes of a syntax tree meet in hundreds of unions, so each pair is compared once. */
function tellByKeys(a: ObjectShape, b: ObjectShape, depth: number): Guard[] | undefined {
  const known = getOrAdd(verdicts, a, () => new Map());
  return getOrAdd(known, `${depth} ${b.id}`, () => compareKeys(a, b, depth));
}

function compareKeys(a: ObjectShape, b: ObjectShape, depth: number): Guard[] | undefined {
  const [ours, theirs] = [a.members(), b.members()];
  const keys = [...new Set([...ours.properties, ...theirs.properties].map(({ key }) => key))];
  const disjoint = keys.filter(
    (key) => !overlap(valueSetOf(valueAt(ours, key)), valueSetOf(valueAt(theirs, key))),
  );
  const tag = disjoint.find(
    (key) => isTag(valueSetOf(valueAt(ours, key))) && isTag(valueSetOf(valueAt(theirs, key))),
  );
  if (tag !== undefined) return [property(tag, valueSetGuard(valueSetOf(valueAt(ours, tag))))];
  // TypeScript lets a value hold the properties of both types. Refuse it, as encoding would drop some.
  const foreign = ours.rest
    ? []
    : keys.filter((key) => valueAt(ours, key).kind === "undefined" || isNever(valueAt(ours, key)));
  const lacks = foreign.map(lacking);
  if (disjoint.some((key) => foreign.includes(key))) return lacks;
  // An object with an index signature may hold any key, so only a required key identifies it.
  for (const key of [...disjoint, ...keys]) {
    const passes = tellShapesApart(valueAt(ours, key), valueAt(theirs, key), depth);
    if (passes) return [property(key, passes), ...lacks];
  }
  return undefined;
}

const valueIndexes = new WeakMap<Members, { byKey: Map<string, Shape>; other: Shape }>();

/** What a value holds under a key, be that declared or not. */
export function valueAt(members: Members, key: string): Shape {
  const index = getOrAdd(valueIndexes, members, () => ({
    byKey: new Map(
      members.properties.map((one) => [one.key, isNever(one.shape) ? ABSENT : one.shape]),
    ),
    other: members.rest ? union([members.rest, ABSENT]) : ABSENT,
  }));
  return index.byKey.get(key) ?? index.other;
}

/** Tuples differ by length or by an item. An array is a tuple that has only a rest. */
function tellByPosition(a: Compound, b: Compound, depth: number): Guard[] | undefined {
  const [ours, theirs] = [positionsOf(a), positionsOf(b)];
  const lengths = lengthsOf(ours);
  if (!overlap(valueSetOf(lengths), valueSetOf(lengthsOf(theirs)))) {
    return [property("length", valueSetGuard(valueSetOf(lengths)))];
  }
  for (const { key } of [...ours.properties, ...theirs.properties]) {
    const passes = tellShapesApart(valueAt(ours, key), valueAt(theirs, key), depth);
    if (passes) return [property(key, passes)];
  }
  return undefined;
}

export function positionsOf(shape: Compound): Members {
  return "item" in shape ? { properties: [], rest: shape.item() } : (shape as TupleShape).members();
}

function lengthsOf({ properties, rest }: Members): Shape {
  if (rest) return scalar("double");
  const shorter = properties
    .filter(({ optional }) => optional)
    .map(({ key }: Property) => Number(key));
  return union([...shorter, properties.length].map((length) => literal(length)));
}

interface Split {
  key: string;
  /** Of the objects' indexes. No two groups hold the same literal under the key. */
  groups: number[][];
}

/** The first of the keys whose literals split the objects into the most groups, if any does. */
export function splitByTag(objects: ObjectShape[]): Split | undefined {
  let best: Split | undefined;
  for (const { key } of objects[0]?.members().properties ?? []) {
    const valueSets = objects.map((object) => valueSetOf(valueAt(object.members(), key)));
    if (!valueSets.every((valueSet) => isTag(valueSet) && valueSet.classes.size === 0)) continue;
    const groups = groupByLiteral(valueSets);
    if (groups.length > (best?.groups.length ?? 1)) best = { key, groups };
  }
  return best;
}

function groupByLiteral(valueSets: ValueSet[]): number[][] {
  const firstHolders = new Map<Literal, number>();
  const groups = valueSets.map((_, index) => [index]);
  valueSets.forEach(({ literals }, index) => {
    for (const value of literals) {
      const [target, own] = [groups[getOrAdd(firstHolders, value, () => index)]!, groups[index]!];
      if (target === own) continue;
      for (const member of own) {
        target.push(member);
        groups[member] = target;
      }
    }
  });
  return [...new Set(groups)].map((group) => group.sort((a, b) => a - b));
}

export function tagGuard(object: ObjectShape, key: string): Guard {
  return property(key, valueSetGuard(valueSetOf(valueAt(object.members(), key))));
}
