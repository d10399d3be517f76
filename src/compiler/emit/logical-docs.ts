/** A `bigint` or a `string` does not say what it stands for, so its JSDoc names the logical type. */
import { parseLogical } from "../../codec/resolution/logical.js";
import { wireOf, type Documented, type Type } from "../model/types.js";
import { docComment } from "./syntax.js";

export function typedDoc(owner: Documented, type: Type): string[] {
  return docComment(owner, logicalNote(type));
}

/** One sentence, or none. */
export function logicalNote(type: Type): string[] {
  const names = [...new Set(logicalTypesIn(type))].map((name) => `\`${name}\``);
  return names.length === 0 ? [] : [`Logical type: ${names.join(" or ")}.`];
}

function logicalTypesIn(given: Type): string[] {
  const type = wireOf(given);
  if (type.kind === "array") return logicalTypesIn(type.items);
  if (type.kind === "map") return logicalTypesIn(type.values);
  if (type.kind === "union") return type.branches.flatMap((one) => logicalTypesIn(one.type));
  const size = type.kind === "fixed" ? type.size : undefined;
  const logical = parseLogical(type.kind, type.properties, size);
  if (logical === undefined) return [];
  return [logical.precision ? `decimal(${logical.precision}, ${logical.scale})` : logical.name];
}
