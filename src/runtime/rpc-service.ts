import type { Protocol } from "../codec/protocol.js";
import type { RpcGateway } from "../codec/stub.js";
import { parseAddress } from "./address.js";
import type { Servers } from "./balancer/target.js";
import { createChannel, stubChannelOf } from "./client/channel.js";
import { PING_METHOD } from "./client/ping.js";
import { Dialer, type ConnectOptions } from "./dialer.js";
import { Deployment, type Blueprint } from "./endpoint/deployment.js";
import { internalsOf, RpcEndpoint } from "./endpoint/rpc-endpoint.js";
import { checkAmount, checkNames, type Optional } from "./options.js";
import { nextTurn, performance } from "./platform.js";
import { report } from "./report.js";
import { defaultId } from "./server/binding.js";
import { httpHandlerOf, type HttpHandler } from "./server/http-handler.js";
import { Listener, type Listening, type ListenOptions } from "./server/listener.js";
import { Server } from "./server/server.js";
import { serviceSettings, type Settings } from "./server/settings.js";
import type { Stats } from "./server/stats.js";
import { Timers, type ScheduledTask } from "./timers.js";
import { sendStatus } from "./transport/exchange-transport.js";
import { waitUntil } from "./waiting.js";

export type RpcServiceOptions = Optional<Settings>;

export interface CloseOptions {
  /** How long calls have to finish before they are aborted. */
  readonly graceMs?: number | undefined;
}

export const DEFAULT_GRACE_MS = 5000;

/** For modules that plug in, such as threads. */
export let serverOf: (service: RpcService) => Server;

/** Serves endpoints, and makes stubs for those of other services. */
export class RpcService {
  /** A `(request, response)` function for `node:http` and Express. */
  readonly httpHandler: HttpHandler;
  readonly #server: Server;
  readonly #listener: Listener;
  readonly #dialer: Dialer;
  readonly #timers = new Timers();
  /** By what `stop` takes, in the order of their start. */
  readonly #deployments = new Map<object, Deployment>();
  #closing: Promise<void> | undefined = undefined;

  static {
    serverOf = (service) => service.#server;
  }

  constructor(options: RpcServiceOptions = {}) {
    this.#server = new Server(serviceSettings(options));
    this.#listener = new Listener(this.#server);
    this.#dialer = new Dialer(this.#server);
    this.httpHandler = httpHandlerOf(this.#server);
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
    const own = internalsOf(endpoint);
    if (own.deployment !== undefined && own.deployment.binding.state !== "stopped") {
      throw new Error(`the endpoint "${own.blueprint.id}" has been started already`);
    }
    own.deployment = this.#deploy(endpoint, own.blueprint);
    try {
      await own.deployment.start(() => endpoint.onStart());
    } catch (error) {
      this.#deployments.delete(endpoint);
      throw error;
    }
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
    const listening = await this.#listener.listen(options);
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
    return protocol.createStub(createChannel(this.#dialer.linkTo(protocol, servers, options)));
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
        report(this.#server.settings, error, {}),
      );
    };
    return this.#timers.schedule(run, delayMs);
  }

  stats(): Stats {
    return this.#server.stats(this.#listener.sockets.size);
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

  #deploy(endpoint: object, blueprint: Blueprint): Deployment {
    this.#checkOpen();
    const deployment = new Deployment(this.#server, this.#dialer, blueprint);
    this.#deployments.set(endpoint, deployment);
    return deployment;
  }

  async #close(end: number): Promise<void> {
    this.#timers.stop();
    this.#listener.stopAccepting();
    this.#server.beginDrain();
    const errors = this.#deployments.size > 0 ? await this.#stopAll(end) : [];
    const { remote, local } = this.#dialer;
    await Promise.all([remote.close(end), local.close(end), this.#server.disconnect(end)]);
    this.#listener.destroySockets();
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
