import type { Protocol } from "../../codec/protocol.js";
import type { ParsedProtocol } from "../../codec/resolution/parse.js";
import { streamedItems } from "../../codec/resolution/schema.js";
import { notExecuted, textOf, toError } from "../../runtime/base/errors.js";
import { hasResult, type AdaptPlan } from "../../runtime/client/server-protocol.js";
import { parseOwn, parsePeer, translate, uploadedItems } from "./translation.js";

/** Reads the replies of a server that has another version of the protocol, given as `text`. */
export function adaptToServer(own: Protocol, text: Uint8Array): AdaptPlan {
  let parsed: ParsedProtocol | Error | undefined;
  function parseServer(): ParsedProtocol {
    try {
      parsed ??= parsePeer(text);
    } catch (error) {
      parsed = error as Error;
    }
    if (!(parsed instanceof Error)) return parsed;
    const message = `cannot read the server's protocol: ${textOf(parsed)}`;
    throw toError({ code: "INTERNAL", message, outcome: "unknown", cause: parsed });
  }

  return (method, plan) => {
    const ours = parseOwn(own).messages.get(method.name);
    const theirs = parseServer().messages.get(method.name);
    if (ours && !theirs) {
      const message = `the server's protocol has no method "${method.name}"`;
      throw toError(notExecuted("UNIMPLEMENTED", message));
    }
    const [writer, reader] = [theirs?.response, ours?.response];
    const items = { writer: streamedItems(writer), reader: streamedItems(reader), key: "item" };
    const errors = { writer: theirs?.errors, reader: ours?.errors, key: "error" };
    return {
      readResult: hasResult(method)
        ? translate(plan.readResult, { writer, reader, key: "result" })
        : plan.readResult,
      readItem: translate(plan.readItem, items),
      readError: translate(plan.readError, errors),
      takesStream: theirs === undefined || uploadedItems(theirs) !== undefined,
    };
  };
}
