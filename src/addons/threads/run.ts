import { AsyncResource } from "node:async_hooks";
import { findDeclared, type CallContext, type Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import { CALL_ENDED, toError, type Failure } from "../../runtime/base/errors.js";
import { ItemQueue } from "../../runtime/streams/item-queue.js";
import { isSource, notASource, type Pump } from "../../runtime/streams/pump.js";
import type { CheckedHooks } from "../../service/endpoints/hooks.js";
import type { Chain, IncomingCall } from "../../service/interceptors/interceptor.js";
import { assignToCall } from "./activity.js";
import type { Coder } from "./coder.js";
import { itemFeeder, itemPump, type ItemRoute } from "./items.js";
import { post } from "./messages.js";
import type { Ending, Port, Request, ThrowKind, ToRun } from "./messages.js";
import { copyThrown, restoreThrown } from "./thrown.js";

/** What the calls of one thread share. */
export interface Host {
  readonly port: Port;
  readonly protocol: Protocol;
  readonly handlers: object;
  readonly chain: Chain<IncomingCall> | undefined;
  readonly validators: CheckedHooks["validators"];
  readonly coder: Coder;
  /** Acts on the cancels that have come, without a turn of the event loop. */
  readCancels(): void;
  forget(id: number): void;
}

/** No user code runs in it, so no `enterWith` can leave a store there. */
const cleanScope = new AsyncResource("rpcgen.thread");

/** One call inside its thread: decodes it, invokes the handler, and encodes what comes of that. */
export class Run {
  readonly #host: Host;
  readonly #method: Method;
  readonly #route: ItemRoute;
  /** The call's own async context. Each way in enters it, as a cancel may be read by another call. */
  readonly #scope = cleanScope.runInAsyncScope(() => new AsyncResource("rpcgen.call"));
  #controller: AbortController | undefined = undefined;
  #upload: { queue: ItemQueue; feed: (bytes: Uint8Array) => void } | undefined = undefined;
  #responseHeaders: Headers | undefined = undefined;
  #hasRun = false;
  #hasEnded = false;
  #download: Pump | undefined = undefined;
  #abortReason: Error | undefined = undefined;

  constructor(host: Host, method: Method, id: number) {
    this.#host = host;
    this.#method = method;
    this.#route = { port: host.port, id };
    assignToCall(this.#scope, id);
  }

  start(request: Request): void {
    void this.#scope.runInAsyncScope(this.#start, this, request);
  }

  /** In place of `start`, for a call that was aborted on its way. */
  skip(failure: Failure): void {
    this.#fail("threw", toError(failure));
  }

  receive(message: ToRun): void {
    this.#scope.runInAsyncScope(this.#receive, this, message);
  }

  abort(failure: Failure): void {
    this.#scope.runInAsyncScope(this.#abort, this, failure);
  }

  /** Never rejects. */
  async #start(request: Request): Promise<void> {
    const { coder } = this.#host;
    const { readRequest, upload, kind } = this.#method;
    let args: unknown[];
    try {
      args = coder.decode(readRequest, request.bytes);
    } catch (cause) {
      return this.#fail("badRequest", cause);
    }
    if (upload !== undefined) args[upload.position] = this.#openUpload();
    let result: unknown;
    try {
      result = await this.#invoke(args, this.#contextOf(request));
    } catch (error) {
      return this.#sendError(error);
    }
    if (kind === "stream") this.#sendItems(result);
    else this.#sendResult(result);
  }

  #invoke(args: unknown[], context: CallContext): unknown {
    const { protocol, handlers, chain, validators } = this.#host;
    const { name: method, kind, index, invoke } = this.#method;
    const call = { protocol: protocol.name, method, kind, args, context };
    const run = (valid: unknown[]): unknown => {
      // An interceptor gave up on `next()`, and the caller has been told that nothing ran.
      if (this.#hasEnded && !this.#hasRun) throw toError(CALL_ENDED);
      this.#hasRun = true;
      return invoke(handlers as never, valid as never, context);
    };
    const last = (): unknown => {
      const valid = validators[index]?.(call.args) ?? call.args;
      return Array.isArray(valid) ? run(valid) : valid.then(run);
    };
    return chain ? chain(call, last) : last();
  }

  /** Once, ahead of the first item or the ending. */
  #sendHeaders(): void {
    const { port, id } = this.#route;
    const headers = [...(this.#responseHeaders ?? [])];
    this.#responseHeaders = undefined;
    if (headers.length > 0) post(port, { kind: "headers", id, headers });
  }

  #receive(message: ToRun): void {
    if (message.kind === "credit") this.#download?.grant(message.credit);
    else if (message.kind === "item") this.#upload!.feed(message.bytes);
    else if (message.thrown === undefined) this.#upload!.queue.end();
    else this.#upload!.queue.fail(restoreThrown(message.thrown));
  }

  #abort(failure: Failure): void {
    const reason = (this.#abortReason = toError(failure));
    this.#upload?.queue.fail(reason);
    this.#controller?.abort(reason);
    if (this.#download === undefined) return;
    this.#download.stop();
    this.#end({ kind: "streamEnd" });
  }

  #contextOf({ deadline, metadata, peer, headers, locals = {}, isHttp }: Request): CallContext {
    let signal: AbortSignal | undefined;
    const responseHeaders = (): Headers | undefined =>
      isHttp ? (this.#responseHeaders ??= new Headers()) : undefined;
    const create = (): AbortSignal => this.#polledSignal();
    return {
      deadline,
      metadata,
      peer,
      headers,
      locals,
      get responseHeaders() {
        return responseHeaders();
      },
      get signal() {
        return (signal ??= create());
      },
    };
  }

  /** A handler that computes gives no event a chance, so asking the signal looks for a cancel. */
  #polledSignal(): AbortSignal {
    const isAborted = (): boolean => {
      this.#host.readCancels();
      return this.#abortReason !== undefined;
    };
    const throwIfAborted = (): void => {
      if (isAborted()) throw this.#abortReason;
    };
    this.#controller = new AbortController();
    if (this.#abortReason !== undefined) this.#controller.abort(this.#abortReason);
    return Object.defineProperties(this.#controller.signal, {
      aborted: { get: isAborted },
      throwIfAborted: { value: throwIfAborted },
    });
  }

  #openUpload(): AsyncIterable<unknown> {
    const { port, id } = this.#route;
    const queue = new ItemQueue({ onStop: () => post(port, { kind: "uploadStop", id }) });
    const { read } = this.#method.upload!;
    const feed = itemFeeder(this.#route, queue, (bytes) => this.#host.coder.decode(read, bytes));
    this.#upload = { queue, feed };
    return queue;
  }

  #sendResult(result: unknown): void {
    // Nobody wants the result of a handler that gave up, and it need not be of its type.
    if (this.#abortReason !== undefined) return this.#fail("threw", this.#abortReason);
    try {
      const bytes = this.#host.coder.encode(this.#method.writeResponse, result, "result");
      this.#end({ kind: "result", bytes });
    } catch (cause) {
      this.#fail("badValue", cause);
    }
  }

  #sendItems(source: unknown): void {
    if (!isSource(source)) return this.#fail("badValue", notASource("result", source));
    const { writeResponse } = this.#method;
    this.#download = itemPump(this.#route, {
      encode: (value, index) => {
        if (index === 0) this.#sendHeaders();
        return this.#host.coder.encode(writeResponse, value, "result", index);
      },
      end: () => this.#end({ kind: "streamEnd" }),
      error: (error) => this.#sendError(error),
      badItem: (cause) => this.#fail("badValue", cause),
    });
    if (this.#abortReason !== undefined) {
      this.#download.stop();
      this.#end({ kind: "streamEnd" });
    }
    void this.#download.run(source);
  }

  #sendError(error: unknown): void {
    const index = findDeclared(this.#method, error);
    if (index < 0) return this.#fail(this.#hasRun ? "threw" : "refused", error);
    try {
      const bytes = this.#host.coder.encode(this.#method.errors[index]!.write, error, "error");
      this.#end({ kind: "declared", index, bytes });
    } catch (cause) {
      this.#fail("badValue", cause);
    }
  }

  #fail(kind: ThrowKind, error: unknown): void {
    this.#end({ kind, thrown: copyThrown(error) });
  }

  #end(ending: Ending): void {
    const { port, id } = this.#route;
    this.#hasEnded = true;
    this.#upload?.queue.fail(toError(CALL_ENDED));
    this.#host.forget(id);
    this.#sendHeaders();
    post(port, { ...ending, id });
  }
}
