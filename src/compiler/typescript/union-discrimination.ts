/** Finds a guard for each of a union's objects and collections, which `typeof` cannot tell apart. */
import type { Guard, ValueClass } from "../model/guards.js";
import { commonUnion, type Alternative } from "./alternatives.js";
import { merge } from "./merging.js";
import { allOf, classGuard, classOf } from "./value-sets.js";
import { within } from "./places.js";
import { isCompound, type Compound, type ObjectShape } from "./shapes.js";
import { splitByTag, tagGuard, tellApart } from "./discriminators.js";

type Candidate = Alternative<Compound>;

interface Tested {
  candidate: Candidate;
  tests: Guard[];
}

export interface Guarded extends Candidate {
  guard: Guard;
}

/** Gives each object and collection a guard, having merged those that none could tell apart. */
export function separate(alternatives: Alternative[]): Guarded[] {
  const byClass = new Map<string, Map<string, Candidate>>();
  for (const alternative of alternatives) {
    const { shape } = alternative;
    if (!isCompound(shape)) continue;
    const candidates = byClass.get(classOf(shape)) ?? new Map<string, Candidate>();
    byClass.set(classOf(shape), candidates);
    const key = shape.declaration?.key ?? shape.id;
    if (!candidates.has(key)) candidates.set(key, { ...alternative, shape });
  }
  return [...byClass].flatMap(([name, candidates]) =>
    separateCandidates([...candidates.values()], candidates.size).map(({ candidate, tests }) => ({
      ...candidate,
      guard: allOf([classGuard(name as ValueClass), ...tests]),
    })),
  );
}

/** @param total How many candidates there were before a tag split them. */
function separateCandidates(candidates: Candidate[], total: number): Tested[] {
  if (candidates.length === 1) return [{ candidate: candidates[0]!, tests: [] }];
  const objects = candidates.map(({ shape }) => shape).filter((shape) => shape.kind === "object");
  const split = splitByTag(objects);
  if (split === undefined) return separatePairwise(candidates, total);
  return split.groups
    .flatMap((group) =>
      separateCandidates(
        group.map((index) => candidates[index]!),
        total,
      ),
    )
    .map(({ candidate, tests }) => ({
      candidate,
      tests: [tagGuard(candidate.shape as ObjectShape, split.key), ...tests],
    }));
}

function separatePairwise(candidates: Candidate[], total: number): Tested[] {
  let groups = candidates.map((one) => ({ members: [one], merged: one }));
  for (;;) {
    const tests = groups.map((a) =>
      groups.map((b) => (a === b ? [] : tellApart(a.merged.shape, b.merged.shape))),
    );
    const sets = connected(groups.length, (a, b) => !tests[a]![b] || !tests[b]![a]);
    if (sets.length === groups.length)
      return groups.map(({ merged }, index) => ({
        candidate: merged,
        tests: tests[index]!.flat() as Guard[],
      }));
    groups = sets.map((set) => {
      const members = set
        .flatMap((index) => groups[index]!.members)
        .sort((a, b) => a.position - b.position);
      return set.length === 1
        ? groups[set[0]!]!
        : { members, merged: mergeAlternatives(members, total) };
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

function mergeAlternatives(members: Candidate[], candidates: number): Candidate {
  const first = members[0]!;
  const shape = merge(members.map((member) => member.shape));
  const { place: whole } = commonUnion(members);
  const isAll = members.length === candidates;
  const named = isAll ? whole : within(whole, `merged${first.position + 1}`, undefined);
  const identifier = named.whole ? `${named.identifier}_value` : named.identifier;
  // Another union may merge other members under the same name, so the key lists them.
  const key = `${named.key}+${members.map(({ place }) => place.key).join("+")}`;
  return { ...first, shape, place: { ...named, key, identifier, expression: undefined } };
}
