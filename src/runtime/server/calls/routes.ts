import type { Read } from "../../../codec/codec.js";
import type { Method } from "../../../codec/method.js";
import type { Failure } from "../../base/errors.js";
import type { ServerCall } from "./call.js";

/** Runs a call. It must `markRun` before it calls the user's handler. */
export type Invoke = (call: ServerCall, args: unknown[]) => unknown;

/** How to run one message of a caller's protocol. */
export interface Route {
  readonly method: Method;
  readonly invoke: Invoke;
  readonly readRequest: Read<unknown[]>;
  /** Reads one item of a streamed parameter. */
  readonly readItem: Read | undefined;
  /** The caller's version is one-way, so a foreign caller expects no reply. */
  readonly isOneWay: boolean;
  /** Either version is one-way, so the caller does not wait for the handler. */
  readonly isTell: boolean;
  /** Exempt from `maxQueuedCalls` and `maxQueueWaitMs`, because nobody would retry it. */
  readonly skipsQueueLimits: boolean;
  readonly hasStream: boolean;
  /** Set where calls cannot run. */
  readonly refusal: Failure | undefined;
}

/** Gives the route for a name on the wire. */
export type Routes = (name: string) => Route;

/** The route for a caller that has the server's own version of the method. */
export function routeTo(method: Method, invoke: Invoke, refusal?: Failure): Route {
  const isTell = method.kind === "tell";
  return {
    method,
    invoke,
    readRequest: method.readRequest,
    readItem: method.upload?.read,
    isOneWay: isTell,
    isTell,
    skipsQueueLimits: isTell,
    hasStream: method.kind === "stream" || method.upload !== undefined,
    refusal,
  };
}

/** Plans each route once. A caller chooses the names, so only routes that can run are kept. */
export function cachedRoutes(plan: Routes): Routes {
  const known = new Map<string, Route>();
  const learn = (name: string): Route => {
    const route = plan(name);
    if (route.refusal === undefined) known.set(name, route);
    return route;
  };
  return (name) => known.get(name) ?? learn(name);
}
