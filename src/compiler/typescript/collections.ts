/** Arrays, Sets, Maps, and objects that are used as maps. */
import type { MapType, Type } from "../model/types.js";
import { code } from "./expressions.js";
import type { Lowering } from "./lowering.js";
import { itemPlace, within, plainField, type Place } from "./places.js";
import { atomsOf, isNever, withoutUndefined } from "./shapes.js";
import type { Atom, Compound, MapShape, Shape } from "./shapes.js";

export function lowerCollection(lowering: Lowering, shape: Compound, place: Place): Type {
  if (shape.kind === "map") return lowerMap(lowering, shape, place);
  if (!("item" in shape)) return lowerEntries(lowering, shape.members().rest!, place);
  const { expression } = place;
  const item = shape.kind === "array" ? code`${expression}[number]` : undefined;
  const items = lowering.item(shape.item(), itemPlace(place, item));
  return { kind: "array", items, view: shape.kind, properties: {} };
}

/** The properties of an object, among which `undefined` means absent. */
export function lowerEntries(lowering: Lowering, value: Shape, place: Place): MapType {
  const values = lowering.item(withoutUndefined(value), itemPlace(place, undefined));
  return { kind: "map", values, view: "object", properties: {} };
}

function lowerMap(lowering: Lowering, shape: MapShape, place: Place): Type {
  const value = (): Type => lowering.item(shape.item(), itemPlace(place, undefined));
  const keys = atomsOf(shape.key());
  const isString = (atom: Atom): boolean =>
    atom.kind === "literal" ? typeof atom.value === "string" : atom.kind === "string";
  if (keys.some(({ kind }) => kind === "string") && keys.every(isString)) {
    return { kind: "map", values: value(), view: "map", properties: {} };
  }
  const [key] = keys;
  if (keys.length === 1 && key?.kind === "converted" && key.wire().kind === "string") {
    return { kind: "map", values: value(), view: "map", keys: key.conversion, properties: {} };
  }
  const entry = within(place, "entry", undefined);
  const items = lowering.record(entry, { as: "tuple" }, () => [
    {
      ...plainField("key", lowering.item(shape.key(), within(place, "key", undefined)), place),
      key: "0",
    },
    { ...plainField("value", value(), place), key: "1" },
  ]);
  return { kind: "array", items, view: "entries", properties: {} };
}

const MAX_STEPS = 200;

/** Whether a shape is met again among its items, or theirs, with no record on the way. */
export function containsItself(shape: Shape): boolean {
  const seen = new Map<string, Shape>();
  const visit = (outer: Shape): void => {
    for (const item of atomsOf(outer).flatMap(itemsOf))
      if (!seen.has(item.id)) seen.set(item.id, item);
  };
  visit(shape);
  for (const item of seen.values()) {
    if (item.id === shape.id && !isNever(item)) return true;
    if (seen.size > MAX_STEPS) break;
    visit(item);
  }
  return false;
}

function itemsOf(atom: Atom): Shape[] {
  if ("item" in atom) return atom.kind === "map" ? [atom.key(), atom.item()] : [atom.item()];
  if (atom.kind === "converted") return [atom.wire()];
  if (atom.kind !== "object") return [];
  const { properties, rest } = atom.members();
  return properties.length === 0 && rest ? [rest, withoutUndefined(rest)] : [];
}
