/** HTTP servers on loopback, which are closed when the test ends. */
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { getRequestListener } from "@hono/node-server";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { LabProtocol } from "../../generated/testing/lab.js";
import { service } from "./services.js";

/** `sockets` has every connection that the server has taken. */
export async function listenHttp(listener, { tls = undefined, port = 0 } = {}) {
  const http = tls ? createSecureServer(tls, listener) : createServer(listener);
  // Only the code under test may end a request, however long a poll waits.
  http.requestTimeout = http.headersTimeout = 0;
  const sockets = [];
  http.on("connection", (socket) => sockets.push(socket));
  onTestFinished(() => http.close().closeAllConnections());
  await once(http.listen(port, "127.0.0.1"), "listening");
  return { http, sockets, url: `${tls ? "https" : "http"}://127.0.0.1:${http.address().port}` };
}

/** Like `lab`, over HTTP. */
export async function httpLab(handlers, options: { server?: object; client?: object } = {}) {
  const server = service(options.server);
  server.serve(LabProtocol, handlers);
  const listening = await listenHttp(server.httpHandler);
  const client = service(options.client);
  return { ...listening, server, client, stub: client.connect(LabProtocol, listening.url) };
}

export function acceptWebSockets(http, onSocket) {
  const sockets = new WebSocketServer({ server: http, maxPayload: 256 * 1024 });
  sockets.on("connection", onSocket);
  onTestFinished(() => sockets.clients.forEach((socket) => socket.terminate()));
}

/** Serves WebSockets as the manual does. `onSocket` takes the place of `accept`. */
export async function listenWebSocket(server, { tls = undefined, onSocket = undefined } = {}) {
  const { http, url } = await listenHttp(server.httpHandler, { tls });
  acceptWebSockets(http, onSocket ?? ((socket, request) => server.accept(socket, { request })));
  return { url: url.replace("http", "ws"), port: http.address().port };
}

/** Serves a `(Request) => Response` function with Hono's server for Node, and gives its port. */
export async function listenFetch(handler) {
  const listener = getRequestListener(handler, { overrideGlobalObjects: false });
  return (await listenHttp(listener)).http.address().port;
}
