/** Checks defaults against their types, once all types are complete. */
import { formatDecimal } from "../../codec/decimal.js";
import { isScalarOf } from "../../codec/default-rule.js";
import { type Json, type JsonObject, stringifyJson } from "../../codec/json.js";
import { MAX_DATE_MILLIS } from "../../codec/limits.js";
import type { Diagnostics, Location } from "../diagnostics.js";
import { branchOfDefault, fitsType } from "../model/defaults.js";
import {
  wireOf,
  type Field,
  type FixedType,
  type PrimitiveType,
  type Type,
} from "../model/types.js";
import { didYouMean } from "../suggest.js";
import { formatOf } from "./files.js";
import { branchName } from "./unions.js";

/** A record's default takes in the defaults of the fields it leaves out, so it can grow for ever. */
const MAX_DEPTH = 200;
const MAX_IMPLIED_VALUES = 10_000;

class TooLarge extends Error {}

/** A default that cannot be used, but that Java accepts, gets a warning, and senders give the field. */
export function checkDefault(field: Field, location: Location, diagnostics: Diagnostics): void {
  const { type, name, default: value = null } = field;
  const fits = (fitsScalar: typeof isScalarForJava): boolean =>
    fitsType(value, type, { fitsScalar, visit: budgetFor(location) });
  const ignore = (why: string, help: string | undefined): void => {
    field.presence = "required";
    diagnostics.warning(location, `the default of "${name}" ${why}, so is unused`, help);
  };
  try {
    if (fits(isScalarOf)) {
      const holder = findOverflow(value, type);
      if (holder) ignore(`does not fit ${holder}`, "write a value that does, or give the field");
      return;
    }
    // Files from before Java checked defaults have `[]` for an empty object, which it now refuses.
    const isOldHabit = stringifyJson(value) === "[]" && ["record", "map"].includes(type.kind);
    const isForJava = fits(isScalarForJava);
    // Schema registries do not check defaults, and what they hand out is not the user's to correct.
    const isDropped = !isForJava && (isOldHabit || formatOf(location.file.path) !== "idl");
    if (isDropped) delete field.default;
    if (isDropped || isForJava) ignore("is no valid value", remedy(value, wireOf(type)));
    else {
      const message = `the default of "${name}" is not of its type, ${describe(type)}`;
      diagnostics.error(location, message, remedy(value, wireOf(type)));
    }
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    const help = "a record's default includes the defaults of the fields that it leaves out";
    diagnostics.error(location, `the default of "${name}" is endless or too large`, help);
  }
}

function budgetFor({ start, end }: Location): (depth: number) => void {
  let budget = MAX_IMPLIED_VALUES + 100 * (end - start);
  return (depth) => {
    if (depth > MAX_DEPTH || --budget < 0) throw new TooLarge();
  };
}

/** Java takes any string as the default of an enum, bytes or a fixed. */
function isScalarForJava(value: Json, type: Type): boolean {
  const takesAnyText = ["enum", "bytes", "fixed"].includes(type.kind);
  return takesAnyText ? typeof value === "string" : isScalarOf(value, type);
}

/** What a part of a valid default is too large for, as the encoder would refuse it. */
function findOverflow(value: Json, type: Type): string | undefined {
  const among = (parts: (readonly [Json, Type])[]): string | undefined =>
    parts.map((part) => findOverflow(...part)).find(Boolean);
  const object = value as JsonObject;
  switch (type.kind) {
    case "union":
      return findOverflow(value, branchOfDefault(value, type).type);
    case "converted":
      return findOverflow(value, type.wire);
    case "array":
      return among((value as Json[]).map((item) => [item, type.items]));
    case "map":
      return among(Object.values(object).map((item) => [item, type.values]));
    case "record":
      return among(
        type.fields.map(({ name, type, default: fallback }) => [
          Object.hasOwn(object, name) ? object[name]! : fallback!,
          type,
        ]),
      );
    case "enum":
      return undefined;
    default:
      return findScalarOverflow(value, type);
  }
}

function findScalarOverflow(value: Json, type: PrimitiveType | FixedType): string | undefined {
  const { kind, view } = type;
  if (view?.as === "decimal") {
    const units = formatDecimal(Buffer.from(value as string, "latin1"), 0).replace("-", "");
    return units.length > view.precision ? `a decimal of ${view.precision} digits` : undefined;
  }
  const size = Math.abs(Number(value));
  if (view?.as === "timestamp" && size > MAX_DATE_MILLIS) return "a Date";
  if (view?.as === "number" && size > Number.MAX_SAFE_INTEGER) return "a number";
  if (kind === "float" && size < Infinity && Math.fround(size) === Infinity) return "a float";
  return undefined;
}

function describe(type: Type): string {
  if (type.kind === "array") return `array<${describe(type.items)}>`;
  if (type.kind === "map") return `map<${describe(type.values)}>`;
  if (type.kind !== "union") return branchName(type);
  return `union { ${type.branches.map((branch) => describe(branch.type)).join(", ")} }`;
}

const REMEDIES: Partial<Record<Type["kind"], string>> = {
  null: "write null",
  boolean: "write true or false",
  int: "write a whole number of at most 32 bits",
  long: "write a whole number of at most 64 bits",
  float: "write a number",
  double: "write a number",
  string: "write a string",
  bytes: "write a string with a character from \\u0000 to \\u00ff for each byte",
  array: "write an array of the item type, such as []",
  map: "write an object of the value type, such as {}",
  record: "write an object with a valid value for each field that has no default",
  union: "write a value of one of the branches",
};

function remedy(value: Json, type: Type): string | undefined {
  if (value === null) return "to allow null, make the type a union with null";
  if (type.kind === "fixed") return `write a string of ${type.size} characters, one for each byte`;
  if (type.kind !== "enum") return REMEDIES[type.kind];
  const symbols = type.symbols.map(({ name }) => name);
  return (
    didYouMean(typeof value === "string" ? value : "", symbols) ??
    `write one of ${stringifyJson(symbols.slice(0, 20))}`
  );
}
