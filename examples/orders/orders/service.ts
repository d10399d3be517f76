import { setTimeout as sleep } from "node:timers/promises";
import { NoSuchOrder, type Order, type OrdersHandlers, type Step } from "@shop/contracts";
import type { CallContext } from "rpcgen";
import type { Store } from "./store.js";

const STEPS: Step[] = ["placed", "packed", "shipped", "delivered"];

/** The gateway says in each call's metadata whose call it is. */
export function ordersHandlers(store: Store, stepMs = 1000): OrdersHandlers {
  async function find(id: string, { metadata }: CallContext): Promise<Order> {
    const order = (await store.ordersOf(metadata.customer)).find((one) => one.id === id);
    if (!order) throw new NoSuchOrder(`there is no order ${id}`);
    return order;
  }

  return {
    async place(request, { metadata: { customer } }) {
      const order = { ...request, id: crypto.randomUUID(), customer, placedAt: new Date() };
      await store.save(order);
      return order;
    },

    list: ({ metadata }) => store.ordersOf(metadata.customer),

    async *track(id, context) {
      const { placedAt } = await find(id, context);
      for (const [index, step] of STEPS.entries()) {
        const waitMs = Math.max(placedAt.getTime() + index * stepMs - Date.now(), 0);
        yield await sleep(waitMs, step, { signal: context.signal });
      }
    },

    attach: async (id, file, context) => store.saveFile(await find(id, context), file),
  };
}
