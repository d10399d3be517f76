import type { Handle } from "../endpoints/context.js";
import { chainOf, type IncomingCall, type Interceptor } from "./interceptor.js";

/** Runs the server's interceptors around `next`. Without any, this is `next` itself. */
export function intercepted(next: Handle, interceptors: readonly Interceptor[]): Handle {
  const chain = chainOf(interceptors.map(({ server }) => server));
  if (chain === undefined) return next;
  return (call, args, context) => {
    const { name: method, kind } = call.route.method;
    const protocol = call.session.binding.protocol.name;
    const incoming: IncomingCall = { protocol, method, kind, args, context };
    return chain(incoming, () => {
      call.proceed();
      return next(call, incoming.args, context);
    });
  };
}
