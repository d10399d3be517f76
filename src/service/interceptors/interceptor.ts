import type { CallContext, Method } from "../../codec/method.js";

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

export interface Interceptor {
  readonly client?: Intercept<OutgoingCall>;
  readonly server?: Intercept<IncomingCall>;
}

export type Chain<Call> = (call: Call, last: () => unknown) => Promise<unknown>;

/** Keeps each hook's `this`, and refuses what would be skipped in silence. */
export function bindInterceptor(interceptor: Interceptor): Interceptor {
  const { client, server } = interceptor ?? {};
  if (!(client ?? server) || [client, server].some((hook) => hook && typeof hook !== "function")) {
    throw new TypeError("an interceptor must be an object with a client or a server function");
  }
  return {
    ...(client && { client: client.bind(interceptor) }),
    ...(server && { server: server.bind(interceptor) }),
  };
}

/** The first is outermost. Gives `undefined` for none, so that calls then skip the chain. */
export function chainOf<Call>(all: (Intercept<Call> | undefined)[]): Chain<Call> | undefined {
  const intercepts = all.filter((intercept) => intercept !== undefined);
  if (intercepts.length === 0) return undefined;
  return intercepts.reduceRight<Chain<Call>>(
    (inner, intercept) => async (call, last) => intercept(call, () => inner(call, last)),
    async (_call, last) => last(),
  );
}
