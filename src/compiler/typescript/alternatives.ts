/** Flattens a union into the alternatives that a value can be told to be, each with its place. */
import type { TypeExpression } from "../model/user-types.js";
import { code, joined, literalText } from "./expressions.js";
import { isTag, valueSetOf } from "./value-sets.js";
import { placeOf, within, type Place } from "./places.js";
import { atomsOf, isNullish } from "./shapes.js";
import type { Atom, ObjectShape, Shape, UnionShape } from "./shapes.js";
import { splitByTag, valueAt } from "./discriminators.js";

export interface Alternative<T extends Atom = Atom> {
  shape: T;
  place: Place;
  /** Its rank in the written union. */
  position: number;
  /** The named unions that it is a member of, outermost first. */
  unions: Enclosing[];
}

/** The name of a union is free for a type made of its members, unless one member has taken it. */
interface Enclosing {
  place: Place;
  taken: boolean;
  /** How many alternatives it has. */
  size: number;
}

export function flatten(shape: Shape, place: Place): Alternative[] {
  const found: Alternative[] = [];
  function visit(member: Shape, at: Place, unions: Enclosing[]): void {
    const own = member.declaration ? placeOf(member.declaration, at.expression) : at;
    const isNamed = member.declaration !== undefined || unions.length === 0;
    if (member.kind !== "union") {
      const enclosing =
        isNamed && member.kind === "literal"
          ? [...unions, { place: own, taken: false, size: 1 }]
          : unions;
      found.push({ shape: member, place: own, position: found.length, unions: enclosing });
      return;
    }
    const members = spread(member);
    const inline = members.filter((one) => needsName(one, 0));
    const placeFor = memberPlaces(members, inline, own);
    const inner = [
      ...unions,
      { place: own, taken: inline.length > 0, size: atomsOf(member).length },
    ];
    for (const one of members) visit(one, placeFor(one), inner);
  }
  visit(shape, place, []);
  return found;
}

/** Unions without a name are only parentheses. */
function spread({ members }: UnionShape): Shape[] {
  return members.flatMap((one) => (one.kind === "union" && !one.declaration ? spread(one) : [one]));
}

function needsName(shape: Shape, depth: number): boolean {
  if (shape.declaration || depth > 8) return false;
  const inner = (child: Shape): boolean => needsName(child, depth + 1);
  if (shape.kind === "literal") return depth > 0;
  if (shape.kind === "union") return shape.members.some(inner);
  if ("item" in shape) return inner(shape.item());
  if (shape.kind !== "object") return shape.kind === "tuple";
  const { properties, rest } = shape.members();
  return properties.length > 0 || rest === undefined || inner(rest);
}

/** A lone inline member has the union's name. Several add their tag to it, or else their number. */
function memberPlaces(members: Shape[], inline: Shape[], place: Place): (member: Shape) => Place {
  const present = members.filter((member) => !isNullish(member));
  const objects = members.flatMap(atomsOf).filter((atom) => atom.kind === "object");
  const tagKeys = inline.length > 0 ? tagKeysOf(objects) : [];
  const numbers = new Map(inline.map((member, index) => [member, index + 1]));
  const used = new Set<string>();
  const plain =
    present.length === members.length ? place.expression : code`NonNullable<${place.expression}>`;
  return (member) => {
    const number = numbers.get(member);
    const tags = member.kind === "object" && number ? tagsOf(member, tagKeys) : [];
    const expression = present.length === 1 ? plain : narrowed(place.expression, member, tags);
    if (number === undefined || inline.length === 1) {
      const identifier = place.whole ? `${place.identifier}_value` : place.identifier;
      return { ...place, key: `${place.key}|${number ?? ""}`, identifier, expression };
    }
    const words = tags.map(([, value]) => String(value)).join("_");
    const step = words === "" ? String(number) : used.has(words) ? `${words}_${number}` : words;
    used.add(step);
    return { ...within(place, step, expression), key: `${place.key}|${number}` };
  };
}

/** The keys whose literals differ between the objects: one key, if that is enough. */
function tagKeysOf(objects: ObjectShape[]): string[] {
  if (objects.length < 2) return [];
  const split = splitByTag(objects);
  if (split?.groups.length === objects.length) return [split.key];
  const keys = new Set(objects.flatMap((one) => one.members().properties.map(({ key }) => key)));
  return [...keys].filter((key) => {
    const values = objects
      .map((one) => valueAt(one.members(), key))
      .filter((one) => isTag(valueSetOf(one)));
    return new Set(values.map(({ id }) => id)).size > 1;
  });
}

type Tags = [key: string, value: string | number | bigint | boolean][];

function tagsOf(object: ObjectShape, keys: string[]): Tags {
  return keys.flatMap((key): Tags => {
    const value = valueAt(object.members(), key);
    const [first] = atomsOf(value);
    return first?.kind === "literal" && valueSetOf(value).classes.size === 0
      ? [[key, first.value]]
      : [];
  });
}

function narrowed(
  whole: TypeExpression | undefined,
  member: Shape,
  tags: Tags,
): TypeExpression | undefined {
  if (tags.length !== 1 || member.kind !== "object") return undefined;
  const [key] = tags[0]!;
  const values = [...valueSetOf(valueAt(member.members(), key)).literals];
  const type = joined(
    values.map((value) => [literalText(value!)]),
    " | ",
  );
  const name = /^[a-z_$][\w$]*$/i.test(key) ? key : JSON.stringify(key);
  return code`Extract<${whole}, { ${name}: ${type} }>`;
}

/** The innermost named union that holds all of these. */
export function commonUnion([first, ...others]: Alternative[]): Enclosing {
  return first!.unions.findLast((union, index) =>
    others.every(({ unions }) => unions[index] === union),
  )!;
}
