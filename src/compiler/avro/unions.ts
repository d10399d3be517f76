/** Decides how the branches of a union are told apart in JavaScript. */
import type { Guard, ValueClass } from "../model/guards.js";
import { WIRE_CLASSES } from "../model/logical-types.js";
import { fullName, isError, isNamed, wireOf } from "../model/types.js";
import type { Branch, Conversion, Type, UnionType } from "../model/types.js";
import type { LogicalTypes } from "./logical-types.js";

/** What Avro calls a branch. No two in a union have the same. */
export function branchName(type: Type): string {
  return isNamed(type) ? fullName(type) : wireOf(type).kind;
}

/** Branches whose values are of one JavaScript class look alike, and only they get a `$type`. */
export function unionOf(types: Type[], logicalTypes: LogicalTypes): UnionType {
  const lookOf = (type: Type): unknown => {
    const conversion = conversionOf(type);
    return conversion ? (logicalTypes.classOf(conversion) ?? conversion) : classOf(type);
  };
  const counts = new Map<unknown, number>();
  for (const look of types.map(lookOf)) counts.set(look, (counts.get(look) ?? 0) + 1);
  const hasTwin = (type: Type): boolean => !isError(type) && counts.get(lookOf(type))! > 1;
  const hasTags = types.some(hasTwin);
  const branches = types.map((type): Branch => {
    // A map may hold the key "$type", so it looks like any tagged value.
    if (!hasTwin(type) && !(hasTags && type.kind === "map")) return { type };
    const style = type.kind === "record" ? "property" : "box";
    return { type, tag: { style, name: branchName(type) } };
  });
  const selection = branches.map((it, branch) => ({ guard: guardOf(it, hasTags), branch }));
  // An error or a converted value may be an object too, so its class is tried first.
  const rank = ({ guard }: { guard: Guard }): number =>
    Number(guard.test === "instance" || guard.test === "converted");
  selection.sort((a, b) => rank(b) - rank(a));
  return { kind: "union", branches, selection };
}

function guardOf({ type, tag }: Branch, hasTags: boolean): Guard {
  const object: Guard = { test: "class", is: "object" };
  const tagged = (...values: (string | undefined)[]): Guard => ({
    test: "property",
    key: "$type",
    passes: { test: "oneOf", values },
  });
  if (tag) return tagged(tag.name);
  const conversion = conversionOf(type);
  if (conversion) return { test: "converted", conversion };
  if (type.kind === "null") return { test: "oneOf", values: [null, undefined] };
  if (type.kind !== "record") return { test: "class", is: classOf(type)! };
  if (isError(type)) return { test: "instance", of: type };
  return hasTags ? { test: "all", guards: [object, tagged(undefined, fullName(type))] } : object;
}

function conversionOf(type: Type): Conversion | undefined {
  return "conversion" in type ? type.conversion : undefined;
}

const CLASSES: Record<string, ValueClass> = {
  ...WIRE_CLASSES,
  enum: "string",
  array: "array",
  map: "object",
  record: "object",
};

const VIEW_CLASSES: Record<string, ValueClass> = {
  number: "number",
  timestamp: "date",
  date: "string",
  decimal: "string",
};

/** Each error has a class of its own, so it has none of these. */
function classOf(type: Type): ValueClass | undefined {
  if (isError(type)) return undefined;
  const view = "view" in type && typeof type.view === "object" ? type.view.as : "";
  return VIEW_CLASSES[view] ?? CLASSES[type.kind];
}
