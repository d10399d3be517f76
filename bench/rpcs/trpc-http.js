/** tRPC's standalone server, and its client without batches, as every other contestant is. */
import { createTRPCUntypedClient, httpLink } from "@trpc/client";
import { initTRPC } from "@trpc/server";
import { createHTTPServer } from "@trpc/server/adapters/standalone";
import { HOST, listen } from "../lib/net.js";

export function serve() {
  const { router, procedure } = initTRPC.create();
  const echo = procedure.input((value) => value).mutation(async ({ input }) => input);
  return listen(createHTTPServer({ router: router({ echo }) }));
}

export function connect(_workload, { port }) {
  const client = createTRPCUntypedClient({ links: [httpLink({ url: `http://${HOST}:${port}` })] });
  return { call: (value) => client.mutation("echo", value) };
}
