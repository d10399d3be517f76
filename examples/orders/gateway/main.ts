import { createServer } from "node:http";
import { OrdersProtocol } from "@shop/contracts";
import { RpcService } from "rpcgen";
import { WebSocketServer } from "ws";
import { createGateway } from "./service.js";

const [port, ...replicas] = process.argv.slice(2);

const server = createGateway(new RpcService().connect(OrdersProtocol, replicas));
const http = createServer(server.httpHandler);
const sockets = new WebSocketServer({ server: http, maxPayload: 256 * 1024 });
sockets.on("connection", (socket, request) => server.accept(socket, { request }));
http.listen(Number(port), "127.0.0.1", () => console.log(`gateway: http://127.0.0.1:${port}`));
