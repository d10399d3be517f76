import { emptyMethod, type Method } from "../../../codec/method.js";
import type { Protocol } from "../../../codec/protocol.js";
import { notExecuted, type Failure } from "../../base/errors.js";
import { quote } from "../../base/report.js";
import { Waiters } from "../../base/waiting.js";
import type { ServerCall } from "./call.js";
import { cachedRoutes, routeTo, type Invoke, type Route } from "./routes.js";

/** How a call failed: as a system error, or with an error that its method declares. */
export type CallError = Failure | { readonly declared: unknown };

export interface BindingOptions {
  readonly id: string;
  readonly protocol: Protocol;
  readonly hasHandler: (method: Method) => boolean;
  readonly invoke: Invoke;
  /**
   * Says why the endpoint must not serve at this moment, as in "no longer leads". It is asked before
   * a call starts, and again before its result is sent.
   */
  readonly veto?: (() => string | undefined) | undefined;
  /** Hears how each call ended, also one that was refused. It must not throw. */
  readonly onCallEnd?: ((call: ServerCall, error?: CallError) => void) | undefined;
}

/** An endpoint as the server sees it: a protocol and its handlers, under an id. */
export class Binding {
  readonly id: string;
  readonly protocol: Protocol;
  readonly options: BindingOptions;
  /** For callers that have this very protocol. */
  readonly routes = cachedRoutes((name) => this.#plan(name));
  /** Once it is "stopped", no call starts. */
  state: "starting" | "running" | "stopping" | "stopped" = "running";
  /** The answer to the handshake that every HTTP request from rpcgen repeats. */
  httpResponse: Uint8Array | undefined = undefined;
  #callCount = 0;
  readonly #onIdle = new Waiters();

  constructor(options: BindingOptions) {
    this.id = options.id;
    this.protocol = options.protocol;
    this.options = options;
  }

  get isVetoed(): boolean {
    return this.options.veto?.() !== undefined;
  }

  get unavailable(): Failure {
    const { id, state, options } = this;
    const problem = state === "stopped" ? "has stopped" : (options.veto?.() ?? `is ${state}`);
    return notExecuted("UNAVAILABLE", `the endpoint "${id}" ${problem}`);
  }

  findMethod(name: string): Method | undefined {
    return this.protocol.methods.find((method) => method.name === name);
  }

  /** Counts the calls that are queued or running. */
  countCall(change: 1 | -1): void {
    if ((this.#callCount += change) === 0) this.#onIdle.wake();
  }

  whenIdle(): Promise<void> {
    return this.#callCount === 0 ? Promise.resolve() : this.#onIdle.wait();
  }

  #plan(name: string): Route {
    const { hasHandler, invoke } = this.options;
    const method = this.findMethod(name);
    if (method !== undefined && hasHandler(method)) return routeTo(method, invoke);
    const problem = method ? "the server has no handler for the" : `${this.protocol.name} has no`;
    const refusal = notExecuted("UNIMPLEMENTED", `${problem} method ${quote(name)}`);
    return routeTo(method ?? emptyMethod(quote(name).slice(1, -1)), invoke, refusal);
  }
}
