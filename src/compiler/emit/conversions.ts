/** The calls around a converted type's wire value. */
import { innerTypes } from "../model/graph.js";
import {
  isNamed,
  isPrimitive,
  type Conversion,
  type ConvertedType,
  type NamedType,
} from "../model/types.js";
import type { Type } from "../model/types.js";
import { call, type Code } from "./code.js";
import type { Scope } from "./scope.js";
import { quote } from "./syntax.js";

/** An object with `is`, `toWire` and `fromWire`. */
export function conversionValue({ name, source }: Conversion, scope: Scope): string {
  return source ? scope.userValue(source) : `${scope.runtime("builtIns")}.${name}`;
}

/** "a Decimal", "an ObjectId". */
export function describeConverted({ name }: Conversion): string {
  return `${/^[aeio]/i.test(name) ? "an" : "a"} ${name}`;
}

export function toWire(of: Conversion | undefined, value: Code, key: string, scope: Scope): Code {
  return of ? call(scope.runtime("toWire"), "writer", value, key, ...named(of, scope)) : value;
}

export function fromWire(of: Conversion | undefined, wire: Code, key: string, scope: Scope): Code {
  return of ? call(scope.runtime("fromWire"), "reader", wire, key, ...named(of, scope)) : wire;
}

function named(conversion: Conversion, scope: Scope): string[] {
  return [conversionValue(conversion, scope), quote(describeConverted(conversion))];
}

/** Whether its bytes are copied whole, and its conversion is not called. */
export function isFloats({ conversion }: ConvertedType): boolean {
  return !conversion.source && /^Float(32|64)Array$/.test(conversion.name);
}

/**
 * Whether sound bytes may hold a value that the type cannot. Its readers then take a key, for the
 * error's path.
 * @param known The named types for which that holds.
 */
export function isFallible(type: Type, known: ReadonlySet<NamedType>): boolean {
  if (isNamed(type)) return known.has(type);
  if (isPrimitive(type)) return type.view?.as === "timestamp" || type.view?.as === "number";
  if (type.kind === "converted") return !isFloats(type);
  if (type.kind === "map" && type.keys) return true;
  return innerTypes(type).some((inner) => isFallible(inner, known));
}
