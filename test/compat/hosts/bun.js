/* global Bun */
import { server } from "./service.js";

const { port } = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  idleTimeout: 0,
  fetch: server.fetchHandler,
});
console.log(`${port}`);
