import type { Duplex } from "node:stream";
import type { Protocol } from "../codec/protocol.js";
import type { RpcGateway } from "../codec/stub.js";
import type { Servers } from "../features/balancer/destination.js";
import { nextTurn } from "../runtime/base/platform.js";
import { PING_METHOD } from "../runtime/wire/envelope.js";
import { parseAddress } from "../transports/address.js";
import { sendStatus } from "../transports/http/exchange-pipe.js";
import { fetchHandlerOf, type FetchHandler } from "../transports/http/fetch-exchange.js";
import { serveExchange } from "../transports/http/handler.js";
import { NodeExchange, type HttpHandler } from "../transports/http/node-exchange.js";
import { isPipeLike, wrapMessagePipe } from "../transports/pipes/open-pipe.js";
import type { OpenPipe, PipeOptions } from "../transports/pipes/types.js";
import { Ports, type Listening, type ListenOptions } from "../transports/tcp/ports.js";
import { wrapDuplex } from "../transports/tcp/socket-pipe.js";
import { ADD_ON_HOST } from "./add-ons.js";
import type { AddOnHost, EndpointExtension, RunningEndpoint } from "./add-ons.js";
import { loadJson } from "./json/load.js";
import { stubChannelOf } from "./call-options.js";
import { endOfGrace, type CloseOptions } from "./close-options.js";
import type { ConnectOptions } from "./connect-options.js";
import { linkTo } from "./dialer.js";
import { checkProtocol } from "./endpoints/config.js";
import type { ServeOptions } from "./endpoints/hooks.js";
import { DEPLOY, RpcEndpoint } from "./endpoints/rpc-endpoint.js";
import { ServiceEngine } from "./engine.js";
import { heapBudget } from "./heap.js";
import { checkNames, type Optional } from "./options.js";
import { serviceSettings, type Settings } from "./settings.js";
import type { Stats } from "./stats.js";
import type { ScheduledTask } from "./timers.js";

export type RpcServiceOptions = Optional<Settings>;

/** Serves endpoints, and makes stubs for those of other services. */
export class RpcService {
  /** A `(request, response)` function for `node:http` and Express. */
  readonly httpHandler: HttpHandler;
  /** A `(Request) => Promise<Response>` function for Next.js, Hono, Bun, Deno and edge hosts. */
  readonly fetchHandler: FetchHandler;
  /** @internal */
  readonly [ADD_ON_HOST]: AddOnHost;
  readonly #engine: ServiceEngine;
  readonly #ports: Ports;
  #closing: Promise<void> | undefined = undefined;

  constructor(options: RpcServiceOptions = {}) {
    const settings = serviceSettings(options, heapBudget());
    const engine = (this.#engine = new ServiceEngine(settings, {
      wrapPipe: (given, traffic) => wrapMessagePipe(given, traffic) ?? wrapDuplex(given, traffic),
      loadJson,
      countSockets: () => this.#ports.sockets.size,
    }));
    const { server, serving } = engine;
    const { counters, accept } = server;
    this.#ports = new Ports({ ...settings, counters, accept, isFull: () => engine.isFull });
    this.httpHandler = (request, response) => {
      if (!response.destroyed) serveExchange(new NodeExchange(request, response), serving);
    };
    this.fetchHandler = fetchHandlerOf(serving);
    this[ADD_ON_HOST] = {
      settings,
      isClosing: () => server.isDraining,
      createScheduler: () => server.createScheduler(),
      startNext: server.core.queue.startNext,
      start: (endpoint, extension) => this.#start(endpoint, extension),
    };
  }

  /** Answers any request with 200, or with 503 once the service has begun to close. */
  readonly healthHandler: HttpHandler = (request, response) => {
    const { isDraining } = this.#engine.server;
    sendStatus(
      new NodeExchange(request, response),
      isDraining ? 503 : 200,
      isDraining ? "closing" : "ok",
    );
  };

  /** Aborted when `close` begins, so that an endless stream can end in time. */
  get closingSignal(): AbortSignal {
    return this.#engine.closingSignal;
  }

  /** Serves at once. The result has the endpoint's address, and `stop` takes it. */
  serve<Handlers>(
    protocol: Protocol<unknown, Handlers>,
    handlers: NoInfer<Handlers>,
    options: ServeOptions<NoInfer<Handlers>> = {},
  ): RpcGateway {
    // It would be served without its hooks, its mailbox and its fencing.
    if (handlers instanceof RpcEndpoint)
      throw new TypeError("an RpcEndpoint needs start(), not serve()");
    return this.#engine.serve(protocol, handlers as object, options as ServeOptions<never>);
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
    await this.#engine.stop(endpoint, options);
  }

  /** It may be called for several ports. Endpoints give the first as their address. */
  async listen(options: ListenOptions = {}): Promise<Listening> {
    this.#engine.checkOpen();
    checkNames(options, ["host", "port", "path", "advertise", "tls"], "listen");
    const listening = await this.#ports.listen(options);
    this.#engine.local.ownAddresses.push(parseAddress(listening.address));
    return listening;
  }

  /** Serves the callers at the other end of a pipe that is already open. */
  accept(pipe: OpenPipe | Duplex, options: PipeOptions = {}): void {
    this.#engine.accept(pipe, options);
  }

  /** A stub over a pipe that is already open. That is one connection, which is not dialled again. */
  connect<Client>(
    protocol: Protocol<Client>,
    pipe: OpenPipe | Duplex,
    options?: PipeOptions & Pick<ConnectOptions, "credentials" | "fencingToken">,
  ): Client;
  /** A stub, which dials on first use, and again whenever it must. Several servers take turns. */
  connect<Client>(protocol: Protocol<Client>, servers: Servers, options?: ConnectOptions): Client;
  connect<Client>(protocol: Protocol<Client>, to: Servers | object, options: object = {}): Client {
    checkProtocol(protocol);
    const link = isPipeLike(to)
      ? this.#engine.connectOver(protocol, to, options)
      : linkTo(this.#engine, protocol, to as Servers, options);
    return this.#engine.stubOf(protocol, link);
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
    this.#engine.checkOpen();
    await new Promise<void>(nextTurn);
    return await task();
  }

  /** Runs a task after a delay, unless the service is closed first. What it throws goes to `onError`. */
  scheduleRunnable(task: () => unknown, delayMs: number): ScheduledTask {
    const run = (): void => {
      new Promise((resolve) => resolve(task())).catch((error: unknown) =>
        this.#engine.settings.report(error, {}),
      );
    };
    return this.#engine.timers.schedule(run, delayMs);
  }

  stats(): Stats {
    return this.#engine.server.stats(this.#engine.connectionCount);
  }

  /** Drains, then aborts: first the calls that it serves, then those that it made. */
  async close(options: CloseOptions = {}): Promise<void> {
    return (this.#closing ??= this.#close(endOfGrace(options)));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #start(endpoint: RpcEndpoint<Protocol>, extension: EndpointExtension): RunningEndpoint {
    const deployment = endpoint[DEPLOY]((config) =>
      this.#engine.deploy(endpoint, config, extension),
    );
    const started = deployment
      .start(() => endpoint.onStart())
      .catch((error: unknown) => {
        this.#engine.forget(endpoint, deployment);
        throw error;
      });
    const { binding } = deployment;
    return {
      started,
      isStopping: () => binding.state === "stopping",
      abortCalls: () => this.#engine.server.core.queue.abortCalls(binding),
    };
  }

  #close(end: number): Promise<void> {
    this.#ports.stopAccepting();
    return this.#engine.close(end).finally(() => this.#ports.destroySockets());
  }
}
