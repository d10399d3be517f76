import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { RpcService } from "rpcgen";
import { OrdersProtocol } from "../../generated/orders/v2/orders.js";
import { NoSuchOrder, type Orders } from "../../idl/orders/v2/orders.js";
import { serveOrders } from "./service.js";

/** A stub that reaches fresh handlers through the real codecs, with no port. */
function localOrders(t: TestContext): Orders {
  const rpc = new RpcService();
  t.after(() => rpc.close());
  return rpc.connect(OrdersProtocol, serveOrders(rpc, new Map()).getAddress());
}

test("an urgent order is flown", async (t) => {
  const orders = localOrders(t);
  const { id } = await orders.place({ sku: "tea", quantity: 1, urgent: true });
  const steps: string[] = [];
  for await (const step of orders.track(id)) steps.push(step);
  assert.deepEqual(steps, ["packed", "flown", "delivered"]);
});

test("an order of nothing is refused", async (t) => {
  await assert.rejects(localOrders(t).place({ sku: "tea", quantity: 0, urgent: false }), {
    code: "INVALID_ARGUMENT",
    message: /quantity/,
  });
});

test("an unknown order cannot be tracked", async (t) => {
  const steps = localOrders(t).track("9")[Symbol.asyncIterator]();
  await assert.rejects(steps.next(), NoSuchOrder);
});
