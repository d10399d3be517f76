import { AccountsProtocol, NewOrder, OrdersProtocol, type Orders } from "@shop/contracts";
import { RpcError, RpcService, withOptions, type CallContext, type Interceptor } from "rpcgen";

declare module "rpcgen" {
  interface Locals {
    user?: string;
  }
}

const usersOnly: Interceptor = {
  server({ context }, next) {
    if (context.locals.user === undefined) throw new RpcError("UNAUTHENTICATED", "log in first");
    return next();
  },
};

/** Knows who is calling, checks their input, and passes their calls on to `orders`. */
export function createGateway(orders: Orders): RpcService {
  const sessions = new Map<string, string>();

  const server = new RpcService({
    json: true,
    authenticate({ headers }) {
      const user = sessions.get(/\bsession=([\w-]+)/.exec(headers?.cookie ?? "")?.[1] ?? "");
      return { principal: user ?? "guest", locals: { user } };
    },
  });

  server.serve(AccountsProtocol, {
    // A real shop would check a password here.
    logIn(name, { responseHeaders }) {
      const session = crypto.randomUUID();
      sessions.set(session, name);
      responseHeaders?.append("set-cookie", `session=${session}; Path=/; HttpOnly; SameSite=Lax`);
    },
  });

  const onBehalf = ({ signal, deadline, locals }: CallContext): Orders =>
    withOptions(orders, { signal, deadline, metadata: { customer: locals.user! } });

  server.serve(
    OrdersProtocol,
    {
      place: (order, context) => onBehalf(context).place(order),
      list: (context) => onBehalf(context).list(),
      track: (id, context) => onBehalf(context).track(id),
      attach: (id, file, context) => onBehalf(context).attach(id, file),
    },
    { interceptors: [usersOnly], validate: { place: [NewOrder] } },
  );
  return server;
}
