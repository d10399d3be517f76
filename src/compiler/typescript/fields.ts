/** The fields of records: properties, items of tuples, and parameters. */
import type { Field, Type } from "../model/types.js";
import type { TypeExpression } from "../model/user-types.js";
import { lowerEntries } from "./collections.js";
import { code } from "./expressions.js";
import { documented, tagsNamed } from "./jsdoc.js";
import type { Lowering } from "./lowering.js";
import { claim, escapeName } from "./names.js";
import { classGuard } from "./value-sets.js";
import { within, plainField, type Place } from "./places.js";
import { isNever, scalar, union, withoutUndefined } from "./shapes.js";
import type { ObjectShape, Property, TupleShape } from "./shapes.js";

export function lowerFields(
  lowering: Lowering,
  shape: ObjectShape | TupleShape,
  place: Place,
): Field[] {
  const { properties, rest } = shape.members();
  const isTuple = shape.kind === "tuple";
  const fields = properties
    .filter((one) => isTuple || !isRuledOut(one))
    .map((property) => {
      const { key } = property;
      const name = isTuple ? `item${key}` : key;
      const expression = code`${place.expression}[${isTuple ? key : JSON.stringify(key)}]`;
      return lowerField(lowering, property, place, { name, expression });
    });
  const names = refuseDuplicates(lowering, fields, place);
  if (rest === undefined || isNever(withoutUndefined(rest))) return fields;
  const at = within(place, "rest", undefined);
  const type: Type = isTuple
    ? { kind: "array", items: lowering.item(rest, at), view: "array", properties: {} }
    : lowerEntries(lowering, rest, at);
  const field = plainField(claim(names, "_rest"), type, place);
  return [...fields, { ...field, presence: "rest", default: isTuple ? [] : {} }];
}

/** `a?: never` only says which member of a union a value is. */
function isRuledOut({ shape, optional }: Property): boolean {
  return isNever(optional ? withoutUndefined(shape) : shape);
}

interface FieldOptions {
  /** Unless `@name` gives another. */
  name: string;
  expression: TypeExpression | undefined;
  /** In place of the usual lowering. */
  lower?: (place: Place) => Type;
}

export function lowerField(
  lowering: Lowering,
  property: Property,
  owner: Place,
  options: FieldOptions,
): Field {
  const { key, optional, annotations, location = owner.location } = property;
  const name = lowering.nameTags.name(annotations) ?? options.name;
  const formerKeys = lowering.nameTags.formerKeys(annotations);
  const at = within(owner, name, options.expression, formerKeys);
  const place = { ...at, key: `${owner.key}.${JSON.stringify(key)}`, location };
  // The checker leaves `undefined` out of `unknown`, which holds it already.
  const shape = optional ? union([property.shape, scalar("undefined")]) : property.shape;
  const type = options.lower?.(place) ?? lowering.type(shape, place);
  const field: Field = {
    ...plainField(escapeName(name), optional ? asUnion(lowering, type) : type, place),
    key,
    presence: optional ? "optional" : "required",
    aliases: formerKeys.map(escapeName),
    ...documented(annotations),
  };
  if (field.type.kind === "union" && field.type.branches[0]!.type.kind === "null")
    field.default = null;
  if (property.default !== undefined) field.default = property.default;
  // An absent key stays absent, so on an optional property the tag only tells what that means.
  const [tag] = optional ? [] : tagsNamed(annotations, "default");
  if (tag) lowering.defaults.request(field, tag);
  return field;
}

function asUnion(lowering: Lowering, type: Type): Type {
  if (type.kind !== "null" || lowering.faults.has(type)) return type;
  return {
    kind: "union",
    branches: [{ type }],
    selection: [{ guard: classGuard("undefined"), branch: 0 }],
  };
}

/** Returns the names. */
export function refuseDuplicates(lowering: Lowering, fields: Field[], place: Place): Set<string> {
  const names = new Set<string>();
  for (const field of fields) {
    if (names.has(field.name)) {
      const problem = `has the Avro name "${field.name}", as another member does`;
      field.type = lowering.refuse(
        { problem, help: "change its @name", location: field.location, fatal: true },
        place,
      );
    }
    names.add(field.name);
  }
  return names;
}
