import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import { unqualified } from "../../codec/resolution/schema.js";
import type { Handle } from "./context.js";
import type { CheckedHooks } from "./hooks.js";

export interface EndpointConfig {
  readonly protocol: Protocol;
  readonly handlers: object;
  readonly id: string;
  readonly hooks: CheckedHooks;
  readonly serial?: boolean | undefined;
  readonly fencingToken?: bigint | undefined;
  readonly onStop?: () => unknown;
}

export function checkProtocol(protocol: Protocol): void {
  if (!Array.isArray(protocol?.methods)) {
    throw new TypeError("expected a generated protocol, such as BankProtocol");
  }
}

export function defaultId(protocol: Protocol): string {
  checkProtocol(protocol);
  return unqualified(protocol.name);
}

export function checkConfig({ id, handlers }: Pick<EndpointConfig, "id" | "handlers">): void {
  if (typeof id !== "string" || /^\.{0,2}$/.test(id)) {
    throw new TypeError(`${JSON.stringify(id)} cannot be an endpoint's id`);
  }
  if (Object(handlers) !== handlers) throw new TypeError(`${id}: handlers must be an object`);
}

/** Where an endpoint's calls go. */
export interface EndpointHandlers {
  has(method: Method): boolean;
  readonly handle: Handle;
}

/** The methods of the user's object. What every object inherits is no handler, nor is its class. */
export function handlersOf(object: object): EndpointHandlers {
  return {
    has({ key }) {
      const handler: unknown = Reflect.get(object, key);
      if (typeof handler !== "function" || handler === Reflect.get({}, key)) return false;
      return key !== "constructor" || Object.hasOwn(object, key);
    },
    handle(call, args, context) {
      call.markRun();
      return call.route.method.invoke(object as never, args as never, context);
    },
  };
}
