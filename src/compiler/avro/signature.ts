import { isJsonObject, type Json, stringifyJson } from "../../codec/json.js";
import { getOrAdd } from "../collections.js";
import { fullName } from "../model/types.js";
import { type Definition, splitName, type TypeNode } from "./syntax.js";

const signatures = new WeakMap<Definition, string>();

/**
 * Equal for two definitions that are copies of each other, docs and aliases aside. The types that
 * they refer to count by name.
 */
export function signature(definition: Definition): string {
  return getOrAdd(signatures, definition, () =>
    stringifyJson([sorted(definition.properties), bodyOf(definition)]),
  );
}

function bodyOf(definition: Definition): Json {
  if (definition.kind === "fixed") return definition.size;
  if (definition.kind === "enum") return definition.symbols.map(({ value }) => value);
  const fields = definition.fields.map((field) => [
    field.name,
    shapeOf(field.type),
    field.default ? [sorted(field.default.value)] : [],
    sorted(field.properties),
  ]);
  return { isError: definition.isError, fields };
}

function shapeOf(type: TypeNode): Json {
  if (type.kind === "reference") return fullName(splitName(type.name, type.namespace));
  if (type.kind === "union") return { union: type.branches.map(shapeOf) };
  return [type.kind, sorted(type.properties), "element" in type ? shapeOf(type.element) : null];
}

function sorted(value: Json): Json {
  if (!isJsonObject(value)) return Array.isArray(value) ? value.map(sorted) : value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sorted(value[key]!)]));
}
