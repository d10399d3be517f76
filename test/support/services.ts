/** Services on real sockets, which are closed when the test ends. */
import { RpcService } from "rpcgen";
import { onTestFinished } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";

/** `errors` collects what reaches `onError`. */
export function service(options = {}) {
  const errors: Error[] = [];
  const rpc = new RpcService({ onError: (error) => errors.push(error), ...options });
  onTestFinished(() => rpc.close({ graceMs: 0 }));
  return Object.assign(rpc, { errors });
}

/** A server with these handlers, and a stub for it from another service. */
export async function lab(handlers, options: { server?: object; client?: object } = {}) {
  const server = service(options.server);
  server.serve(LabProtocol, handlers);
  const { address, port } = await server.listen();
  const client = service(options.client);
  return { server, client, address, port, stub: client.connect(LabProtocol, address) };
}

/** A promise that the test settles, to hold a handler or to hear from one. */
export function gate<T = void>() {
  let open!: (value: T) => void;
  const opened = new Promise<T>((resolve) => (open = resolve));
  return { open, opened };
}
