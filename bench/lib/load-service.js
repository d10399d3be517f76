/** Both ends of idl/load.ts. */
import { RpcService } from "rpcgen";
import { loadWorkload } from "../workloads.js";
import { importGenerated } from "./generated.js";
import { HOST } from "./net.js";

const { LoadProtocol } = await importGenerated("load");
const { values } = loadWorkload("small");

const handlers = {
  echo: async (value) => value,
  work(ms) {
    for (const end = performance.now() + ms; performance.now() < end;);
  },
  async *heartbeats() {
    for (let i = 0; ; i++) yield values[i % values.length];
  },
  async *chunks(count, size) {
    for (let i = 0; i < count; i++) yield Buffer.alloc(size, i);
  },
};

/** Gives the port. */
export async function serveLoad(options) {
  const server = new RpcService(options);
  server.serve(LoadProtocol, handlers);
  return (await server.listen()).port;
}

/** Each stub is a caller of its own, with its own connection. */
export const dialLoad = (port, rpc = new RpcService(), options = {}) =>
  rpc.connect(LoadProtocol, `avro://${HOST}:${port}`, options);
