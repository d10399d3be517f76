import cluster from "node:cluster";
import type { CloseOptions } from "../../service/close-options.js";
import { checkNames } from "../../service/options.js";
import type { RpcService } from "../../service/rpc-service.js";
import type { Listening, ListenOptions } from "../../transports/tcp/ports.js";
import { PORT_VARIABLE, type Message, type Port } from "./messages.js";

/**
 * Takes the place of `service.listen()` in the module that `forkReaders` runs. When the readers
 * are closed, or on SIGINT or SIGTERM, it closes the service and ends the process.
 */
export async function listenAsReader(
  service: RpcService,
  { advertise, tls, ...rest }: Omit<ListenOptions, "host" | "port" | "path"> = {},
): Promise<Listening> {
  checkNames(rest, [], "listenAsReader");
  const port = process.env[PORT_VARIABLE];
  if (!cluster.isWorker || port === undefined) {
    throw new Error("listenAsReader is for the module that forkReaders runs, and for one call");
  }
  delete process.env[PORT_VARIABLE];

  const leave = (options: CloseOptions): void => {
    const fail = (error: unknown): void => {
      console.error("rpcgen: a reader failed to close:", error);
      process.exit(1);
    };
    service.close(options).then(() => process.exit(0), fail);
  };
  process.on("message", (message: Message | null) => {
    if (message?.rpcgen === "close") leave({ graceMs: message.graceMs });
  });
  // Ctrl-C and service managers signal every process of the group, not only the primary.
  process.on("SIGINT", () => leave({})).on("SIGTERM", () => leave({}));

  const listening = await service.listen({ ...(JSON.parse(port) as Port), advertise, tls });
  process.send!({ rpcgen: "listening", listening } satisfies Message);
  return listening;
}
