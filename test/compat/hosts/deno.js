/* global Deno */
import { server } from "./service.js";

const onListen = ({ port }) => console.log(`${port}`);

Deno.serve({ hostname: "127.0.0.1", port: 0, onListen }, (request) => {
  if (request.headers.get("upgrade") !== "websocket") return server.fetchHandler(request);
  // Deno hides a request's headers once it is upgraded.
  const copy = new Request(request.url, { headers: request.headers });
  const { socket, response } = Deno.upgradeWebSocket(request);
  server.accept(socket, { request: copy });
  return response;
});
