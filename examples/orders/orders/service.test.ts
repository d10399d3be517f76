import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { NoSuchOrder, OrdersProtocol } from "@shop/contracts";
import { RpcService, withOptions } from "rpcgen";
import { ordersHandlers } from "./service.js";
import { openStore } from "./store.js";

/** Gives each customer a stub that reaches fresh handlers through the real codecs, with no port. */
async function start(t: TestContext) {
  const folder = await mkdtemp(join(tmpdir(), "orders-"));
  const rpc = new RpcService();
  t.after(() => rpc.close().then(() => rm(folder, { recursive: true })));
  const endpoint = rpc.serve(OrdersProtocol, ordersHandlers(await openStore(folder), 0));
  const orders = rpc.connect(OrdersProtocol, endpoint.getAddress());
  return (customer: string) => withOptions(orders, { metadata: { customer } });
}

test("an order is delivered", async (t) => {
  const ann = (await start(t))("ann");
  const { id } = await ann.place({ item: "tea", quantity: 1 });
  const steps = [];
  for await (const step of ann.track(id)) steps.push(step);
  assert.deepEqual(steps, ["placed", "packed", "shipped", "delivered"]);
});

test("nobody sees another's orders", async (t) => {
  const as = await start(t);
  const { id } = await as("ann").place({ item: "tea", quantity: 1 });
  assert.deepEqual(await as("bob").list(), []);
  await assert.rejects(as("bob").track(id)[Symbol.asyncIterator]().next(), NoSuchOrder);
});
