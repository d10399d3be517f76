import cluster from "node:cluster";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { availableParallelism } from "node:os";
import { clientDefaults, withHooks } from "../../service/client-settings.js";
import { DEFAULT_GRACE_MS, type CloseOptions } from "../../service/close-options.js";
import { checkAmount, checkNames, settingsFrom } from "../../service/options.js";
import type { Listening, ListenOptions } from "../../transports/tcp/ports.js";
import { checkCount, DEFAULT_START_TIMEOUT_MS, pathOf } from "../supervision/options.js";
import { Supervisor } from "../supervision/supervisor.js";
import type { Port } from "./messages.js";
import { ReaderProcess } from "./reader-process.js";

export interface ReadersOptions extends Pick<ListenOptions, "host" | "port"> {
  /** By default one for each core. */
  readonly processes?: number | undefined;
  /** How long a reader has to get to `listenAsReader`. */
  readonly startTimeoutMs?: number | undefined;
  /** Hears of each reader that ends unasked, and of each replacement that fails to start. */
  readonly onError?: ((error: Error) => void) | undefined;
}

export interface Readers extends Listening, AsyncDisposable {
  /** Closes each reader's service, and resolves once every process has ended. */
  close(options?: CloseOptions): Promise<void>;
}

/**
 * Runs a module that calls `listenAsReader` in several processes, deals out the port's connections
 * to them in turn, and replaces those that end. Resolves once all of them listen.
 */
export async function forkReaders(
  module: URL | string,
  {
    host = "127.0.0.1",
    port = 0,
    processes = availableParallelism(),
    startTimeoutMs = DEFAULT_START_TIMEOUT_MS,
    onError,
    ...rest
  }: ReadersOptions = {},
): Promise<Readers> {
  checkNames(rest, [], "forkReaders");
  checkCount(processes, "processes");
  checkAmount(startTimeoutMs, "startTimeoutMs");
  if (!cluster.isPrimary) throw new Error("a reader cannot fork readers: give it its own module");
  const { report } = withHooks(settingsFrom(clientDefaults, { onError }));
  const path = pathOf(module);
  const shared = await findFree({ host, port });
  const supervisor = new Supervisor({
    label: `a reader of ${path}`,
    entry: "listenAsReader",
    startTimeoutMs,
    create: () => new ReaderProcess(path, shared),
    onError: (error) => report(error, {}),
  });
  const { listening } = await supervisor.start(processes);

  let closing: Promise<void> | undefined;
  const close = async ({ graceMs = DEFAULT_GRACE_MS }: CloseOptions = {}): Promise<void> => {
    checkAmount(graceMs, "graceMs");
    return (closing ??= supervisor.stop((reader) => reader.close(graceMs)));
  };
  return { ...listening!, close, [Symbol.asyncDispose]: () => close() };
}

/**
 * Left to node:cluster, port 0 would change whenever all readers had died, and a port that other
 * readers of this process have would be shared with them.
 */
async function findFree({ host, port }: Port): Promise<Port> {
  const probe = createServer((socket) => socket.destroy()).listen({ host, port });
  await once(probe, "listening");
  const bound = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return { host, port: bound.port };
}
