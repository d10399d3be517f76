/** Puts conversions in force, and refuses those that break a rule. */
import type { ts } from "ts-morph";
import { stringifyJson } from "../../codec/json.js";
import { schemaJson } from "../model/avro-json.js";
import type { ValueClass } from "../model/guards.js";
import { shapeOf, type Definition } from "./conversions.js";
import { Lowering } from "./lowering.js";
import { placeOf } from "./places.js";
import { ShapeReader } from "./shape-reader.js";
import { atomsOf, invalid, type ConvertedShape, type Fault, type Shape } from "./shapes.js";
import { classOf } from "./value-sets.js";

export function applyConversions(reader: ShapeReader, definitions: Definition[]): void {
  if (definitions.length === 0) return;
  const plain = new ShapeReader(reader.context);
  const distinct = new Map(definitions.map((one) => [one.exported.symbol, one]));
  const claimed = new Map<ts.Type | string, Definition>();
  const accepted = new Map<Definition, ConvertedShape>();
  for (const definition of distinct.values()) {
    const shape = shapeOf(definition, reader, plain);
    if (shape.kind === "invalid") report(reader, definition, shape.fault);
    if (shape.kind !== "converted") continue;
    const { value, logicalType } = definition;
    const logical = logicalType ? [`${logicalType} ${wireClassOf(shape)}`] : [];
    const rival = [value, ...logical].map((key) => claimed.get(key)).find(Boolean);
    if (rival) {
      const subject = rival.value === value ? shape.conversion.name : `"${logicalType}"`;
      const problem = `is for ${subject}, as "${rival.name}" in ${rival.location.file.path.replace(/^.*[\\/]/, "")} is`;
      report(reader, definition, {
        problem,
        help: "keep one: a conversion holds for the whole run",
      });
      continue;
    }
    for (const key of [value, ...logical]) claimed.set(key, definition);
    accepted.set(definition, shape);
    reader.conversions.shapes.set(value, shape);
  }
  // Only now, as one wire type may hold another conversion's type.
  for (const [definition, shape] of accepted) check(definition, shape, reader, plain);
  reader.unresolved.seen ||= plain.unresolved.seen;
}

function check(
  definition: Definition,
  shape: ConvertedShape,
  reader: ShapeReader,
  plainReader: ShapeReader,
): void {
  const { value, logicalType, location, name } = definition;
  const plain = plainReader.read(value);
  const [before, after] = [plain, shape].map((one) => trySchema(one, shape, reader));
  if (typeof before === "string") shape.plain = plain;
  if (logicalType) {
    const look = shape.plain && (classOf(atomsOf(plain)[0]!) as ValueClass);
    const { conversion } = shape;
    reader.conversions.logical.push({
      conversion,
      logicalType,
      wire: wireClassOf(shape),
      value: look,
    });
  }
  if (typeof after === "object") {
    // An inferred type may come from a global that is not loaded yet.
    reader.unresolved.seen = true;
    return report(reader, definition, {
      ...after,
      problem: `has a wire type that ${after.problem}`,
    });
  }
  if (typeof before !== "string" || before === after) return;
  const type = reader.context.checker.typeToString(value);
  const problem = `would change the schema of ${type}, which can be sent without it`;
  const help = "remove it, or convert a class of your own that has methods or #private fields";
  if (!logicalType) return report(reader, definition, { problem, help });
  // It serves Avro input, and harms nothing until TypeScript input has the type too.
  const fault = {
    problem: `has the conversion "${name}", which ${problem}`,
    help,
    location,
    fatal: true,
  };
  if (value.isUnion()) reader.conversions.shapes.delete(value);
  else reader.conversions.shapes.set(value, invalid(fault));
}

/** The schema's text without its docs, or why there is none. */
function trySchema(
  shape: Shape,
  { owner }: ConvertedShape,
  { context }: ShapeReader,
): string | Fault {
  const lowering = new Lowering(context.sources, context.nameTags);
  const type = lowering.root(shape, placeOf(owner!));
  const [fault] = lowering.faults.values();
  if (fault) return { problem: fault.problem, help: fault.help };
  lowering.defaults.apply();
  return stringifyJson(schemaJson(type)).replace(/,"doc":"(?:[^"\\]|\\.)*"/g, "");
}

function wireClassOf(shape: ConvertedShape): ValueClass {
  return classOf(atomsOf(shape.wire())[0]!) as ValueClass;
}

function report({ context }: ShapeReader, { name, location }: Definition, fault: Fault): void {
  const message = `the conversion "${name}" ${fault.problem}`;
  context.sources.diagnostics.error(fault.location ?? location, message, fault.help);
}
