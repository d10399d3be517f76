/** Lowers any shape as a union, which may turn out to have one branch. */
import { groupBy } from "../collections.js";
import type { Guard, ValueClass } from "../model/guards.js";
import { isNamed, wireOf, type RecordType, type Type } from "../model/types.js";
import { commonUnion, flatten, type Alternative } from "./alternatives.js";
import { labelOf } from "./declarations.js";
import { code, joined, literalText } from "./expressions.js";
import type { Lowering } from "./lowering.js";
import { anyOf, classGuard, classOf, overlap, valueSetOf } from "./value-sets.js";
import { within, type Place } from "./places.js";
import { commonPrimitive, primitive } from "./primitives.js";
import { separate, type Guarded } from "./union-discrimination.js";
import { atomsOf, isCompound, isNullish, union, valuesOf } from "./shapes.js";
import type {
  ConvertedShape,
  Fault,
  LiteralShape,
  ObjectShape,
  ScalarShape,
  Shape,
} from "./shapes.js";

interface Choice {
  type: Type;
  guard: Guard;
  /** Guards with a higher priority are tried first. */
  priority?: number;
  /** The member that it stands for, at the position of the first, which is its rank on the wire. */
  source: Alternative;
}

const HIDDEN_BY_JSON: Fault = {
  problem: "may be any JSON, or a value that JSON would change, and nothing tells which",
  help: "give the members of the union a tag, such as `kind`, or replace `unknown` with a type",
};

const LOOKS_ALIKE: Fault = {
  problem:
    "has a member whose conversion would change the schema of this union, as another member is the same primitive",
  help: "remove the conversion, or give each member a property of its own",
};

export function lowerUnion(lowering: Lowering, shape: Shape, place: Place): Type {
  const all = flatten(shape, place);
  const broken = all.find((one) => one.shape.kind === "invalid");
  if (broken?.shape.kind === "invalid") return lowering.refuse(broken.shape.fault, place);
  const json = all.find((one) => one.shape.kind === "json");
  const present = all.filter((one) => !isNullish(one.shape) && !(json && survivesJson(one.shape)));
  if (json && present.some((one) => ["object", "array"].includes(classOf(one.shape)))) {
    return lowering.refuse(HIDDEN_BY_JSON, place);
  }
  if (present.some((one) => hidesAmong(one.shape, present)))
    return lowering.refuse(LOOKS_ALIKE, place);
  const choices = [
    ...scalarChoices(lowering, present),
    ...distinct(present.filter(isConverted)).map((one) => convertedChoice(lowering, one)),
    ...distinct(present.filter(isError)).map((one) => errorChoice(lowering, one)),
    ...separate(present.filter((one) => !isError(one))).map((one) => compoundChoice(lowering, one)),
    ...(json ? [jsonChoice(lowering, json, place)] : []),
  ].sort((a, b) => a.source.position - b.source.position);
  const kinds = new Set(all.map((one) => one.shape.kind));
  const hasNull = kinds.has("null") && !(json && kinds.has("undefined"));
  return assemble(lowering, choices, { place, hasNull, hasUndefined: kinds.has("undefined") });
}

interface Nullability {
  place: Place;
  hasNull: boolean;
  hasUndefined: boolean;
}

function assemble(
  lowering: Lowering,
  choices: Choice[],
  { place, hasNull, hasUndefined }: Nullability,
): Type {
  if (choices.length === 0 && !(hasNull && hasUndefined))
    return primitive(hasNull ? "null" : "undefined");
  if (choices.length === 1 && !hasNull && !hasUndefined) return choices[0]!.type;
  const branches: Omit<Choice, "source">[] = wrapClashes(lowering, choices, place);
  if (hasUndefined)
    branches.unshift({ type: primitive("undefined"), guard: classGuard("undefined") });
  else if (hasNull)
    branches.unshift({
      type: primitive("null"),
      guard: anyOf([classGuard("null"), classGuard("undefined")]),
    });
  if (hasNull && hasUndefined) {
    const marker = lowering.record(
      within(place, "null", ["null"]),
      { as: "constant", value: null },
      () => [],
    );
    branches.push({ type: marker, guard: classGuard("null") });
  }
  // A conversion's `is` need not expect null.
  if ((hasNull || hasUndefined) && choices.some(({ type }) => type.kind === "converted")) {
    branches[0]!.priority = Number.MAX_VALUE;
  }
  return {
    kind: "union",
    branches: branches.map(({ type }) => ({ type })),
    selection: branches
      .map(({ guard, priority = 0 }, branch) => ({ guard, branch, priority }))
      .sort((a, b) => b.priority - a.priority)
      .map(({ guard, branch }) => ({ guard, branch })),
  };
}

/**
 * Avro allows one branch of each kind, but any number of records. A converted type gives way to the
 * others, so that adding one to a union leaves them as they were.
 */
function wrapClashes(lowering: Lowering, choices: Choice[], place: Place): Choice[] {
  const givesWay = ({ source: { shape } }: Choice): boolean =>
    shape.kind === "converted" && !shape.plain;
  const slotOf = ({ type }: Choice): Type | string => {
    const wire = wireOf(type);
    return isNamed(wire) ? wire : wire.kind;
  };
  const clashes = (choice: Choice): boolean => {
    const slot = slotOf(choice);
    if (slot === "union" || slot === "null") return choice.type.kind === "converted";
    const isRival = (other: Choice): boolean =>
      other !== choice && slotOf(other) === slot && (givesWay(choice) || !givesWay(other));
    return !isNamed(choice.type) && choices.some(isRival);
  };
  return choices.map((choice) => {
    const { type, source } = choice;
    if (!clashes(choice)) return choice;
    const step = labelOf(source.shape)?.name ?? `${type.kind}${choices.indexOf(choice) + 1}`;
    const at = {
      ...within(place, step, source.place.expression),
      key: `${place.key}@${source.position}`,
    };
    return { ...choice, type: lowering.wrapper(at, () => type) };
  });
}

/** One branch for each class of primitive, and enums for literals that no primitive takes in. */
function scalarChoices(lowering: Lowering, alternatives: Alternative[]): Choice[] {
  const scalars = alternatives.filter(
    (one): one is Alternative<ScalarShape | LiteralShape> =>
      !isCompound(one.shape) && one.shape.kind !== "json" && !isConverted(one),
  );
  return [...groupBy(scalars, ({ shape }) => classOf(shape))].map(([name, members]) => {
    const shapes = members.map(({ shape }) => shape);
    const widest = members.find(({ shape }) => shape.kind !== "literal") ?? members[0]!;
    const source = { ...widest, position: members[0]!.position };
    const isEnum = shapes.every(
      (one) => one.kind === "literal" && (name === "string" || one.symbol !== undefined),
    );
    const type = isEnum
      ? lowering.enumeration(enumPlace(members, alternatives), shapes as LiteralShape[])
      : commonPrimitive(shapes);
    // With one branch for the class, its own check gives the better message.
    return { type, guard: classGuard(name as ValueClass), source };
  });
}

/** The enum has the name of the innermost union that holds all its symbols, if that name is free. */
function enumPlace(members: Alternative[], all: Alternative[]): Place {
  const enclosing = commonUnion(members);
  const { place } = enclosing;
  const isNumeric = classOf(members[0]!.shape) === "number";
  const siblings = all.filter(({ unions }) => unions.includes(enclosing));
  const yields =
    isNumeric &&
    siblings.some(({ shape }) => shape.kind === "literal" && typeof shape.value === "string");
  if (enclosing.size === members.length) return place;
  const values = members.map(({ shape }) => [literalText((shape as LiteralShape).value)]);
  const isPlain = siblings.length === members.length;
  const expression = isPlain
    ? code`NonNullable<${place.expression}>`
    : code`${joined(values, " | ")}`;
  if (enclosing.taken || yields) return within(place, isNumeric ? "number" : "enum", expression);
  return {
    ...place,
    expression,
    identifier: place.whole ? `${place.identifier}_value` : place.identifier,
  };
}

function isConverted(one: Alternative): one is Alternative<ConvertedShape> {
  return one.shape.kind === "converted";
}

/** Whether, without its conversion, it would share a branch with another member. */
function hidesAmong(shape: Shape, all: Alternative[]): boolean {
  if (shape.kind !== "converted" || !shape.plain || isCompound(shape.plain)) return false;
  const own = valueSetOf(shape);
  return all.some((one) => one.shape.id !== shape.id && overlap(own, valueSetOf(one.shape)));
}

function convertedChoice(lowering: Lowering, source: Alternative<ConvertedShape>): Choice {
  const { shape, place } = source;
  const guard: Guard = { test: "converted", conversion: shape.conversion };
  return { type: lowering.converted(shape, place), guard, priority: shape.priority, source };
}

function isError(one: Alternative): one is Alternative<ObjectShape> {
  return one.shape.kind === "object" && one.shape.error !== undefined;
}

function errorChoice(lowering: Lowering, source: Alternative<ObjectShape>): Choice {
  const type = lowering.compound(source.shape, source.place) as RecordType;
  return {
    type,
    guard: { test: "instance", of: type },
    priority: source.shape.error!.depth,
    source,
  };
}

function distinct<T extends Alternative>(alternatives: T[]): T[] {
  return [...new Map(alternatives.map((one) => [one.shape.id, one])).values()];
}

function compoundChoice(lowering: Lowering, source: Guarded): Choice {
  return { type: lowering.compound(source.shape, source.place), guard: source.guard, source };
}

function jsonChoice(lowering: Lowering, source: Alternative, place: Place): Choice {
  const guard: Guard = { test: "not", guard: classGuard("undefined") };
  return { type: lowering.json(place), guard, priority: -1, source };
}

/** Whether every value of the shape comes back from JSON as it was. Numbers may be `NaN`, as in `unknown`. */
function survivesJson(shape: Shape, seen = new Set<string>()): boolean {
  return atomsOf(shape).every((atom) => {
    if (!isCompound(atom))
      return (
        !["bigint", "bytes", "date", "converted"].includes(classOf(atom)) && atom.kind !== "invalid"
      );
    if (seen.has(atom.id)) return true;
    if (seen.add(atom.id).size > 1000) return false;
    if ("item" in atom) return atom.kind === "array" && survivesJson(atom.item(), seen);
    return !("error" in atom) && survivesJson(union(valuesOf(atom.members())), seen);
  });
}
