/** Finds a guard for each of a union's objects and collections, which `typeof` cannot tell apart. */
import { groupBy } from "../collections.js";
import type { Guard, ValueClass } from "../model/guards.js";
import { commonUnion, type Alternative } from "./alternatives.js";
import { merge } from "./merging.js";
import { allOf, classGuard, classOf } from "./value-sets.js";
import { within, type Place } from "./places.js";
import { isCompound, type Compound, type ObjectShape } from "./shapes.js";
import { splitByTag, tagGuard, tellApart } from "./discriminators.js";

type Candidate = Alternative<Compound>;

/** Shapes that share a branch, by their indexes, and the one shape that holds them all. */
interface Group {
  members: number[];
  shape: Compound;
}

type Tested = Group & { tests: Guard[] };
type Branch = Group & { guard: Guard };

export interface Guarded extends Candidate {
  guard: Guard;
}

/** Gives each object and collection a guard, having merged those that none could tell apart. */
export function separate(alternatives: Alternative[]): Guarded[] {
  const compounds = alternatives.filter((one): one is Candidate => isCompound(one.shape));
  return [...groupBy(compounds, ({ shape }) => classOf(shape)).values()].flatMap((ofClass) => {
    const repeats = groupBy(ofClass, ({ shape }) => shape.declaration?.key ?? shape.id);
    const candidates = [...repeats.values()].map(([first]) => first!);
    return branchesOf(candidates.map(({ shape }) => shape)).map(({ members, shape, guard }) => {
      const merged = members.map((index) => candidates[index]!);
      const place = merged.length > 1 ? mergedPlace(merged, candidates.length) : merged[0]!.place;
      return { ...merged[0]!, shape, place, guard };
    });
  });
}

/** By the first shape. Every pair is compared, and a large union may stand in hundreds of places. */
const known = new WeakMap<Compound, { shapes: Compound[]; branches: Branch[] }[]>();

/** The shapes are of one class. */
function branchesOf(shapes: Compound[]): Branch[] {
  const earlier = known.get(shapes[0]!) ?? [];
  const same = earlier.find(
    (one) => one.shapes.length === shapes.length && one.shapes.every((it, at) => it === shapes[at]),
  );
  if (same) return same.branches;
  const isOfClass = classGuard(classOf(shapes[0]!) as ValueClass);
  const branches = separateGroups(shapes.map((shape, index) => ({ members: [index], shape }))).map(
    ({ tests, ...group }) => ({ ...group, guard: allOf([isOfClass, ...tests]) }),
  );
  if (shapes.length > 1) known.set(shapes[0]!, [...earlier, { shapes, branches }]);
  return branches;
}

/** Each group has one member at first. */
function separateGroups(singles: Group[]): Tested[] {
  if (singles.length === 1) return [{ ...singles[0]!, tests: [] }];
  const objects = singles.map(({ shape }) => shape).filter((shape) => shape.kind === "object");
  const split = splitByTag(objects);
  if (split === undefined) return separatePairwise(singles);
  return split.groups
    .flatMap((indexes) => separateGroups(indexes.map((index) => singles[index]!)))
    .map((one) => ({
      ...one,
      tests: [tagGuard(one.shape as ObjectShape, split.key), ...one.tests],
    }));
}

function separatePairwise(singles: Group[]): Tested[] {
  const shapes = new Map(singles.map(({ members, shape }) => [members[0]!, shape]));
  for (let groups = singles; ;) {
    const tests = groups.map((a) =>
      groups.map((b) => (a === b ? [] : tellApart(a.shape, b.shape))),
    );
    const sets = connected(groups.length, (a, b) => !tests[a]![b] || !tests[b]![a]);
    if (sets.length === groups.length) {
      return groups.map((group, index) => ({ ...group, tests: tests[index]!.flat() as Guard[] }));
    }
    groups = sets.map((set) => {
      if (set.length === 1) return groups[set[0]!]!;
      const members = set.flatMap((index) => groups[index]!.members).sort((a, b) => a - b);
      return { members, shape: merge(members.map((index) => shapes.get(index)!)) };
    });
  }
}

/** Splits the numbers below `count` into sets that no link crosses. */
function connected(count: number, linked: (a: number, b: number) => boolean): number[][] {
  const left = new Set(Array.from({ length: count }, (_, index) => index));
  return [...left].flatMap((start) => {
    if (!left.delete(start)) return [];
    const set = [start];
    for (const a of set) for (const b of left) if (linked(a, b) && left.delete(b)) set.push(b);
    return [set];
  });
}

function mergedPlace(members: Candidate[], candidates: number): Place {
  const first = members[0]!;
  const { place: whole } = commonUnion(members);
  const isAll = members.length === candidates;
  const named = isAll ? whole : within(whole, `merged${first.position + 1}`, undefined);
  const identifier = named.whole ? `${named.identifier}_value` : named.identifier;
  // Another union may merge other members under the same name, so the key lists them.
  const key = `${named.key}+${members.map(({ place }) => place.key).join("+")}`;
  return { ...named, key, identifier, expression: undefined };
}
