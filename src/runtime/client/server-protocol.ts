import type { Read } from "../../codec/codec.js";
import { readMetadata } from "../../codec/metadata.js";
import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import type { Reader } from "../../codec/reader.js";
import { codecFailure, failureOf, RpcError } from "../base/errors.js";
import { failureFrom, PING_METHOD } from "../wire/envelope.js";
import type { ClientCall } from "./call.js";

export interface ReplyPlan {
  /** For a stream, an array of the items that did not come ahead of the reply. */
  readonly readResult: Read;
  readonly readItem: Read;
  /** Gives a declared error, or the text of a system error. */
  readonly readError: Read;
  /** The server's version of the method has a streamed parameter too. */
  readonly takesStream: boolean;
}

/** Changes a plan to suit the server's version. Throws an `RpcError` if that lacks the method. */
export type AdaptPlan = (method: Method, plan: ReplyPlan) => ReplyPlan;

/** The server's version of our protocol, and how to read its replies. */
export class ServerProtocol {
  readonly hash: Uint8Array;
  readonly #adapt: AdaptPlan | undefined;
  readonly #plans: (ReplyPlan | undefined)[];

  /** @param adapt Absent where the server's protocol is ours. */
  constructor(own: Protocol, hash: Uint8Array, adapt?: AdaptPlan) {
    this.hash = hash;
    this.#adapt = adapt;
    this.#plans = own.methods.map(() => undefined);
  }

  planFor(method: Method): ReplyPlan {
    return (this.#plans[method.index] ??= this.#adapt?.(method, planOf(method)) ?? planOf(method));
  }

  /** Settles the call with the reply that `reader` holds. */
  settle(call: ClientCall, reader: Reader): void {
    const { method } = call;
    let isError = false;
    try {
      const plan = this.planFor(method);
      // Java answers a ping with no bytes at all.
      if (reader.position === reader.end && !hasResult(method)) return call.succeed(undefined);
      const metadata = readMetadata(reader);
      isError = reader.boolean();
      const value = isError ? plan.readError(reader) : plan.readResult(reader, "result");
      if (!isError) call.succeed(value);
      else if (typeof value === "string")
        call.link.onFailureReply(call, failureFrom(metadata, value));
      else call.throw(value);
    } catch (thrown) {
      if (thrown instanceof RpcError) return call.fail(failureOf(thrown));
      const failure = codecFailure(thrown, "INTERNAL", isError ? "unknown" : "executed");
      const subject = `the ${isError ? "error from" : "result of"} ${method.name}`;
      call.fail({ ...failure, message: `cannot read ${subject}: ${failure.message}` });
    }
  }
}

export function hasResult(method: Method): boolean {
  return method.kind !== "tell" && method !== PING_METHOD;
}

function planOf({ kind, readResponse, errors }: Method): ReplyPlan {
  function readItems(reader: Reader): unknown[] {
    const all = [];
    for (let n = reader.firstItem(); n > 0; n = reader.nextItem(n)) all.push(readResponse(reader));
    return all;
  }
  function readError(reader: Reader): unknown {
    const index = reader.index(errors.length + 1);
    return index === 0 ? reader.string() : errors[index - 1]!.read(reader, "error");
  }
  const readResult = kind === "stream" ? readItems : readResponse;
  return { readResult, readItem: readResponse, readError, takesStream: true };
}
