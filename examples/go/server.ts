import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { RpcService } from "rpcgen";
import { BankProtocol } from "../../generated/bank.js";
import { bankHandlers } from "../bank/handlers.js";

const server = new RpcService({ json: true });
server.serve(BankProtocol, bankHandlers([{ id: "a", cents: 100n, note: "opened" }]));
const http = createServer(server.httpHandler).listen(Number(process.argv[2] ?? 8080), "127.0.0.1");
await once(http, "listening");
console.log(`server: listening on http://127.0.0.1:${(http.address() as AddressInfo).port}`);
