import type { Protocol } from "../codec/protocol.js";
import type { RpcGateway } from "../codec/stub.js";
import type { Servers } from "../features/balancer/destination.js";
import { nextTurn, performance } from "../runtime/base/platform.js";
import { waitUntil } from "../runtime/base/waiting.js";
import { PING_METHOD } from "../runtime/wire/envelope.js";
import { parseAddress } from "../transports/address.js";
import { sendStatus } from "../transports/http/exchange-pipe.js";
import { httpHandlerOf, type HttpHandler } from "../transports/http/handler.js";
import { Ports, type Listening, type ListenOptions } from "../transports/tcp/ports.js";
import { ADD_ON_HOST } from "./add-ons.js";
import type { AddOnHost, EndpointExtension, RunningEndpoint } from "./add-ons.js";
import { stubChannelOf } from "./call-options.js";
import type { ConnectOptions } from "./connect-options.js";
import { Dialer } from "./dialer.js";
import { defaultId, type EndpointConfig } from "./endpoints/config.js";
import { Deployment } from "./endpoints/deployment.js";
import { DEPLOY, RpcEndpoint } from "./endpoints/rpc-endpoint.js";
import { interceptedChannel } from "./interceptors/client.js";
import { checkAmount, checkNames, type Optional } from "./options.js";
import { ServiceServer } from "./server.js";
import { serviceSettings, type ServiceSettings, type Settings } from "./settings.js";
import type { Stats } from "./stats.js";
import { Timers, type ScheduledTask } from "./timers.js";

export type RpcServiceOptions = Optional<Settings>;

export interface CloseOptions {
  /** How long calls have to finish before they are aborted. */
  readonly graceMs?: number | undefined;
}

export const DEFAULT_GRACE_MS = 5000;

/** Serves endpoints, and makes stubs for those of other services. */
export class RpcService {
  /** A `(request, response)` function for `node:http` and Express. */
  readonly httpHandler: HttpHandler;
  /** @internal */
  readonly [ADD_ON_HOST]: AddOnHost;
  readonly #settings: ServiceSettings;
  readonly #server: ServiceServer;
  readonly #ports: Ports;
  readonly #dialer: Dialer;
  readonly #timers = new Timers();
  /** By what `stop` takes, in the order of their start. */
  readonly #deployments = new Map<object, Deployment>();
  #closing: Promise<void> | undefined = undefined;

  constructor(options: RpcServiceOptions = {}) {
    const settings = (this.#settings = serviceSettings(options));
    const server = (this.#server = new ServiceServer(settings));
    const { counters, accept, core } = server;
    this.#ports = new Ports({ ...settings, counters, accept });
    this.#dialer = new Dialer(settings, accept);
    this.httpHandler = httpHandlerOf({
      limits: settings,
      allowedOrigins: settings.allowedOrigins,
      traffic: counters,
      hasEndpoint: (id) => server.registry.has(id),
      accept,
    });
    this[ADD_ON_HOST] = {
      settings,
      isClosing: () => server.isDraining,
      createScheduler: () => server.createScheduler(),
      startNext: core.queue.startNext,
      start: (endpoint, extension) => this.#start(endpoint, extension),
    };
  }

  /** Answers any request with 200, or with 503 once the service has begun to close. */
  readonly healthHandler: HttpHandler = (_request, response) => {
    if (this.#server.isDraining) sendStatus(response, 503, "closing");
    else sendStatus(response, 200, "ok");
  };

  /** Serves at once. The result has the endpoint's address, and `stop` takes it. */
  serve<Handlers>(
    protocol: Protocol<unknown, Handlers>,
    handlers: NoInfer<Handlers>,
    options: { readonly id?: string | undefined } = {},
  ): RpcGateway {
    checkNames(options, ["id"], "serve");
    // It would be served without its hooks, its mailbox and its fencing.
    if (handlers instanceof RpcEndpoint)
      throw new TypeError("an RpcEndpoint needs start(), not serve()");
    const { id = defaultId(protocol) } = options;
    const endpoint: RpcGateway = {
      getAddress: () => deployment.getAddress(),
      getHostname: () => deployment.getHostname(),
    };
    const deployment = this.#deploy(endpoint, { protocol, handlers: handlers as object, id });
    return endpoint;
  }

  /** Resolves once `onStart` has run and calls are served. */
  async start<Handlers>(
    endpoint: RpcEndpoint<Protocol<unknown, Handlers>> & NoInfer<Handlers>,
  ): Promise<void> {
    if (!(endpoint instanceof RpcEndpoint))
      throw new TypeError("expected an instance of RpcEndpoint");
    await this.#start(endpoint, {}).started;
  }

  /** Drains the endpoint's calls, aborts the rest, and runs `onStop`. It may be called again. */
  async stop(endpoint: RpcGateway, options: CloseOptions = {}): Promise<void> {
    const deployment = this.#deployments.get(endpoint);
    const end = endOfGrace(options);
    try {
      await deployment?.stop(end);
    } finally {
      if (this.#deployments.get(endpoint) === deployment) this.#deployments.delete(endpoint);
    }
  }

  /** It may be called for several ports. Endpoints give the first as their address. */
  async listen(options: ListenOptions = {}): Promise<Listening> {
    this.#checkOpen();
    checkNames(options, ["host", "port", "advertise", "tls"], "listen");
    const listening = await this.#ports.listen(options);
    this.#dialer.ownAddresses.push(parseAddress(listening.address));
    return listening;
  }

  /** A stub, which dials on first use, and again whenever it must. Several servers take turns. */
  connect<Client>(
    protocol: Protocol<Client>,
    servers: Servers,
    options: ConnectOptions = {},
  ): Client {
    defaultId(protocol);
    const link = this.#dialer.linkTo(protocol, servers, options);
    return protocol.createStub(interceptedChannel(link, this.#settings.interceptors));
  }

  /** Resolves once all of the stub's calls have been sent, so that a tell has room. */
  flush(stub: RpcGateway): Promise<void> {
    return stubChannelOf(stub).link.flush();
  }

  /** Resolves if the stub's server answers and takes calls. No handler runs. */
  async ping(stub: RpcGateway): Promise<void> {
    await stubChannelOf(stub).ask(PING_METHOD, []);
  }

  /** Runs a task in a later turn of the event loop, outside any mailbox. */
  async execute<T>(task: () => T): Promise<Awaited<T>> {
    this.#checkOpen();
    await new Promise<void>(nextTurn);
    return await task();
  }

  /** Runs a task after a delay, unless the service is closed first. What it throws goes to `onError`. */
  scheduleRunnable(task: () => unknown, delayMs: number): ScheduledTask {
    const run = (): void => {
      new Promise((resolve) => resolve(task())).catch((error: unknown) =>
        this.#settings.report(error, {}),
      );
    };
    return this.#timers.schedule(run, delayMs);
  }

  stats(): Stats {
    return this.#server.stats(this.#ports.sockets.size);
  }

  /** Drains, then aborts: first the calls that it serves, then those that it made. */
  async close(options: CloseOptions = {}): Promise<void> {
    return (this.#closing ??= this.#close(endOfGrace(options)));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #checkOpen(): void {
    if (this.#server.isDraining) throw new Error("the service is closed");
  }

  #deploy(endpoint: object, config: EndpointConfig, extension: EndpointExtension = {}): Deployment {
    this.#checkOpen();
    const host = { server: this.#server, dialer: this.#dialer, settings: this.#settings };
    const deployment = new Deployment(host, config, extension);
    this.#deployments.set(endpoint, deployment);
    return deployment;
  }

  #start(endpoint: RpcEndpoint<Protocol>, extension: EndpointExtension): RunningEndpoint {
    const deployment = endpoint[DEPLOY]((config) => this.#deploy(endpoint, config, extension));
    const started = deployment
      .start(() => endpoint.onStart())
      .catch((error: unknown) => {
        this.#deployments.delete(endpoint);
        throw error;
      });
    const { binding } = deployment;
    return {
      started,
      isStopping: () => binding.state === "stopping",
      abortCalls: () => this.#server.core.queue.abortCalls(binding),
    };
  }

  async #close(end: number): Promise<void> {
    this.#timers.stop();
    this.#ports.stopAccepting();
    this.#server.beginDrain();
    const errors = this.#deployments.size > 0 ? await this.#stopAll(end) : [];
    const { remote, local } = this.#dialer;
    await Promise.all([
      remote.close(end),
      local.close(end),
      this.#server.core.listener.disconnect(end),
    ]);
    this.#ports.destroySockets();
    if (errors.length > 0) throw errors.length === 1 ? errors[0] : new AggregateError(errors);
  }

  /** All drain before any stops, as they may call each other. The last to start stops first. */
  async #stopAll(end: number): Promise<unknown[]> {
    const deployments = [...this.#deployments.values()].reverse();
    const errors: unknown[] = [];
    for (const { timers } of deployments) timers.stop();
    await waitUntil(end, this.#dialer.deliverLocal());
    await waitUntil(end, Promise.all(deployments.map(({ binding }) => binding.whenIdle())));
    for (const deployment of deployments)
      await deployment.stop(end).catch((error) => errors.push(error));
    this.#deployments.clear();
    return errors;
  }
}

function endOfGrace(options: CloseOptions): number {
  checkNames(options, ["graceMs"], "closing");
  const { graceMs = DEFAULT_GRACE_MS } = options;
  checkAmount(graceMs, "graceMs");
  return performance.now() + graceMs;
}
