import { availableParallelism } from "node:os";
import type { Protocol } from "../../codec/protocol.js";
import type { RpcGateway } from "../../codec/stub.js";
import { ADD_ON_HOST } from "../../service/add-ons.js";
import { DEFAULT_GRACE_MS } from "../../service/close-options.js";
import type { ServeOptions } from "../../service/endpoints/hooks.js";
import { RpcEndpoint, type EndpointOptions } from "../../service/endpoints/rpc-endpoint.js";
import { checkAmount, checkNames } from "../../service/options.js";
import type { RpcService } from "../../service/rpc-service.js";
import { checkCount, DEFAULT_START_TIMEOUT_MS, pathOf } from "../supervision/options.js";
import { setup } from "./inside.js";
import { Pool } from "./pool.js";
import { relay } from "./relay.js";

/** `validate` and `interceptors` run in the service's thread. */
export interface ThreadsOptions<Handlers = unknown> extends ServeOptions<Handlers> {
  /** By default one for each core. */
  readonly threads?: number | undefined;
  /** How many calls a thread has at once. Raise it for handlers that also wait. */
  readonly callsPerThread?: number | undefined;
  /** How long a handler may go on after its call is aborted, before its thread is replaced. */
  readonly graceMs?: number | undefined;
  /** How long a thread has to get to `handleOnThread`. */
  readonly startTimeoutMs?: number | undefined;
}

/**
 * Like `service.serve`, with the handlers that a module gives to `handleOnThread` in each of several
 * threads. Resolves once all are ready. They end when the endpoint is stopped or the service closed.
 */
export async function serveOnThreads<Handlers>(
  service: RpcService,
  protocol: Protocol<unknown, Handlers>,
  module: URL | string,
  {
    id,
    validate,
    interceptors,
    threads = availableParallelism(),
    callsPerThread = 1,
    graceMs = DEFAULT_GRACE_MS,
    startTimeoutMs = DEFAULT_START_TIMEOUT_MS,
    ...rest
  }: ThreadsOptions<NoInfer<Handlers>> = {},
): Promise<RpcGateway> {
  checkNames(rest, [], "serveOnThreads");
  checkCount(threads, "threads");
  checkCount(callsPerThread, "callsPerThread");
  checkAmount(graceMs, "graceMs");
  checkAmount(startTimeoutMs, "startTimeoutMs");
  if (setup) throw new Error("a handler thread cannot start threads: give it its own module");
  const endpoint = new RpcEndpoint<Protocol>(protocol, {
    id,
    validate,
    interceptors,
  } as EndpointOptions<never>);
  const host = service[ADD_ON_HOST];
  const path = pathOf(module);
  const pool = new Pool(host, { path, protocol, callsPerThread, graceMs, startTimeoutMs });
  const { keys } = await pool.supervisor.start(threads);
  const isIntercepted = [...host.settings.interceptors, ...(interceptors ?? [])].some(
    ({ server }) => server,
  );
  const showsValues = isIntercepted || validate !== undefined;
  try {
    await host.start(endpoint, {
      ...relay({ protocol, pool, host, keys, showsValues }),
      executor: pool,
      wrap: (next) => pool.count(next),
      onStop: () => pool.supervisor.stop(),
    }).started;
  } catch (error) {
    await pool.supervisor.stop();
    throw error;
  }
  return endpoint;
}
