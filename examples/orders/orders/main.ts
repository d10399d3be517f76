import { OrdersProtocol } from "@shop/contracts";
import { RpcService } from "rpcgen";
import { ordersHandlers } from "./service.js";
import { openStore } from "./store.js";

const server = new RpcService();
server.serve(OrdersProtocol, ordersHandlers(await openStore("data")));
const { address } = await server.listen({ port: Number(process.argv[2]) });
console.log(`orders: ${address}`);

process.once("SIGTERM", () => server.close());
