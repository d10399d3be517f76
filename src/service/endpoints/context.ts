import type { CallContext, Peer } from "../../codec/method.js";
import { toError } from "../../runtime/base/errors.js";
import { performance } from "../../runtime/base/platform.js";
import type { ServerCall } from "../../runtime/server/calls/call.js";
import type { Invoke } from "../../runtime/server/calls/routes.js";
import { NO_METADATA, withoutReservedKeys, type Metadata } from "../../runtime/wire/metadata.js";
import type { Arrival } from "../../transports/origin.js";

/** Most handlers never ask for a signal, which alone would cost more than the rest of a call. */
export class Context implements CallContext {
  readonly metadata: Metadata;
  readonly peer: Peer;
  readonly #call: ServerCall;
  #signal: AbortSignal | undefined = undefined;
  #deadline: number | undefined = undefined;

  constructor(call: ServerCall) {
    const { metadata } = call;
    this.metadata = metadata === NO_METADATA ? metadata : withoutReservedKeys(metadata);
    this.peer = call.session.peer;
    this.#call = call;
  }

  get signal(): AbortSignal {
    if (this.#signal !== undefined) return this.#signal;
    const call = this.#call;
    const controller = new AbortController();
    const abort = (): void => controller.abort(toError(call.abortReason!));
    call.whenAborted(() => call.asyncContext.runInAsyncScope(abort));
    return (this.#signal = controller.signal);
  }

  get deadline(): number | undefined {
    const { deadline } = this.#call;
    if (deadline === Infinity) return undefined;
    return (this.#deadline ??= Math.round(Date.now() + deadline - performance.now()));
  }
}

/** Calls the user's handler, or code that stands around it or in its place. */
export type Handle = (call: ServerCall, args: unknown[], context: CallContext) => unknown;

export function withContext(handle: Handle): Invoke {
  return (call, args) => {
    const { runInRequest } = call.session.connection.info as Arrival;
    if (runInRequest === undefined) return handle(call, args, new Context(call));
    return runInRequest(() => handle(call, args, new Context(call)));
  };
}
