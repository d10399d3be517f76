/**
 * TypeScript types, read from the checker but free of its accidents: members are in an order that
 * depends on the type alone. Children are functions, as a type may be cyclic or endless.
 */
import { getOrAdd } from "../collections.js";
import type { Location } from "../diagnostics.js";
import type { Conversion } from "../model/types.js";
import type { TypeExpression, UserExport } from "../model/user-types.js";
import type { Annotations } from "./jsdoc.js";

export type Shape = Atom | UnionShape;
export type Atom = ScalarShape | LiteralShape | Compound | ConvertedShape | InvalidShape;
export type Compound = ListShape | MapShape | ObjectShape | TupleShape;

/** The name that the user gave a type, or that an instance of a generic has. */
export interface Declaration {
  /** Equal for the same type, in any program. Never part of the output. */
  key: string;
  /** In TypeScript: `Order`, `Page_Order`. */
  identifier: string;
  /** The same, after `@name`; not yet escaped. */
  name: string;
  /** From `@alias`. */
  formerNames: string[];
  /** The TypeScript namespaces around it. */
  scope: string[];
  annotations: Annotations;
  /** Absent where generated code cannot name the type. */
  expression: TypeExpression | undefined;
  location: Location;
  generic: boolean;
  /** Gives way to an alias's name, as `Partial_Order` does in `type Patch = Partial<Order>`. */
  provisional: boolean;
}

interface ShapeBase {
  /** Equal for shapes of the same type within a run. Never part of the output. */
  id: string;
  declaration?: Declaration | undefined;
}

/** "long" is the runtime's `Long`, a number. */
export type ScalarKind =
  | ("null" | "undefined" | "boolean" | "string" | "bigint" | "date" | "json")
  | ("bytes" | "buffer")
  | ("int" | "long" | "float" | "double");

export interface ScalarShape extends ShapeBase {
  kind: ScalarKind;
}

export interface LiteralShape extends ShapeBase {
  kind: "literal";
  value: string | number | bigint | boolean;
  /** For a member of an `enum`, or one with `@name`: its symbol, not yet escaped. */
  symbol?: string;
}

/** Without members, it is `never`. */
export interface UnionShape extends ShapeBase {
  kind: "union";
  members: Shape[];
}

interface ListShape extends ShapeBase {
  kind: "array" | "set";
  item: () => Shape;
}

export interface MapShape extends ShapeBase {
  kind: "map";
  key: () => Shape;
  item: () => Shape;
}

export interface Property {
  key: string;
  /** Includes `undefined` if the property is optional. */
  shape: Shape;
  optional: boolean;
  /** For a member that has no declaration on which to write `@default`. */
  default?: string;
  annotations?: Annotations | undefined;
  location?: Location | undefined;
}

export interface Members {
  properties: Property[];
  /** The type of all other properties of an object, or all further items of a tuple. */
  rest: Shape | undefined;
}

export interface ObjectShape extends ShapeBase {
  kind: "object";
  members: () => Members;
  /** For a subclass of `Error`. `depth` counts its base classes. */
  error?: { userClass: UserExport; depth: number };
}

export interface TupleShape extends ShapeBase {
  kind: "tuple";
  members: () => Members;
}

export interface ConvertedShape extends ShapeBase {
  kind: "converted";
  conversion: Conversion;
  wire: () => Shape;
  /** Gives inline wire types their names. */
  owner?: Declaration;
  /** The Avro type, such as "long" or "fixed12", and the logical type that it carries. */
  logical?: { carrier: string; logicalType: string };
  /** What it would be without its conversion, if that can be sent. */
  plain?: Shape;
  /** In a union, a higher one is tried first. */
  priority: number;
}

/** Why a type cannot be carried. */
export interface Fault {
  /** Follows the path to the member: "is a function, which cannot be sent". */
  problem: string;
  help: string;
  /** Where that is more exact than the member. */
  location?: Location | undefined;
  /** A mistake in the input, and so an error even if no method reaches the type. */
  fatal?: boolean;
  /** Code rather than data, for which nobody expects a codec. */
  behaviour?: boolean;
}

interface InvalidShape extends ShapeBase {
  kind: "invalid";
  fault: Fault;
}

export const scalar = (kind: ScalarKind): ScalarShape => ({ kind, id: kind });

export const invalid = (fault: Fault): InvalidShape => ({ kind: "invalid", id: "invalid", fault });

export function literal(value: LiteralShape["value"], symbol?: string): LiteralShape {
  const id = `${typeof value}:${JSON.stringify(String(value))}`;
  return { kind: "literal", id, value, ...(symbol !== undefined && { symbol }) };
}

export function union(members: Shape[]): Shape {
  if (members.length === 1) return members[0]!;
  const ids = new Set(members.flatMap(atomsOf).map(({ id }) => id));
  return { kind: "union", id: [...ids].sort().join("|"), members };
}

const atoms = new WeakMap<Shape, readonly Atom[]>();

export function atomsOf(shape: Shape): readonly Atom[] {
  if (shape.kind !== "union") return [shape];
  return getOrAdd(atoms, shape, () => shape.members.flatMap(atomsOf));
}

export function isCompound(shape: Shape): shape is Compound {
  return "item" in shape || shape.kind === "object" || shape.kind === "tuple";
}

export function valuesOf({ properties, rest }: Members): Shape[] {
  return [...properties.map(({ shape }) => shape), ...(rest ? [rest] : [])];
}

export const isNever = (shape: Shape): boolean => atomsOf(shape).length === 0;

export const isNullish = ({ kind }: Shape): boolean => kind === "null" || kind === "undefined";

export function withoutUndefined(shape: Shape): Shape {
  if (shape.kind === "undefined") return union([]);
  if (shape.kind !== "union" || !atomsOf(shape).some(({ kind }) => kind === "undefined")) {
    return shape;
  }
  const rest = union(shape.members.map(withoutUndefined).filter((member) => !isNever(member)));
  if (rest.declaration || !shape.declaration) return rest;
  return { ...rest, declaration: { ...shape.declaration, key: `${shape.declaration.key}!` } };
}
