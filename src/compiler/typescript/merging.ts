/** One shape that holds every value of several that cannot be told apart. */
import { groupBy, once } from "../collections.js";
import { atomsOf, isNever, union, valuesOf } from "./shapes.js";
import type { Compound, MapShape, Members, ObjectShape, Property, Shape } from "./shapes.js";
import { positionsOf, valueAt } from "./discriminators.js";

/** The shapes are all objects, all arrays and tuples, all Sets or all Maps. */
export function merge(shapes: Compound[]): Compound {
  const ids = shapes.map((shape) => shape.id).sort();
  const id = `(${ids.join("+")})`;
  const { kind } = shapes[0]!;
  const members = once(() => mergeMembers((shapes as ObjectShape[]).map((one) => one.members())));
  if (kind === "object") return { kind, id, members };
  const item = once(() => distinctUnion(shapes.map(positionsOf).flatMap(valuesOf)));
  if (kind !== "map") return { kind: kind === "set" ? kind : "array", id, item };
  const key = once(() => distinctUnion((shapes as MapShape[]).map((one) => one.key())));
  return { kind, id, item, key };
}

function mergeMembers(all: Members[]): Members {
  const byKey = groupBy(
    all.flatMap(({ properties }) => properties),
    ({ key }) => key,
  );
  const properties = [...byKey].map(([key, declared]): Property => ({
    ...declared[0]!,
    shape: distinctUnion(all.map((members) => valueAt(members, key))),
    optional:
      declared.length < all.length ||
      declared.some(({ optional, shape }) => optional || isNever(shape)),
  }));
  const rests = all.flatMap(({ rest }) => rest ?? []);
  return { properties, rest: rests.length === 0 ? undefined : distinctUnion(rests) };
}

/** Leaves out the shapes that add nothing. */
function distinctUnion(shapes: Shape[]): Shape {
  const seen = new Set<string>();
  return union(
    shapes.filter((shape) => {
      const before = seen.size;
      for (const { id } of atomsOf(shape)) seen.add(id);
      return seen.size > before;
    }),
  );
}
