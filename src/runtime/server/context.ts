import type { CallContext, Peer } from "../../codec/method.js";
import { performance } from "../platform.js";
import { toError } from "../rpc-error.js";
import { NO_METADATA, withoutReservedKeys, type Metadata } from "../wire/metadata.js";
import type { ServerCall } from "./call.js";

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

  static callOf(context: CallContext): ServerCall {
    return (context as Context).#call;
  }

  get signal(): AbortSignal {
    if (this.#signal !== undefined) return this.#signal;
    const call = this.#call;
    const controller = new AbortController();
    const abort = (): void => controller.abort(toError(call.abortion!));
    call.whenAborted(() => call.asyncContext.runInAsyncScope(abort));
    return (this.#signal = controller.signal);
  }

  get deadline(): number | undefined {
    const { deadline } = this.#call;
    if (deadline === Infinity) return undefined;
    return (this.#deadline ??= Math.round(Date.now() + deadline - performance.now()));
  }
}
