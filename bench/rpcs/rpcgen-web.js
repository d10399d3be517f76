/** rpcgen on a server of `node:http`. The job's `scheme` is "http", "ws" or "json". */
import { createServer } from "node:http";
import { RpcService } from "rpcgen";
import { generatedFor } from "../lib/generated.js";
import { jsonCaller } from "../lib/http.js";
import { HOST, listen } from "../lib/net.js";
import { listenWebSocket } from "../lib/websocket.js";

export async function serve(workload, job) {
  const { protocol, method } = await generatedFor(workload);
  const server = new RpcService({ json: job.scheme === "json" });
  server.serve(protocol, { [method]: async (value) => value });
  if (job.scheme !== "ws") return listen(createServer(server.httpHandler));
  return listenWebSocket(job, (sockets) =>
    sockets.on("connection", (socket, request) => server.accept(socket, { request })),
  );
}

export async function connect(workload, { scheme, port }) {
  const { protocol, method } = await generatedFor(workload);
  if (scheme === "json") {
    const post = jsonCaller(port, `/Echo/${method}`);
    return { call: (value) => post({ value }) };
  }
  const stub = new RpcService().connect(protocol, `${scheme}://${HOST}:${port}`);
  return { call: (value) => stub[method](value) };
}
