import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcService, type RpcError } from "rpcgen";
import { openTelemetry } from "rpcgen/otel";
import { OrdersProtocol as OrdersV1 } from "../../generated/orders/v1/orders.js";
import { OrdersProtocol as OrdersV2 } from "../../generated/orders/v2/orders.js";
import { createGateway } from "./gateway.js";
import { createService, serveOrders, type Database } from "./service.js";
import { finishedSpans } from "./tracing.js";
import { oldHandlers } from "./version-1.js";

const token = randomUUID();
const database: Database = new Map();

const oldService = createService(token);
oldService.serve(OrdersV1, oldHandlers(database));
const { address, port } = await oldService.listen();

const rpc = new RpcService({ interceptors: [openTelemetry()] });
const orders = rpc.connect(OrdersV2, address, { credentials: { token } });
const gateway = createGateway(orders).listen(0, "127.0.0.1");
await once(gateway, "listening");
const origin = `http://127.0.0.1:${(gateway.address() as AddressInfo).port}`;

console.log("# Gateway 2 calls service 1");
await request("/orders", { sku: "tea", quantity: 2, urgent: true });
await request("/orders/1/steps");

console.log("\n# Service 2 takes over while a request waits");
await oldService.close();
const waiting = request("/orders", { sku: "jam", quantity: 1, urgent: true });
await sleep(200); // Nobody listens, so the stub keeps dialling.
const newService = createService(token);
serveOrders(newService, database);
await newService.listen({ port });
await waiting;
await request("/orders/2/steps");

console.log("\n# Client 1 calls service 2");
const oldClient = rpc.connect(OrdersV1, address, { credentials: { token } });
console.log(JSON.stringify(await oldClient.place({ sku: "oats", quantity: 3 })));

console.log("\n# Refusals");
await request("/orders", { sku: "tea", quantity: 0 });
await request("/orders/9/steps");
const stranger = rpc.connect(OrdersV2, address, { credentials: { token: "a guess" } });
await stranger
  .place({ sku: "tea", quantity: 1, urgent: false })
  .catch((error: RpcError) => console.log(`with a wrong token: ${error.code}`));

gateway.close();
await rpc.close();
await newService.close();

console.log("\n# Spans");
console.log(finishedSpans().join("\n"));

/** Sends the gateway a GET, or a POST of `body`, and prints its answer. */
async function request(path: string, body?: object): Promise<void> {
  const method = body ? "POST" : "GET";
  const response = await fetch(origin + path, {
    method,
    headers: { "content-type": "application/json" },
    body: body ? JSON.stringify(body) : null,
  });
  const text = (await response.text()).trim().replaceAll("\n", ", ");
  console.log(`${method} ${path}: ${response.status} ${text}`);
}
