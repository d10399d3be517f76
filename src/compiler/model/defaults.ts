/** Which JSON values are defaults of which types: the codec's rule, through conversions. */
import { fitsType as fitsShape, isScalarOf, type MatchOptions } from "../../codec/default-rule.js";
import type { Json } from "../../codec/json.js";
import { wireOf, type Branch, type Type, type UnionType } from "./types.js";

export function fitsType(value: Json, type: Type, options: MatchOptions<Type> = {}): boolean {
  const { fitsScalar = isScalarOf } = options;
  return fitsShape<Type>(value, type, {
    ...options,
    fitsScalar: (part, of) =>
      of.kind === "converted" ? fitsType(part, wireOf(of), options) : fitsScalar(part, of),
  });
}

/** A union's default, which must be valid, is a value of the first branch that it fits. */
export function branchOfDefault(value: Json, { branches }: UnionType): Branch {
  return branches.find(({ type }) => fitsType(value, type))!;
}
