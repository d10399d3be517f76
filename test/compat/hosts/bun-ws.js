import { createServer } from "node:http";
import { WebSocketServer } from "ws";
import { server } from "./service.js";

const http = createServer(server.httpHandler);
new WebSocketServer({ server: http }).on("connection", (socket, request) => {
  server.accept(socket, { request });
});
http.listen(0, "127.0.0.1", () => console.log(`${http.address().port}`));
