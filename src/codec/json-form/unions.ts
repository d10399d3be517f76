/**
 * Which branch of a union some JSON is. It is the first that fits by a few ever closer looks. JSON
 * that would be taken for an earlier branch goes in a box, `{ $type, value }`, so nothing is lost.
 */
import { listChoices } from "../describe.js";
import { memoize } from "../resolution/schema.js";
import { isObject, ownProperty } from "../values.js";
import type { Form, FormField, Look } from "./form.js";
import {
  expected,
  findChoice,
  formatChoice,
  parseBigint,
  parseNumber,
  parseTime,
} from "./scalars.js";

export interface Branch {
  readonly index: number;
  readonly form: Form;
  /** Its `$type`. */
  readonly label: string;
  /** "tag" is `$type` beside the record's fields. "maybe" is a box only where it is needed. */
  style: "plain" | "maybe" | "box" | "tag";
}

/** The classes of JSON that a look gives, and after `|` those that it only takes. */
// prettier-ignore
const CLASSES: Readonly<Record<Look, string>> = {
  null: "null", absent: "null", boolean: "boolean", int: "number", number: "number",
  bigint: "string | number", unsigned: "string | number",
  float: "number string", double: "number string",
  string: "string", bytes: "string", date: "string", timestamp: "string", decimal: "string",
  array: "array", tuple: "array", map: "object", object: "object",
  enum: "string number", constant: "null boolean number string", wrapper: "",
  json: "null boolean number string array object",
  union: "null boolean number string array object",
};

/** Any string is a `string`, so that comes first. These take much, and so come last. */
const RANKS: Partial<Record<Look, number>> = { string: -1, json: 1, absent: 2 };
/** Looks go no deeper, so a choice takes no longer for a larger value. */
const DEPTHS = [0, 1, 2, 3];

/** In the order in which they are tried. */
export const branchesOf = memoize((union: Form): Branch[] => {
  const labels = new Set<string>();
  const branches = union.branches.map((form, index): Branch => {
    const { $tag, $box } = union.branchMarks[index]!;
    const name = $tag ?? $box ?? (unwrap(form).name || unwrap(form).look);
    const label = labels.has(name) ? `${name}${index}` : name;
    labels.add(label);
    return { index, form, label, style: $tag ? "tag" : $box ? "box" : "plain" };
  });
  const rank = ({ form }: Branch): number => RANKS[unwrap(form).look] ?? 0;
  branches.sort((a, b) => rank(a) - rank(b));
  const plain = (): Branch[] => branches.filter(({ style }) => style === "plain");
  for (const branch of plain()) {
    const earlier = branches.slice(0, branches.indexOf(branch)).filter(mayBeBare);
    if (earlier.some(({ form }) => mayPassFor(branch.form, form))) branch.style = "maybe";
  }
  // A map may hold the key `$type`, and so pass for a box.
  if (plain().length === branches.length) return branches;
  for (const branch of plain())
    if (mayHaveKey(unwrap(branch.form), "$type")) branch.style = "maybe";
  return branches;
});

/** The branch that the JSON names with `$type`. */
export function namedBranch(union: Form, json: unknown): Branch | undefined {
  const label: unknown = ownProperty(json, "$type");
  if (label === undefined) return undefined;
  return branchesOf(union).find((branch) => branch.label === label && branch.style !== "plain");
}

/** For JSON that names none. If it is faulty but looks like one branch, that one says what is wrong. */
export function likeliestBranch(union: Form, json: unknown): Branch | undefined {
  let left = branchesByClass(union)[classOf(json)] ?? [];
  if (left.length <= 1) return left[0];
  left = left.filter(({ form }) => hasTagsOf(unwrap(form), json));
  if (left.length > 1 && isObject(json)) left = knowingMost(left, Object.keys(json));
  for (const isStrict of [false, true]) {
    for (const depth of DEPTHS) {
      if (left.length <= 1) return left[0];
      const fitting = left.filter(({ form }) => fits(form, json, depth, isStrict));
      if (fitting.length > 0) left = fitting;
    }
  }
  return left[0];
}

/** The branches that bare JSON of each class may be. */
const branchesByClass = memoize((union: Form): Partial<Record<string, Branch[]>> => {
  const bare = branchesOf(union).filter(mayBeBare);
  const taking = (name: string): Branch[] => bare.filter(({ form }) => takesClass(form, name));
  return Object.fromEntries(CLASSES.json.split(" ").map((name) => [name, taking(name)]));
});

function mayBeBare({ style }: Branch): boolean {
  return style === "plain" || style === "maybe";
}

/** So that a faulty property is refused, and not dropped by a branch that does not know it. */
function knowingMost(branches: Branch[], keys: string[]): Branch[] {
  const counts = branches.map(
    ({ form }) => keys.filter((key) => mayHaveKey(unwrap(form), key)).length,
  );
  const most = Math.max(...counts);
  return branches.filter((_, at) => counts[at] === most);
}

export function expectedOfUnion(union: Form): string {
  const words = branchesOf(union).map(({ form, label, style }) => {
    if (style !== "plain" && (style !== "maybe" || form.look !== "object")) {
      return `{ "$type": ${JSON.stringify(label)}, ${style === "tag" ? "" : '"value": '}… }`;
    }
    const tag = tagsOf(form).find(({ type }) => type.choices!.length === 1);
    return tag ? `{ ${JSON.stringify(tag.key)}: ${expected(tag.type)}, … }` : expected(form);
  });
  return listChoices([...new Set(words)]);
}

export function unwrap(form: Form): Form {
  return form.look === "wrapper" ? unwrap(form.fields[0]!.type) : form;
}

/** Whether JSON may leave the field out. */
export function isOptional({ type, marks, default: fallback }: FormField): boolean {
  return fallback !== undefined || marks.$rest === true || takesAbsence(type);
}

function takesAbsence(form: Form): boolean {
  const { look, branches, choices } = unwrap(form);
  return /^(null|absent|json)$/.test(look) || choices?.[0] === null || branches.some(takesAbsence);
}

function classOf(json: unknown): string {
  return json == null ? "null" : Array.isArray(json) ? "array" : typeof json;
}

function takesClass(form: Form, name: string): boolean {
  return CLASSES[unwrap(form).look].includes(name);
}

function tagsOf(form: Form): FormField[] {
  return form.look === "object" ? form.fields.filter(({ type }) => type.choices !== undefined) : [];
}

function hasTagsOf(form: Form, json: unknown): boolean {
  if (form.choices) return findChoice(form, json ?? null) >= 0;
  return tagsOf(form).every(({ key, type }) => {
    const value: unknown = ownProperty(json, key);
    return value === undefined || findChoice(type, value) >= 0;
  });
}

/**
 * True of all the JSON that the form gives. Of a collection it looks at the first item only.
 * @param isStrict Also refuses what the form takes but never gives, such as unknown properties.
 */
function fits(wrapped: Form, json: unknown, depth: number, isStrict: boolean): boolean {
  const form = unwrap(wrapped);
  const inner = (type: Form, part: unknown): boolean =>
    depth === 0 || fits(type, part, depth - 1, isStrict);
  if (!takesClass(form, classOf(json))) return false;
  if (form.choices && !hasTagsOf(form, json)) return false;
  switch (form.look) {
    case "union":
      if (namedBranch(form, json)) return true;
      return form.branches.some((branch) => fits(branch, json, depth, isStrict));
    case "array":
    case "map": {
      const items = Array.isArray(json) ? json : Object.values(json as object);
      return items.length === 0 || inner(form.items, items[0]);
    }
    case "tuple":
      if (form.fields.some(({ marks }) => marks.$rest)) return true;
      if ((json as unknown[]).length > form.fields.length) return false;
      return form.fields.every((field, at) => fitsField(field, (json as unknown[])[at], inner));
    case "object":
      if (isStrict && !Object.keys(json as object).every((key) => mayHaveKey(form, key)))
        return false;
      return form.fields.every((field) => fitsField(field, ownProperty(json, field.key), inner));
    default:
      return fitsScalar(form, json, isStrict);
  }
}

function fitsField(
  field: FormField,
  json: unknown,
  inner: (type: Form, part: unknown) => boolean,
): boolean {
  return json === undefined || field.marks.$rest ? isOptional(field) : inner(field.type, json);
}

function fitsScalar(form: Form, json: unknown, isStrict: boolean): boolean {
  const { look } = form;
  if (look === "null" || look === "constant" || look === "json")
    return !isStrict || json !== undefined;
  if (look === "int" || look === "number") return Number.isInteger(json);
  if (look === "bigint" || look === "unsigned")
    return parseBigint(form, json) !== undefined && (!isStrict || typeof json === "string");
  if (look === "float" || look === "double") return parseNumber(json) !== undefined;
  if (look === "date") return /^[+-]?\d+-\d\d-\d\d$/.test(json as string);
  if (look === "decimal") return /^-?[\d.]+$/.test(json as string);
  return look !== "timestamp" || parseTime(json) !== undefined;
}

function mayHaveKey({ look, fields }: Form, name: string): boolean {
  if (look !== "object") return look === "map" || look === "json" || look === "union";
  return fields.some(({ key, marks }) => key === name || marks.$rest);
}

/** False only if no JSON of `wrapped` can fit `wrappedOther` strictly. */
function mayPassFor(wrapped: Form, wrappedOther: Form): boolean {
  const [form, other] = [unwrap(wrapped), unwrap(wrappedOther)];
  if (form.choices)
    return form.choices.some((choice) => fits(other, formatChoice(choice), 0, true));
  const given = (one: Form): string[] => CLASSES[one.look].split(" |")[0]!.split(" ");
  const takes = (name: string): boolean =>
    other.choices?.some(
      (choice) => typeof formatChoice(choice) === name || (choice === null && name === "null"),
    ) ?? given(other).includes(name);
  if (!given(form).some(takes)) return false;
  if (form.look !== "object" || other.look !== "object") return true;
  const lacksKeyOf = (one: Form, { fields }: Form): boolean =>
    fields.some((field) => !isOptional(field) && !mayHaveKey(one, field.key));
  const hasOtherTag = tagsOf(form).some((tag) =>
    tag.type.choices!.every((choice) => !hasTagsOf(other, { [tag.key]: formatChoice(choice) })),
  );
  return !(hasOtherTag || lacksKeyOf(form, other) || lacksKeyOf(other, form));
}
