import type { RpcGateway } from "rpcgen";
import type { NewOrder, Order } from "./schemas.js";

export type Step = "placed" | "packed" | "shipped" | "delivered";

export class NoSuchOrder extends Error {}

export interface Orders extends RpcGateway {
  /** @atMostOnce */
  place(order: NewOrder): Promise<Order>;
  /** @idempotent */
  list(): Promise<Order[]>;
  /** @throws {NoSuchOrder} */
  track(id: string): AsyncIterable<Step>;
  /**
   * Keeps a file with the order, and gives its size.
   * @throws {NoSuchOrder}
   */
  attach(id: string, file: AsyncIterable<Uint8Array>): Promise<number>;
}
