/** The view of one protocol: its interfaces, its dispatch table and its stub. */
import { protocolDefinition } from "../model/avro-json.js";
import { protocolTypes } from "../model/graph.js";
import { protocolHints } from "../model/json-hints.js";
import type { Message, Protocol } from "../model/modules.js";
import type { Type } from "../model/types.js";
import { array, call, format, slot } from "./code.js";
import { schemaView, typesSlot } from "./codec-view.js";
import type { Coders } from "./coders.js";
import { aliasView, interfaceView, memberView, type DeclarationView } from "./declarations.js";
import { logicalNote } from "./logical-docs.js";
import { methodView } from "./method-view.js";
import type { Scope } from "./scope.js";
import { callerSignature, handlerSignature, kindOf, parameterNames } from "./signatures.js";
import { docComment, isInherited, propertyName, quote } from "./syntax.js";
import type { View } from "./templates.js";

export function protocolView(protocol: Protocol, coders: Coders): View {
  const { scope } = coders;
  const { messages } = protocol;
  const methods = messages.map((message) => methodView(message, coders));
  const client = scope.name(protocol, "Client");
  const handlers = scope.name(protocol, "Handlers");
  const name = scope.name(protocol, "Protocol");
  const Protocol = scope.runtimeType("Protocol");
  const declarations = [clientDeclaration(protocol, scope), handlersDeclaration(protocol, scope)];
  const defineProtocol = scope.runtime("defineProtocol");
  return {
    declarations,
    doc: docComment(protocol),
    name,
    Protocol,
    types: typesSlot(name, Protocol, [client, handlers], defineProtocol),
    defineProtocol,
    client,
    handlers,
    ...schemaView(
      protocolDefinition(protocol),
      protocolTypes(protocol),
      protocolHints(protocol),
      scope,
    ),
    methods,
    table: slot("methods: ", array(methods.map((method) => method.name)), ",", 1),
    stub: {
      name: scope.claim(`${scope.base(protocol)}Stub`),
      base: scope.runtime("Stub"),
      methods: messages.map((message, at) => stubMethod(message, methods[at]!.name, scope)),
    },
  };
}

function clientDeclaration(protocol: Protocol, scope: Scope): DeclarationView {
  const name = scope.name(protocol, "Client");
  if (protocol.declared) return aliasView(name, scope.userType(protocol.declared));
  const gateway = scope.runtimeType("RpcGateway");
  if (protocol.messages.length === 0) return aliasView(name, gateway);
  const members = protocol.messages.map((message) => {
    const signature = callerSignature(message, parameterNames(message.parameters), scope);
    return memberView([interfaceKey(message), signature], messageDoc(message, scope));
  });
  return { partial: "interface", doc: [], name, base: gateway, members };
}

function handlersDeclaration(protocol: Protocol, scope: Scope): DeclarationView {
  const members = protocol.messages.map((message) =>
    memberView(
      [interfaceKey(message), handlerSignature(message, scope)],
      messageDoc(message, scope),
    ),
  );
  return interfaceView(scope.name(protocol, "Handlers"), members, [], scope);
}

function stubMethod(message: Message, method: string, scope: Scope): View {
  const kind = kindOf(message);
  const send = scope.runtime(kind);
  const names = parameterNames(message.parameters, [send, method]);
  // Only a computed key makes a method called `constructor`.
  const key = message.key === "constructor" ? '["constructor"]' : propertyName(message.key);
  // TypeScript does not declare `__proto__` and its kin as members of `Object`.
  const modifier = isInherited(message.key) && !message.key.startsWith("__") ? "override " : "";
  const sending = call(send, "this", method, array(names));
  return {
    signature: slot("", [modifier, key, callerSignature(message, names, scope)], " {", 1),
    body: [format([kind === "tell" ? "" : "return ", sending, ";"], 2)],
  };
}

/** A bare `new` would declare a constructor. */
function interfaceKey({ key }: Message): string {
  return key === "new" ? quote(key) : propertyName(key);
}

function messageDoc(message: Message, scope: Scope): string[] {
  const names = parameterNames(message.parameters);
  const note = (type: Type): string[] => (scope.isTyped ? logicalNote(type) : []);
  const parameters = message.parameters.flatMap(({ doc, type }, at) => {
    const text = [...(doc ? [doc] : []), ...note(type)].join(" ");
    return text ? `@param ${names[at]} ${text}` : [];
  });
  const result = note(message.response).map((text) => `@returns ${text}`);
  const errors = message.errors.map((error) => `@throws {${scope.base(error)}}`);
  return docComment(message, [...parameters, ...result, ...errors]);
}
