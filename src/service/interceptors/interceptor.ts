import type { CallContext, Method } from "../../codec/method.js";
import type { Code, Outcome } from "../../runtime/base/errors.js";

interface InterceptedCall {
  /** The protocol's full name. */
  readonly protocol: string;
  readonly method: string;
  readonly kind: Method["kind"];
  /** An interceptor may replace them. */
  args: unknown[];
}

export interface OutgoingCall extends InterceptedCall {
  readonly address: string;
  /** This call's own copy, which an interceptor may change. */
  readonly metadata: Record<string, string>;
}

export interface IncomingCall extends InterceptedCall {
  readonly context: CallContext;
}

/**
 * Wraps one call. `next` runs the rest, and resolves to the result: nothing for a tell, and the
 * `AsyncIterable` for a stream. What is returned, or thrown, takes the place of that.
 */
export type Intercept<Call> = (call: Call, next: () => Promise<unknown>) => unknown;

/** How a call that the service took or refused really ended. */
export interface EndedCall extends Omit<IncomingCall, "args"> {
  /** What the caller was told, or for a tell would have been. */
  readonly code: Code | "OK" | "DECLARED_ERROR";
  readonly outcome: Outcome;
  /** What was thrown, or else an `RpcError` that says why it failed. */
  readonly error: unknown;
  readonly queueMs: number;
  /** 0 for a call that never started. */
  readonly handlingMs: number;
}

export interface Interceptor {
  readonly client?: Intercept<OutgoingCall>;
  readonly server?: Intercept<IncomingCall>;
  /** Hears of each incoming call once, after its reply has been encoded. */
  readonly onEnd?: (call: EndedCall) => unknown;
}

export type Chain<Call> = (call: Call, last: (call: Call) => unknown) => Promise<unknown>;

/** Keeps each hook's `this`, and refuses what would be skipped in silence. */
export function bindInterceptor(interceptor: Interceptor): Interceptor {
  const names = (["client", "server", "onEnd"] as const).filter((name) => interceptor?.[name]);
  if (names.length === 0 || names.some((name) => typeof interceptor[name] !== "function")) {
    throw new TypeError(
      "an interceptor must be an object with a client, a server or an onEnd function",
    );
  }
  return Object.fromEntries(names.map((name) => [name, interceptor[name]!.bind(interceptor)]));
}

/** The first is outermost. Gives `undefined` for none, so that calls then skip the chain. */
export function chainOf<Call>(all: (Intercept<Call> | undefined)[]): Chain<Call> | undefined {
  const intercepts = all.filter((intercept) => intercept !== undefined);
  if (intercepts.length === 0) return undefined;
  return intercepts.reduceRight<Chain<Call>>(
    (inner, intercept) => (call, last) => promiseOf(intercept, call, () => inner(call, last)),
    (call, last) => promiseOf(last, call, undefined),
  );
}

/** As an `async` function would give, but it passes a promise on, and does not wait for it with another. */
function promiseOf<Call, Next>(
  step: (call: Call, next: Next) => unknown,
  call: Call,
  next: Next,
): Promise<unknown> {
  try {
    return Promise.resolve(step(call, next));
  } catch (error) {
    return Promise.reject(error);
  }
}
