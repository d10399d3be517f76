import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { server } from "./service.js";

const app = new Hono();
app.all("/rpc/*", (c) => server.fetchHandler(c.req.raw));

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => console.log(`${port}`));
