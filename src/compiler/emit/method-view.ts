/** The view of one row of a dispatch table. */
import type { Message } from "../model/modules.js";
import { isStream, type RecordType, type Type } from "../model/types.js";
import { array, block, call, object, parenthesized, slot, type Code } from "./code.js";
import type { Coders } from "./coders.js";
import { withDefault } from "./defaults.js";
import { errorClass, userClassOf } from "./errors.js";
import { kindOf, receivedType } from "./signatures.js";
import { access, identifier, lowerFirst, quote } from "./syntax.js";
import type { View } from "./templates.js";

export function methodView(message: Message, coders: Coders): View & { name: string } {
  const { name, key, retry, response, errors } = message;
  const result = isStream(response) ? response.items : response;
  const isVoid = response.kind === "null" && response.view?.as === "void";
  const entry = (error: RecordType): Code => errorEntry(error, coders);
  return {
    avroName: quote(name),
    key: key !== name && quote(key),
    kind: kindOf(message),
    retry,
    ...requestView(message, coders),
    invoke: invokeSlot(message, coders),
    response: !isVoid && slot("response: ", object(codecMembers(result, coders)), ",", 1),
    errors: errors.length > 0 && slot("errors: ", array(errors.map(entry)), ",", 1),
    upload: uploadSlot(message, coders),
    name: coders.scope.claim(`${lowerFirst(identifier(key))}Method`),
    defineMethod: coders.scope.runtime("defineMethod"),
  };
}

function requestView({ parameters }: Message, coders: Coders): View {
  if (parameters.length === 0) return { writeRequest: "() {}", readRequest: "() => []" };
  const fields = parameters.map((field) => ({ ...field, type: collected(field.type) }));
  const writes = fields.map((field, at) => {
    const value = withDefault(`args[${at}]`, field, coders.scope);
    return [coders.write(field.type, value, quote(field.key)), ";"];
  });
  const reads = array(fields.map(({ type, key }) => coders.read(type, quote(key))));
  return {
    writeRequest: slot("writeRequest", ["(writer, args) ", block(writes)], ",", 1),
    readRequest: slot("readRequest: ", ["(reader) => ", reads], ",", 1),
  };
}

/** The runtime puts an array in the place of a streamed parameter. */
function collected(type: Type): Type {
  return isStream(type) ? { ...type, view: "array" } : type;
}

function invokeSlot({ key, parameters }: Message, { scope }: Coders): string {
  const types = array(parameters.map((parameter) => receivedType(parameter, scope)));
  const args = parameters.length > 0 ? ["args: ", types] : "_args";
  const values = parameters.map((_, at) => `args[${at}]`);
  const body = block([["return ", call(access("handlers", key), ...values, "context"), ";"]]);
  return slot("invoke", [parenthesized(["handlers", args, "context"]), " ", body], ",", 1);
}

function errorEntry(error: RecordType, coders: Coders): Code {
  const { scope } = coders;
  const name = errorClass(error, scope);
  // Modules may import each other, so another's class need not exist while this one loads.
  const isImported = userClassOf(error) !== undefined || !scope.owns(error);
  const type = isImported ? `get type() { return ${name}; }` : `type: ${name}`;
  return object([type, ...codecMembers(error, coders)]);
}

function uploadSlot({ parameters }: Message, coders: Coders): string | false {
  for (const [position, { key, type }] of parameters.entries()) {
    if (!isStream(type)) continue;
    const place = [`position: ${position}`, `key: ${quote(key)}`];
    return slot("upload: ", object([...place, ...codecMembers(type.items, coders)]), ",", 1);
  }
  return false;
}

function codecMembers(type: Type, coders: Coders): Code[] {
  const { write, read } = coders.functions(type);
  return [`write: ${write}`, `read: ${read}`];
}
