/** JSON over `node:http`, written by hand: no routing, no checks and no limits. */
import { createServer } from "node:http";
import { jsonCaller, readJson } from "../lib/http.js";
import { listen } from "../lib/net.js";

function echo(request, response) {
  readJson(request, (value) => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(value));
  });
}

export const serve = () => listen(createServer(echo));

export const connect = (_workload, { port }) => ({ call: jsonCaller(port, "/") });
