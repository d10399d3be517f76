import type { CallContext, Method } from "../../codec/method.js";
import { CALL_ENDED, codecFailure, textOf, toError } from "../../runtime/base/errors.js";
import type { Report } from "../../runtime/base/report.js";
import type { ServerCall } from "../../runtime/server/calls/call.js";
import type { Pump, Source } from "../../runtime/streams/pump.js";
import { AbortWatch } from "./abort-watch.js";
import type { Coder } from "./coder.js";
import type { HandlerThread } from "./handler-thread.js";
import { itemPump, type ItemRoute } from "./items.js";
import { post, type Ending, type FromThread, type Ready, type Request } from "./messages.js";
import { copyThrown, restoreThrown } from "./thrown.js";

export interface Order {
  /** As it was generated. */
  readonly method: Method;
  readonly call: ServerCall;
  readonly context: CallContext;
  /** The request. Its memory may move to the thread. */
  readonly bytes: Uint8Array;
  readonly upload: Source | undefined;
  readonly coder: Coder;
  readonly report: Report;
}

/** The service's end of one call in a thread. */
export class Job {
  readonly isStream: boolean;
  readonly route: ItemRoute;
  /** The encoded result, which a stream lacks. Rejects with what the handler threw. */
  readonly result: Promise<Uint8Array | undefined>;
  onItem: ((bytes: Uint8Array) => void) | undefined = undefined;
  readonly #thread: HandlerThread;
  readonly #order: Order;
  readonly #call: ServerCall;
  readonly #upload: Pump | undefined;
  #resolve!: (bytes: Uint8Array | undefined) => void;
  #reject!: (error: unknown) => void;
  #watch: AbortWatch | undefined = undefined;
  #hasEnded = false;
  #isLost = false;

  constructor(thread: HandlerThread, order: Order) {
    const { method, context, bytes, upload } = order;
    const facts = copyContextFacts(context, order.call);
    this.isStream = hasStream(method);
    this.result = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.#thread = thread;
    this.#order = order;
    this.#call = order.call;
    this.#call.markRun();
    const id = thread.add(this);
    this.route = { port: thread.port, id };
    post(thread.port, { kind: "call", id, method: method.index, bytes, ...facts });
    this.#call.whenAborted(this.cancel);
    this.#upload = upload && this.#sendUpload(upload);
    if (this.#call.route.isTell) this.result.catch((error: unknown) => this.#reportIfLost(error));
  }

  /** Whether its caller still wants it. */
  get isWanted(): boolean {
    return this.#watch === undefined;
  }

  /** Whether it has gone on for `graceMs` after its abort. */
  get isOverdue(): boolean {
    return this.#watch?.isOverdue ?? false;
  }

  /** Tells the handler. If that does not end it, the thread is replaced. */
  readonly cancel = (): void => {
    if (this.#hasEnded || !this.isWanted) return;
    const { abortReason = CALL_ENDED, source } = this.#call;
    this.#thread.cancel({ id: this.route.id, failure: abortReason });
    this.#watch = new AbortWatch(this.#thread, this, source.method!);
  };

  receive(message: Exclude<FromThread, Ready>): void {
    if (message.kind === "item") return this.onItem!(message.bytes);
    if (message.kind === "headers") {
      for (const [name, value] of message.headers)
        this.#order.context.responseHeaders?.append(name, value);
      return;
    }
    if (message.kind === "credit") return this.#upload!.grant(message.credit);
    if (message.kind === "uploadStop") return this.#upload!.stop();
    this.#end();
    if (message.kind === "result") this.#resolve(message.bytes);
    else if (message.kind === "streamEnd") this.#resolve(undefined);
    else this.#reject(this.#errorOf(message));
  }

  /** Not UNAVAILABLE, on which a call that crashes threads would be tried on each of them. */
  onThreadEnd(): void {
    this.#isLost = true;
    this.#end();
    this.#call.abort("INTERNAL", `the thread that ran ${this.#order.method.name} has ended`);
    this.#reject(toError(this.#call.abortReason ?? CALL_ENDED));
  }

  /** A tell was acknowledged as it started, so its sender will never know. */
  #reportIfLost(error: unknown): void {
    if (this.#isLost) this.#order.report(error, this.#call.source);
  }

  #sendUpload(source: Source): Pump {
    const { port, id } = this.route;
    const { write, key } = this.#order.method.upload!;
    const fail = (error: unknown): void =>
      post(port, { kind: "uploadEnd", id, thrown: copyThrown(error) });
    const pump = itemPump(this.route, {
      encode: (value, index) => this.#order.coder.encode(write, value, key, index),
      end: () => post(port, { kind: "uploadEnd", id }),
      error: fail,
      badItem: fail,
    });
    void pump.run(source);
    return pump;
  }

  /** A fault of a codec is answered here, in the words that the event loop would have for it. */
  #errorOf(ending: Exclude<Ending, { kind: "result" | "streamEnd" }>): unknown {
    const { method, coder } = this.#order;
    const { replies } = this.#call.session;
    if (ending.kind === "declared") {
      return coder.decode(method.errors[ending.index]!.read, ending.bytes);
    }
    const thrown = restoreThrown(ending.thrown);
    if (ending.kind === "refused") this.#call.unmarkRun();
    if (ending.kind === "threw" || ending.kind === "refused") return thrown;
    if (ending.kind === "badValue") {
      replies.sendBadValue(this.#call, thrown);
      return toError(codecFailure(thrown, "INTERNAL", "executed"));
    }
    const failure = codecFailure(thrown, "INVALID_ARGUMENT", "not-executed");
    this.#call.unmarkRun();
    replies.sendFailure(this.#call, failure);
    return toError(failure);
  }

  #end(): void {
    this.#hasEnded = true;
    this.#watch?.stop();
    this.#upload?.stop();
    this.#thread.remove(this.route.id);
  }
}

export function hasStream(method: Method): boolean {
  return method.kind === "stream" || method.upload !== undefined;
}

/** Throws here if the locals cannot be copied, and not once the call counts as run. */
function copyContextFacts(
  context: CallContext,
  call: ServerCall,
): Omit<Request, "kind" | "id" | "method" | "bytes"> {
  const { deadline, metadata, peer, headers, locals = {} } = context;
  const isHttp = !call.session.connection.info.isPersistent;
  try {
    const copy = Object.keys(locals).length > 0 ? structuredClone(locals) : locals;
    return { deadline, metadata, peer, headers, locals: copy, isHttp };
  } catch (cause) {
    throw new TypeError(`context.locals cannot be copied to a thread: ${textOf(cause)}`, { cause });
  }
}
