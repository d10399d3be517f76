import type { Protocol } from "../../codec/protocol.js";
import type { Validators } from "../../features/validation/schemas.js";
import { validatorsOf, type Validate } from "../../features/validation/validation.js";
import { bindInterceptor, type Interceptor } from "../interceptors/interceptor.js";
import type { Handle } from "./context.js";

/** What an endpoint may have around its handlers. */
export interface EndpointHooks<Handlers = unknown> {
  /** For each method, a Standard Schema or `undefined` for each parameter. It runs last. */
  readonly validate?: Validators<Handlers> | undefined;
  /** They run inside those of the service. */
  readonly interceptors?: readonly Interceptor[] | undefined;
}

export interface ServeOptions<Handlers> extends EndpointHooks<Handlers> {
  /** The last part of the endpoint's address. By default the protocol's name. */
  readonly id?: string | undefined;
}

/** @internal */
export const HOOK_NAMES = ["validate", "interceptors"];

/** @internal */
export interface CheckedHooks {
  readonly validators: readonly (Validate | undefined)[];
  readonly interceptors: readonly Interceptor[];
}

/** @internal */
export function checkHooks(protocol: Protocol, hooks: EndpointHooks<never>): CheckedHooks {
  const { validate, interceptors = [] } = hooks as EndpointHooks;
  if (!Array.isArray(interceptors)) throw new TypeError("interceptors must be an array");
  const bound = interceptors.map(bindInterceptor);
  if (bound.some(({ server, onEnd }) => !(server ?? onEnd))) {
    throw new TypeError("an endpoint's interceptor needs a server or an onEnd function");
  }
  return { validators: validatorsOf(protocol, validate), interceptors: bound };
}

/** @internal */
export function validated(next: Handle, validators: CheckedHooks["validators"]): Handle {
  if (!validators.some(Boolean)) return next;
  return (call, args, context) => {
    const valid = validators[call.route.method.index]?.(args) ?? args;
    if (Array.isArray(valid)) return next(call, valid, context);
    return valid.then((checked) => (call.proceed(), next(call, checked, context)));
  };
}
