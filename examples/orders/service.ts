import { createHash, timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcService, type RpcGateway } from "rpcgen";
import { openTelemetry } from "rpcgen/otel";
import type { z } from "zod";
import { OrdersProtocol, type OrdersHandlers } from "../../generated/orders/v2/orders.js";
import { NoSuchOrder } from "../../idl/orders/v2/orders.js";
import { NewOrder, type Order } from "../../idl/orders/v2/schemas.js";

/** Orders that version 1 stored have no `urgent`. */
export type Database = Map<string, z.input<typeof Order>>;

const digest = (text = ""): Buffer => createHash("sha256").update(text).digest();

/** A service that traces its calls, and takes them only from holders of the token. */
export function createService(token: string): RpcService {
  return new RpcService({
    authenticate: ({ credentials }) =>
      timingSafeEqual(digest(credentials.token), digest(token)) && "shop",
    interceptors: [openTelemetry()],
  });
}

export function serveOrders(service: RpcService, orders: Database): RpcGateway {
  const handlers: OrdersHandlers = {
    place(request) {
      const order = { ...request, id: String(orders.size + 1), placedAt: new Date() };
      orders.set(order.id, order);
      return order;
    },

    async *track(id, { signal }) {
      const order = orders.get(id);
      if (!order) throw new NoSuchOrder(`there is no order ${id}`);
      for (const step of ["packed", order.urgent ? "flown" : "driven", "delivered"]) {
        yield await sleep(20, step, { signal });
      }
    },
  };
  return service.serve(OrdersProtocol, handlers, { validate: { place: [NewOrder] } });
}
