/** Which JSON values are defaults of which types. The encoder's generator and the resolver share it. */
import { isJsonObject, type Json } from "./json.js";

/** What the compiler's types and the resolver's schemas have in common. */
export interface TypeShape {
  readonly kind: string;
  readonly items?: TypeShape;
  readonly values?: TypeShape;
  readonly branches?: readonly (TypeShape | { readonly type: TypeShape })[];
  readonly fields?: readonly { name: string; type: TypeShape; default?: Json | undefined }[];
  readonly symbols?: readonly (string | { readonly name: string })[];
  readonly size?: number;
}

export interface MatchOptions<Scalar = TypeShape> {
  /** Another test for the types that hold no others. */
  fitsScalar?: (value: Json, type: Scalar) => boolean;
  /** Called for each value that is tried, and may throw: implied defaults can go on for ever. */
  visit?: (depth: number) => void;
}

/** A record's value takes in the defaults of the fields that it leaves out. */
export function fitsType<Scalar = TypeShape>(
  root: Json | undefined,
  rootType: TypeShape,
  { fitsScalar, visit }: MatchOptions<Scalar> = {},
): boolean {
  function fits(value: Json | undefined, type: TypeShape, depth: number): boolean {
    visit?.(depth);
    if (value === undefined) return false;
    const all = (items: readonly Json[], of: TypeShape): boolean =>
      items.every((item) => fits(item, of, depth + 1));
    switch (type.kind) {
      case "array":
        return Array.isArray(value) && all(value, type.items!);
      case "map":
        return isJsonObject(value) && all(Object.values(value), type.values!);
      case "union":
        return branchesOf(type).some((branch) => fits(value, branch, depth));
      case "record":
        return (
          isJsonObject(value) &&
          type.fields!.every(({ name, type, default: fallback }) =>
            fits(Object.hasOwn(value, name) ? value[name] : fallback, type, depth + 1),
          )
        );
      default:
        return fitsScalar ? fitsScalar(value, type as Scalar) : isScalarOf(value, type);
    }
  }
  return fits(root, rootType, 0);
}

/** A union's default is a value of the first branch that it fits. -1 if there is none. */
export function defaultBranch(value: Json, union: TypeShape, options?: MatchOptions): number {
  return branchesOf(union).findIndex((branch) => fitsType(value, branch, options));
}

export function isScalarOf(value: Json, type: TypeShape): boolean {
  switch (type.kind) {
    case "null":
      return value === null;
    case "boolean":
      return typeof value === "boolean";
    case "int":
    case "long":
      return isInteger(value, type.kind === "int" ? 32 : 64);
    case "float":
    case "double":
      return typeof value === "number" || typeof value === "bigint";
    case "string":
      return typeof value === "string";
    case "enum":
      return type.symbols!.some((it) => (typeof it === "string" ? it : it.name) === value);
    default:
      if (typeof value !== "string" || /[\u0100-\uffff]/.test(value)) return false;
      return type.kind !== "fixed" || value.length === type.size;
  }
}

function branchesOf({ branches }: TypeShape): TypeShape[] {
  return branches!.map((branch) => ("kind" in branch ? branch : branch.type));
}

function isInteger(value: Json, bits: number): boolean {
  if (typeof value !== "bigint" && !Number.isSafeInteger(value)) return false;
  const integer = BigInt(value as number | bigint);
  return BigInt.asIntN(bits, integer) === integer;
}
