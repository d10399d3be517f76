/** A `bigint` or a `string` does not say what it stands for, so its JSDoc names the logical type. */
import { parseLogical } from "../../codec/resolution/logical.js";
import { innerTypes } from "../model/graph.js";
import { isNamed, isPrimitive, type Documented, type Type } from "../model/types.js";
import { docComment } from "./syntax.js";

export function typedDoc(owner: Documented, type: Type): string[] {
  return docComment(owner, logicalNote(type));
}

/** One sentence, or none. */
export function logicalNote(type: Type): string[] {
  const names = [...new Set(logicalTypesIn(type))].map((name) => `\`${name}\``);
  return names.length === 0 ? [] : [`Logical type: ${names.join(" or ")}.`];
}

function logicalTypesIn(type: Type): string[] {
  if (!isNamed(type) && !isPrimitive(type)) return innerTypes(type).flatMap(logicalTypesIn);
  const size = type.kind === "fixed" ? type.size : undefined;
  const logical = parseLogical(type.kind, type.properties, size);
  if (logical === undefined) return [];
  return [logical.precision ? `decimal(${logical.precision}, ${logical.scale})` : logical.name];
}
