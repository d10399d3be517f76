import type { Diagnostics } from "../diagnostics.js";
import { NO_RESULT, type Message } from "../model/modules.js";
import { wireOf, type Annotated, type RecordType, type Type } from "../model/types.js";
import { documentation, type TypeLowering } from "./lower-types.js";
import { checkDistinct } from "./names.js";
import type { Document, MessageNode } from "./syntax.js";

interface Context {
  document: Document;
  types: TypeLowering;
  diagnostics: Diagnostics;
}

/** The messages that a file declares itself. */
export function lowerMessages(context: Context): [MessageNode, Message][] {
  const nodes = context.document.items.filter((item) => item.kind === "message");
  checkDistinct(nodes, "message", context.diagnostics);
  return nodes.map((node) => [node, lowerMessage(node, context)]);
}

function lowerMessage(node: MessageNode, context: Context): Message {
  const { document, types, diagnostics } = context;
  const { name, oneWay, properties, location } = node;
  const parameters = types.fields(node.parameters, { document, owner: name, what: "parameter" });
  const response =
    types.type(node.response, { document, place: `the result of "${name}"` }) ?? NO_RESULT;
  if (oneWay && (response.kind !== "null" || node.errors.length > 0)) {
    const message = `the one-way message "${name}" cannot have a result or errors`;
    diagnostics.error(location, message, "nothing answers it: remove them, or make it two-way");
  }
  const retry = (["idempotent", "atMostOnce"] as const).filter((key) => properties[key] === true);
  if (retry.length > 1) {
    diagnostics.error(location, `"${name}" is both idempotent and atMostOnce`, "remove one");
  }
  const message: Message = {
    name,
    key: name,
    parameters,
    response: response.kind === "null" ? { ...response, view: { as: "void" } } : response,
    errors: lowerErrors(node, context),
    oneWay,
    properties,
    location,
    ...documentation(node),
    ...(retry[0] && { retry: retry[0] }),
  };
  checkFlags(message, diagnostics);
  markStreams(message, diagnostics);
  return message;
}

function lowerErrors(node: MessageNode, { document, types, diagnostics }: Context): RecordType[] {
  const errors = new Set<RecordType>();
  for (const reference of node.errors) {
    const { name, location } = reference;
    const type = types.type(reference, { document, place: `the errors of "${node.name}"` });
    if (!type) continue;
    if (type.kind !== "record" || type.view.as !== "error") {
      diagnostics.error(location, `"${name}" is not an error`, 'define it with "error"');
    } else if (errors.has(type)) {
      diagnostics.error(location, `duplicate error "${name}"`, "remove one");
    } else {
      errors.add(type);
    }
  }
  return [...errors];
}

/** Other tools may give these properties other meanings, so one without effect is only a warning. */
function checkFlags(message: Message, diagnostics: Diagnostics): void {
  const { name, location, properties } = message;
  for (const key of ["idempotent", "atMostOnce", "stream"]) {
    if (properties[key] !== "true") continue;
    diagnostics.warning(
      location,
      `"${key}" has no effect on "${name}"`,
      "write true without quotes",
    );
  }
  const result = { ...message, type: message.response };
  for (const holder of [result, ...message.parameters]) {
    if (holder.type.kind === "array" || !hasStreamMark(holder.type, holder)) continue;
    const help = "only an array can be a stream: write array<Item>";
    diagnostics.warning(holder.location, `"stream" has no effect on "${holder.name}"`, help);
  }
}

/** The mark may be on the type or on its holder: IDL gives a result's annotations to the message. */
function hasStreamMark(type: Type, holder: Annotated): boolean {
  return [holder, wireOf(type)].some(
    (one) => "properties" in one && one.properties.stream === true,
  );
}

function markStreams(message: Message, diagnostics: Diagnostics): void {
  const asStream = (type: Type, holder: Annotated): Type | undefined =>
    type.kind === "array" && hasStreamMark(type, holder) ? { ...type, view: "stream" } : undefined;
  message.response = asStream(message.response, message) ?? message.response;
  let hasRoom = !message.oneWay;
  for (const parameter of message.parameters) {
    const stream = asStream(parameter.type, parameter);
    if (!stream) continue;
    if (hasRoom) {
      parameter.type = stream;
      parameter.presence = "required";
    } else {
      const help = "a two-way message can stream one parameter, and a one-way message none";
      diagnostics.warning(parameter.location, `"${parameter.name}" is sent as a plain array`, help);
    }
    hasRoom = false;
  }
}

const STUB_MEMBERS = ["then", "getAddress", "getHostname"];

/** Gives messages that are named like a stub's own members a key that no other message has. */
export function withKeys(messages: Map<string, Message>): Message[] {
  return [...messages.values()].map((message) => {
    if (!STUB_MEMBERS.includes(message.name)) return message;
    let key = `${message.name}_`;
    while (messages.has(key)) key += "_";
    return { ...message, key };
  });
}
