/** A message's parameters and result, as a caller and as a handler sees them. */
import { settle } from "./claims.js";
import type { Message } from "../model/modules.js";
import { isStream, type Field } from "../model/types.js";
import { oneLine, parenthesized, unionType, type Code } from "./code.js";
import type { Scope } from "./scope.js";
import { identifier, isIdentifier, isKeyword, lowerFirst } from "./syntax.js";
import { alternatives, generic, omissible, typeSyntax, type Side } from "./type-syntax.js";

/** What fits on a line after the parameters have been given one each. */
const MAX_RESULT_WIDTH = 94;

export function kindOf({ oneWay, response }: Message): "ask" | "tell" | "stream" {
  return oneWay ? "tell" : isStream(response) ? "stream" : "ask";
}

/** @param avoid Names that the function's body needs. */
export function parameterNames(
  parameters: readonly { key: string }[],
  avoid: readonly string[] = [],
): string[] {
  const claims = parameters.map(({ key }, owner) => {
    const name = isIdentifier(key) ? key : lowerFirst(identifier(key));
    return { owner, wanted: isKeyword(name) ? `${name}_` : name };
  });
  const names = settle(claims, new Set(avoid));
  return parameters.map((_, at) => names.get(at)!);
}

/** `(id: string, limit?: number): Promise<Account>`. */
export function callerSignature(message: Message, names: readonly string[], scope: Scope): Code {
  const { parameters } = message;
  const lastRequired = parameters.findLastIndex(({ presence }) => presence === "required");
  const list = parameters.map((parameter, at) => {
    const { type, presence, declared } = parameter;
    const name = names[at]!;
    const syntax = declared ? scope.userType(declared) : typeSyntax(type, scope, "input");
    if (presence === "rest") return [`...${name}: `, syntax];
    if (at > lastRequired) return [`${name}?: `, syntax];
    if (presence === "required") return [`${name}: `, syntax];
    return [`${name}: `, declared ? [syntax, " | undefined"] : omissible(type, scope, "input")];
  });
  const kind = kindOf(message);
  const result =
    kind === "tell"
      ? "void"
      : generic(
          kind === "ask" ? "Promise" : "AsyncIterable",
          scope,
          unionType(results(message, scope, "output")),
        );
  return [parenthesized(list, parameters.at(-1)?.presence === "rest" ? "" : ","), ": ", result];
}

/** `(id: string, limit: number, context: CallContext): Account | Promise<Account>`. */
export function handlerSignature(message: Message, scope: Scope): Code {
  const { parameters } = message;
  const names = parameterNames([...parameters, { key: "context" }]);
  const types = [
    ...parameters.map((one) => receivedType(one, scope)),
    scope.runtimeType("CallContext"),
  ];
  const members = results(message, scope, "input");
  const of = (name: string): Code => generic(name, scope, unionType(members));
  const result = isStream(message.response)
    ? [of("AsyncIterable"), of("Iterable")]
    : [...members.filter((member) => member !== "never"), of("Promise")];
  const line = oneLine(unionType(result));
  return [
    parenthesized(types.map((type, at) => [`${names[at]}: `, type])),
    ": ",
    line.length <= MAX_RESULT_WIDTH ? line : unionType(result.map(oneLine)),
  ];
}

/** What a handler gets for a parameter. */
export function receivedType({ type, declared }: Field, scope: Scope): Code {
  return declared ? scope.userType(declared) : typeSyntax(type, scope);
}

/** The members of the result's type, or of a stream's item. */
function results(message: Message, scope: Scope, side: Side): Code[] {
  const { response, declaredResponse, oneWay } = message;
  if (oneWay) return ["void"];
  if (declaredResponse) return [scope.userType(declaredResponse)];
  return alternatives(isStream(response) ? response.items : response, scope, side);
}
