import type { JsonObject } from "../../../codec/json.js";
import type { PrimitiveKind } from "../../model/types.js";
import { decimalView } from "../logical-types.js";
import { isPrimitive, type Reference, RESERVED, type TypeNode } from "../syntax.js";
import { Annotations } from "./annotations.js";
import type { Cursor } from "./cursor.js";
import { parseCount } from "./values.js";

export const LOGICAL_KEYWORDS = new Map<string, [PrimitiveKind, logicalType: string]>([
  ["date", ["int", "date"]],
  ["time_ms", ["int", "time-millis"]],
  ["timestamp_ms", ["long", "timestamp-millis"]],
  ["local_timestamp_ms", ["long", "local-timestamp-millis"]],
  ["uuid", ["string", "uuid"]],
]);

export interface ParsedType {
  type: TypeNode;
  /** For `T?`: the same union with null last, as a field with another default than null has it. */
  nullLast?: TypeNode;
}

export function parseType(cursor: Cursor, namespace: string): ParsedType {
  const annotations = new Annotations(cursor);
  const first = cursor.peek();
  const type = annotate(parsePlainType(cursor, namespace), annotations, cursor);
  if (!cursor.accept("?")) return { type };
  const location = cursor.since(first);
  if (type.kind === "array" || type.kind === "map" || type.kind === "union") {
    const help = type.kind === "union" ? "add null as a branch" : "write union { null, … }";
    cursor.diagnostics.error(cursor.peek(-1), `"?" cannot follow this ${type.kind}`, help);
    if (type.kind === "union") return { type };
  }
  const none: TypeNode = { kind: "null", properties: {}, location };
  return {
    type: { kind: "union", branches: [none, type], location },
    nullLast: { kind: "union", branches: [type, none], location },
  };
}

export function parseReference(cursor: Cursor, namespace: string): Reference {
  const { value: name, location } = cursor.name("a type");
  return { kind: "reference", name, namespace, location };
}

/** Java's IDL reader spells out the scale of a valid decimal. */
export function withScale(properties: JsonObject, size?: number): JsonObject {
  const view = decimalView(properties, size);
  return view ? { ...properties, scale: view.scale } : properties;
}

function parsePlainType(cursor: Cursor, namespace: string): TypeNode {
  const first = cursor.peek();
  const { text } = first;
  const inner = (): TypeNode => cursor.nested(() => parseType(cursor, namespace).type);
  if ((text === "array" || text === "map") && cursor.at("<", 1)) {
    cursor.next();
    cursor.next();
    const element = inner();
    if (cursor.at(",") && text === "map") cursor.fail('">"', "keys are always strings: map<Value>");
    cursor.expect(">");
    return { kind: text, element, properties: {}, location: cursor.since(first) };
  }
  if (text === "union" && cursor.at("{", 1)) {
    cursor.next();
    cursor.next();
    if (cursor.at("}")) cursor.fail("a type");
    const branches = cursor.listUntil("}", inner);
    return { kind: "union", branches, location: cursor.since(first) };
  }
  if (cursor.at("<", 1) && first.kind === "word") {
    cursor.fail(
      "a type",
      "only array<Item> and map<Value> take a type; for an optional one, write T?",
    );
  }
  if (text === "decimal" && cursor.at("(", 1)) return parseDecimal(cursor);
  const [kind, logicalType] = LOGICAL_KEYWORDS.get(text) ?? [text];
  if (!isPrimitive(kind)) return parseReference(cursor, namespace);
  cursor.next();
  return { kind, properties: logicalType ? { logicalType } : {}, location: cursor.since(first) };
}

function parseDecimal(cursor: Cursor): TypeNode {
  const first = cursor.next();
  cursor.expect("(");
  const precision = parseCount(cursor, "the precision");
  const scale = cursor.accept(",") ? parseCount(cursor, "the scale") : 0;
  cursor.expect(")");
  const location = cursor.since(first);
  const properties = { logicalType: "decimal", precision, scale };
  if (!decimalView(properties)) {
    const help = "the precision counts all digits: it is at least 1, and no less than the scale";
    cursor.diagnostics.error(location, `decimal(${precision}, ${scale}) is not valid`, help);
    return { kind: "bytes", properties: {}, location };
  }
  return { kind: "bytes", properties, location };
}

function annotate(type: TypeNode, annotations: Annotations, { diagnostics }: Cursor): TypeNode {
  const { location } = annotations;
  if (!location) return type;
  if (type.kind === "reference") {
    const help = `annotate the definition of "${type.name}", or put this before the field's name`;
    diagnostics.error(location, "a reference to a type cannot be annotated", help);
    return type;
  }
  if (type.kind === "union") {
    const help = "annotate a branch, or put this before the field's name";
    diagnostics.warning(location, "annotations on a union are ignored", help);
    return type;
  }
  const properties = annotations.properties(RESERVED.type, type.properties);
  return { ...type, properties: type.kind === "bytes" ? withScale(properties) : properties };
}
