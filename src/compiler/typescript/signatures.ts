/** The parameters and the result of a gateway's method. */
import { ts } from "ts-morph";
import { NO_RESULT, type Message } from "../model/modules.js";
import type { Field, Type } from "../model/types.js";
import type { TypeExpression } from "../model/user-types.js";
import { code, writtenExpression } from "./expressions.js";
import { lowerField, refuseDuplicates } from "./fields.js";
import { annotationsOf, commentText, docComment, type Annotations } from "./jsdoc.js";
import type { Lowering } from "./lowering.js";
import { claim } from "./names.js";
import { itemPlace, within, plainField, type Place } from "./places.js";
import type { ShapeReader } from "./shape-reader.js";
import {
  atomsOf,
  invalid,
  isNever,
  type Fault,
  type Members,
  type Property,
  type Shape,
} from "./shapes.js";
import { builtInName, typeArgumentsOf } from "./symbols.js";
import { unwrap, writtenArgument, writtenAt, type Bindings, type Written } from "./written.js";

export interface Method {
  reader: ShapeReader;
  lowering: Lowering;
  /** The member of the gateway, which has the doc comment. */
  node: ts.Node | undefined;
  signature: ts.Signature;
  bindings: Bindings;
  /** "Bank.withdraw" */
  path: string;
  place: Place;
}

interface Parameter extends Property {
  kind: "plain" | "rest" | "stream";
  /** Of a stream, `shape` and this are those of an item. */
  written: TypeExpression | undefined;
}

export function lowerParameters(method: Method): Field[] {
  const { lowering, place } = method;
  const parameters = method.signature.parameters.flatMap((symbol, index) =>
    readParameter(method, symbol, index),
  );
  const firstStream = parameters.find(({ kind }) => kind === "stream");
  const keys = new Set<string>();
  const fields = parameters.map((parameter, index) => {
    const key = claim(keys, parameter.key);
    const isExtra = parameter.kind === "stream" && parameter !== firstStream;
    const shape = isExtra
      ? invalid({
          problem: "is a second stream, and a call can send only one",
          help: "write an array, or one stream of a union",
        })
      : parameter.shape;
    return lowering.member(
      place,
      () => lowerParameter(method, { ...parameter, key, shape }, index),
      (refused) => plainField(key, refused, place),
    );
  });
  refuseDuplicates(lowering, fields, place);
  return fields;
}

function lowerParameter({ lowering, place }: Method, parameter: Parameter, index: number): Field {
  const { kind, key, shape, written, optional } = parameter;
  const indexed = code`Parameters<${place.expression}>[${index}]`;
  if (kind === "stream") {
    const lower = (at: Place): Type => lowerStream(lowering, shape, at, streamItem(indexed));
    const declared = written ? code`AsyncIterable<${written}>` : indexed;
    return {
      ...lowerField(lowering, parameter, place, { name: key, expression: indexed, lower }),
      declared: declared!,
    };
  }
  const own = optional && written ? code`${written} | undefined` : written;
  const whole = kind === "rest" ? code`${indexed}[]` : indexed;

  const field = lowerField(lowering, parameter, place, { name: key, expression: whole });
  // Not a copy, as its default is yet to be set.
  return Object.assign(field, kind === "rest" && { presence: "rest", default: [] }, {
    declared: own ?? whole!,
  });
}

const streamItem = (stream: TypeExpression | undefined): TypeExpression | undefined =>
  code`(${stream} extends AsyncIterable<infer Item> ? Item : never)`;

function lowerStream(
  lowering: Lowering,
  item: Shape,
  place: Place,
  expression: TypeExpression | undefined,
): Type {
  const items = lowering.type(item, itemPlace(place, expression));
  return { kind: "array", items, view: "stream", properties: { stream: true } };
}

function readParameter(method: Method, symbol: ts.Symbol, index: number): Parameter[] {
  const { context } = method.reader;
  const { checker, sources } = context;
  const node = symbol.declarations?.find(ts.isParameter);
  const type = checker.getTypeOfSymbol(symbol);
  const written = writtenAt(node?.type, method.bindings);
  const head = {
    key: node && !ts.isIdentifier(node.name) ? `arg${index}` : symbol.name,
    optional: node !== undefined && !node.dotDotDotToken && checker.isOptionalParameter(node),
    annotations: parameterAnnotations(method, node),
    location: node && sources.locate(node),
  };
  if (builtInName(context, type) === "AsyncIterable" && !node?.dotDotDotToken) {
    return [{ ...head, kind: "stream", ...readArgument(method, type, written) }];
  }
  const shape = method.reader.read(type, written);
  const expression = writtenExpression(context, written);
  if (!node?.dotDotDotToken) return [{ ...head, kind: "plain", shape, written: expression }];
  if (shape.kind === "array" || shape.kind === "invalid")
    return [{ ...head, kind: "rest", shape, written: expression }];
  if (shape.kind === "tuple")
    return spreadTuple(shape.members(), type as ts.TupleTypeReference, head);
  const fault = {
    problem: "is a rest parameter that is neither an array nor a tuple",
    help: "write T[]",
  };
  return [{ ...head, kind: "plain", shape: invalid(fault), written: undefined }];
}

/** `...args: [id: string, count?: number]` is two parameters. */
function spreadTuple(
  { properties, rest }: Members,
  type: ts.TupleTypeReference,
  head: Omit<Property, "shape">,
): Parameter[] {
  const key = (index: number): string => {
    const label = type.target.labeledElementDeclarations?.[index]?.name;
    return label && ts.isIdentifier(label) ? label.text : `${head.key}${index}`;
  };
  const common = { location: head.location, written: undefined };
  const fixed = properties.map((one, index): Parameter => ({
    ...one,
    ...common,
    key: key(index),
    kind: "plain",
  }));
  if (rest === undefined) return fixed;
  const shape: Shape = { kind: "array", id: `${rest.id}[]`, item: () => rest };
  return [...fixed, { ...common, key: key(fixed.length), kind: "rest", optional: false, shape }];
}

function parameterAnnotations(
  method: Method,
  node: ts.ParameterDeclaration | undefined,
): Annotations {
  const own = annotationsOf(node, method.reader.context.sources);
  const tags = (method.node && docComment(method.node)?.tags) ?? [];
  const tag = [...tags]
    .filter(ts.isJSDocParameterTag)
    .find(({ name }) => name.getText() === node?.name.getText());
  return { ...own, doc: own.doc ?? commentText(tag?.comment)?.replace(/^- /, "") };
}

/** What a promise or a stream holds. */
function readArgument(
  { reader }: Method,
  type: ts.Type,
  outer: Written | undefined,
): Pick<Parameter, "shape" | "written"> {
  const { checker } = reader.context;
  const fault = outer && reader.unresolved.find(outer.node);
  const written = writtenArgument(checker, type, unwrap(checker, outer), 0);
  const shape = fault ? invalid(fault) : reader.read(typeArgumentsOf(checker, type)[0]!, written);
  return { shape, written: writtenExpression(reader.context, written) };
}

export function lowerResult(
  method: Method,
): Pick<Message, "response" | "declaredResponse" | "oneWay"> {
  const { reader, lowering, signature } = method;
  const type = signature.getReturnType();
  if (type.flags & ts.TypeFlags.Void) return { response: NO_RESULT, oneWay: true };
  const node = signature.declaration?.type as ts.TypeNode | undefined;
  const outer = writtenAt(node, method.bindings);
  const returned = code`ReturnType<${method.place.expression}>`;
  const place = {
    ...within(method.place, "result", code`Awaited<${returned}>`),
    key: `${method.place.key}=>`,
  };
  const wrapper = builtInName(reader.context, type);
  if (wrapper !== "Promise" && wrapper !== "PromiseLike" && wrapper !== "AsyncIterable") {
    const fault =
      (node && reader.unresolved.find(node)) ??
      refuseResult(reader.context.checker.typeToString(type), wrapper);
    return { response: lowering.refuse(fault, place), oneWay: false };
  }
  const { shape, written } = readArgument(method, type, outer);
  const isStream = wrapper === "AsyncIterable";
  if (
    !isStream &&
    !isNever(shape) &&
    atomsOf(shape).every(({ kind }) => kind === "undefined") &&
    !written?.includes("undefined")
  ) {
    return { response: NO_RESULT, oneWay: false };
  }
  const declaredResponse = written ?? (isStream ? streamItem(returned) : place.expression)!;
  const lower = (): Type =>
    isStream
      ? lowerStream(lowering, shape, place, streamItem(returned))
      : lowering.type(shape, place);
  return {
    response: lowering.member(place, lower, (refused) => refused),
    declaredResponse,
    oneWay: false,
  };
}

function refuseResult(text: string, builtIn: string | undefined): Fault {
  if (builtIn !== undefined && /^Async|^Readable$|Stream$/.test(builtIn)) {
    return {
      problem: `has the type ${builtIn}, which a stub does not provide`,
      help: "write AsyncIterable<T>",
    };
  }
  const inner = /Promise|^any$|^undefined$/.test(text) ? "T" : text;
  return {
    problem: `has the type ${text}, but a remote call cannot answer at once`,
    help: `write Promise<${inner}>; or void for a one-way message, or AsyncIterable<T> for a stream`,
  };
}
