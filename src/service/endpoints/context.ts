import { NO_METADATA, readMetadata, withoutReservedKeys } from "../../codec/metadata.js";
import type { Metadata } from "../../codec/metadata.js";
import type { CallContext, Locals, Peer } from "../../codec/method.js";
import { Reader } from "../../codec/reader.js";
import { toError } from "../../runtime/base/errors.js";
import { performance } from "../../runtime/base/platform.js";
import type { ServerCall } from "../../runtime/server/calls/call.js";
import type { Invoke } from "../../runtime/server/calls/routes.js";
import type { Arrival } from "../../transports/origin.js";

/** Most handlers never ask for a signal, which alone would cost more than the rest of a call. */
export class Context implements CallContext {
  readonly metadata: Metadata;
  readonly peer: Peer;
  readonly #call: ServerCall;
  #signal: AbortSignal | undefined = undefined;
  #deadline: number | undefined = undefined;
  #locals: Locals | undefined = undefined;

  constructor(call: ServerCall, metadata: Metadata) {
    this.metadata = metadata === NO_METADATA ? metadata : withoutReservedKeys(metadata);
    this.peer = call.session.peer;
    this.#call = call;
  }

  get #arrival(): Arrival {
    return this.#call.session.connection.info as Arrival;
  }

  get locals(): Locals {
    return (this.#locals ??= { ...this.#arrival.locals });
  }

  get headers(): CallContext["headers"] {
    return this.#arrival.headers as CallContext["headers"];
  }

  get responseHeaders(): Headers | undefined {
    const { response } = this.#arrival;
    return response && (response.headers ??= new Headers());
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

/** @param isKept For `contextOf`. V8 need not allocate a context that nothing keeps. */
export function withContext(handle: Handle, isKept = false): Invoke {
  if (!isKept) return (call, args) => handle(call, args, new Context(call, call.metadata));
  return (call, args) => {
    const context = new Context(call, call.metadata);
    call.context = context;
    return handle(call, args, context);
  };
}

/** Also for a call that ended in the queue, whose metadata has not been decoded. */
export function contextOf(call: ServerCall): CallContext {
  if (call.context !== undefined) return call.context as CallContext;
  const { bytes, start, size } = call;
  try {
    const isEncoded = bytes.length > 0;
    return new Context(
      call,
      isEncoded ? readMetadata(new Reader().open(bytes, start, start + size)) : call.metadata,
    );
  } catch {
    return new Context(call, NO_METADATA);
  }
}
