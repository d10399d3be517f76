import type { Limits } from "../../codec/limits.js";
import { readMetadata } from "../../codec/metadata.js";
import { Reader } from "../../codec/reader.js";
import { codecFailure, type Failure } from "../base/errors.js";
import { nextMicrotask, performance } from "../base/platform.js";
import { NO_BYTES } from "../wire/bytes.js";
import { isOneFrame } from "../wire/frame-parser.js";
import type { ServerCall } from "./calls/call.js";
import { CallStreams } from "./calls/streams.js";
import type { Responder } from "./responder.js";

/** Stage 4: asks the guards, decodes a call, invokes its handler, and gives the `Responder` what comes. */
export class Handler {
  readonly #responder: Responder;
  readonly #reader = new Reader();
  #sharedNow = -1;

  constructor(limits: Limits, responder: Responder) {
    this.#responder = responder;
    this.#reader.limits = limits;
  }

  start(call: ServerCall, now: number): void {
    const args = this.#admit(call, now);
    if (args === "taken") return;
    if (!Array.isArray(args)) return this.#responder.sendFailure(call, args);

    const { method, isTell, hasStream } = call.route;
    const streams = hasStream ? new CallStreams(call, this.#reader.limits) : undefined;
    const position = method.upload?.position;
    call.streams = streams;
    call.enterUserCode(now);
    if (position !== undefined) args[position] = streams!.openUpload(args[position] as unknown[]);
    if (isTell) this.#responder.acknowledge(call);
    const { runInRequest } = call.session.connection.info;
    if (runInRequest !== undefined) runInRequest(this.#invoke.bind(this, call, args, streams));
    else call.asyncContext.runInAsyncScope(this.#invoke, undefined, call, args, streams);
  }

  /** Returns the call's arguments, unless it is refused or a guard has taken it. */
  #admit(call: ServerCall, now: number): unknown[] | Failure | "taken" {
    const { session, envelope, bytes, start, size } = call;
    const { binding, guards, account } = session;
    if (binding.state === "stopped" || binding.isVetoed) return binding.unavailable;
    const reader = this.#reader;
    call.bytes = NO_BYTES;
    try {
      if (envelope.metadataBytes > 0)
        call.metadata = readMetadata(reader.open(bytes, start, start + size));
      for (let at = 0; at < guards.length; at++) {
        const verdict = guards[at]!.admit(call, now);
        if (verdict !== undefined) return verdict;
      }
      reader.open(bytes, start + envelope.size, start + size, isOneFrame(bytes, size));
      reader.budget = account;
      // Bytes that are left over are ignored, as by Java and avsc.
      const args = call.route.readRequest(reader);
      call.holdHeap(reader.decodedBytes);
      return args;
    } catch (cause) {
      return codecFailure(cause, "INVALID_ARGUMENT", "not-executed");
    } finally {
      reader.close();
    }
  }

  readonly #invoke = (call: ServerCall, args: unknown[], streams?: CallStreams): unknown => {
    let result: unknown;
    try {
      result = call.route.invoke(call, args);
      if (isThenable(result)) {
        return (result instanceof Promise ? result : Promise.resolve(result)).then(
          (value) => {
            call.settledAt = this.#readSharedClock();
            return this.#answer(call, value, streams);
          },
          (error: unknown) => this.#fail(call, error),
        );
      }
    } catch (error) {
      return this.#fail(call, error);
    }
    return this.#answer(call, result, streams);
  };

  /** One reading serves all the promises that had settled by then: a tenth of a small call's time. */
  #readSharedClock(): number {
    if (this.#sharedNow >= 0) return this.#sharedNow;
    nextMicrotask(() => (this.#sharedNow = -1));
    return (this.#sharedNow = performance.now());
  }

  #answer(call: ServerCall, result: unknown, streams: CallStreams | undefined): unknown {
    const { method } = call.route;
    call.abortIfVetoed();
    if (method.kind === "stream") return streams!.download(result);
    call.leaveUserCode();
    this.#responder.sendResult(call, result, method.writeResponse);
  }

  #fail(call: ServerCall, error: unknown): void {
    call.leaveUserCode();
    this.#responder.sendError(call, error);
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | undefined)?.then === "function";
}
