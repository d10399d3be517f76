/** An interface that extends `RpcGateway`, as a protocol. */
import { ts } from "ts-morph";
import type { Message, Protocol } from "../model/modules.js";
import { isStream } from "../model/types.js";
import type { TypeExpression } from "../model/user-types.js";
import { code } from "./expressions.js";
import { annotationsOf, documented, tagsNamed, type Annotations } from "./jsdoc.js";
import type { Lowering } from "./lowering.js";
import { orderedProperties } from "./member-order.js";
import { escapeName, escapeTypeName } from "./names.js";
import { placeOf, within, type Place } from "./places.js";
import type { ShapeReader } from "./shape-reader.js";
import type { Fault } from "./shapes.js";
import { lowerParameters, lowerResult, type Method } from "./signatures.js";
import { isSymbolKeyed, type TypeDeclaration } from "./symbols.js";
import { lowerThrows } from "./throws.js";
import {
  inheritedBindings,
  memberBindings,
  NO_BINDINGS,
  unwrap,
  writtenAt,
  type Bindings,
} from "./written.js";

const STUB_METHODS = ["getAddress", "getHostname"];

interface Gateway {
  reader: ShapeReader;
  lowering: Lowering;
  place: Place;
  bindings: Bindings;
}

/** Its `types` are left for later, as is any type that cannot be carried. */
export function lowerGateway(
  reader: ShapeReader,
  lowering: Lowering,
  node: TypeDeclaration,
): Protocol {
  const { checker, nameTags, sources } = reader.context;
  const type = checker.getTypeAtLocation(node);
  const place = placeOf(reader.declaration(node)!);
  const bindings = ts.isTypeAliasDeclaration(node)
    ? memberBindings(checker, [writtenAt(node.type, NO_BINDINGS)])
    : inheritedBindings(checker, type, NO_BINDINGS);
  const messages = new Map<string, Message>();
  for (const member of orderedProperties(checker, type)) {
    const message = lowerMember({ reader, lowering, place, bindings }, member);
    if (message && messages.has(message.name)) {
      const problem = `"${place.identifier}.${message.key}" has the Avro name "${message.name}", as another method does`;
      sources.diagnostics.error(message.location, problem, "change its @name");
    } else if (message) messages.set(message.name, message);
  }
  if (checker.getIndexInfosOfType(type).length + type.getCallSignatures().length > 0) {
    const problem = `"${place.identifier}" has an index or call signature, which a stub cannot have`;
    sources.diagnostics.error(place.location, problem, "declare each method by its name");
  }
  return {
    name: escapeTypeName(place.name),
    identifier: place.identifier,
    namespace: nameTags.namespace(place.owner.annotations) ?? "",
    properties: {},
    location: place.location,
    types: [],
    messages: [...messages.values()],
    declared: place.expression!,
    ...documented(place.owner.annotations),
  };
}

function lowerMember(gateway: Gateway, member: ts.Symbol): Message | undefined {
  const { checker, sources } = gateway.reader.context;
  const node = member.declarations?.at(-1);
  const location = node ? sources.locate(node) : gateway.place.location;
  const type = checker.getNonNullableType(checker.getTypeOfSymbol(member));
  const signatures = type.getCallSignatures();
  const syntax = node && ts.isPropertySignature(node) ? node.type : undefined;
  const fault =
    (syntax && gateway.reader.unresolved.find(syntax)) ?? refuseMember(checker, member, signatures);
  if (fault) {
    const path = `${gateway.place.identifier}.${checker.symbolToString(member)}`;
    sources.diagnostics.error(fault.location ?? location, `"${path}" ${fault.problem}`, fault.help);
  }
  if (fault || STUB_METHODS.includes(member.name)) return undefined;
  const annotations = annotationsOf(node, sources);
  const name = gateway.lowering.nameTags.name(annotations) ?? member.name;
  const indexed = code`${gateway.place.expression}[${JSON.stringify(member.name)}]`;
  const expression: TypeExpression | undefined =
    member.flags & ts.SymbolFlags.Optional ? code`NonNullable<${indexed}>` : indexed;
  const aliased = unwrap(checker, writtenAt(syntax, gateway.bindings))?.bindings ?? [];
  const method: Method = {
    ...gateway,
    node,
    signature: signatures[0]!,
    bindings: new Map([...gateway.bindings, ...aliased]),
    path: `${gateway.place.identifier}.${member.name}`,
    place: { ...within(gateway.place, name, expression), location },
  };
  return lowerMethod(method, { name: escapeName(name), key: member.name, annotations });
}

function refuseMember(
  checker: ts.TypeChecker,
  member: ts.Symbol,
  [signature, ...overloads]: readonly ts.Signature[],
): Fault | undefined {
  if (signature === undefined) {
    return {
      problem: "is not a method, and a gateway has nothing else",
      help: "write a method that returns a Promise of it",
    };
  }
  if (STUB_METHODS.includes(member.name)) {
    const isOwn =
      signature.parameters.length === 0 &&
      checker.getReturnTypeOfSignature(signature).flags & ts.TypeFlags.StringLike;
    return isOwn
      ? undefined
      : {
          problem: "is a method of every stub, and cannot be a call",
          help: "give it another name",
        };
  }
  if (member.name === "then") {
    return {
      problem: "would make the stub look like a promise, and every await of it would hang",
      help: "give it another name",
    };
  }
  if (isSymbolKeyed(member))
    return { problem: "has a symbol for its name", help: "give it an ordinary name" };
  if (overloads.length > 0) {
    return {
      problem: "has overloads, and a message has one signature",
      help: "give each its own name, or write one signature that takes a union",
    };
  }
  if (signature.typeParameters) {
    return {
      problem: "is generic, and a message needs its types in advance",
      help: "write concrete types, or a union of them",
    };
  }
  return undefined;
}

interface MethodHead {
  name: string;
  key: string;
  annotations: Annotations;
}

function lowerMethod(method: Method, { name, key, annotations }: MethodHead): Message {
  const { diagnostics } = method.reader.context.sources;
  const { location } = method.place;
  const parameters = lowerParameters(method);
  const result = lowerResult(method);
  const errors = lowerThrows(method, tagsNamed(annotations, "throws", "exception"));
  if (result.oneWay && errors.length > 0) {
    diagnostics.error(
      location,
      `"${method.path}" returns void, so no error can come back from it`,
      "return Promise<void>, or remove @throws",
    );
  }
  if (result.oneWay && parameters.some(({ type }) => isStream(type))) {
    diagnostics.error(
      location,
      `"${method.path}" returns void, so it cannot take a stream`,
      "return Promise<void>",
    );
  }
  const retry = retryOf(method, annotations);
  return {
    name,
    key,
    parameters,
    ...result,
    errors,
    location,
    properties: retry ? { [retry]: true } : {},
    ...(retry && { retry }),
    ...documented(annotations),
  };
}

function retryOf({ reader, place, path }: Method, annotations: Annotations): Message["retry"] {
  const tags = tagsNamed(annotations, "idempotent", "atMostOnce");
  const [retry, other] = new Set(tags.map(({ name }) => name));
  if (other !== undefined) {
    reader.context.sources.diagnostics.error(
      place.location,
      `"${path}" is both @idempotent and @atMostOnce`,
      "keep @idempotent if running it twice is harmless, else @atMostOnce",
    );
  }
  return retry as Message["retry"];
}
