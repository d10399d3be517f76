import type { Protocol } from "../codec/protocol.js";
import type { RpcGateway } from "../codec/stub.js";
import { checkToken } from "../features/fencing/fencing.js";
import { CLOSING, failureOf, RpcError } from "../runtime/base/errors.js";
import { runDetached } from "../runtime/base/platform.js";
import { waitUntil } from "../runtime/base/waiting.js";
import type { Link } from "../runtime/client/link.js";
import { lastSegment } from "../transports/address.js";
import type { HttpServing } from "../transports/http/handler.js";
import { AllowedOrigins } from "../transports/http/page-origin.js";
import { refuseOrigin, takePipe, timeoutsFor } from "../transports/pipes/open-pipe.js";
import type { WrapPipe } from "../transports/pipes/open-pipe.js";
import type { PipeOptions } from "../transports/pipes/types.js";
import { originRefusal } from "../transports/pipes/websocket-pipe.js";
import type { EndpointExtension } from "./add-ons.js";
import { checkCredentials } from "./changing-options.js";
import { endOfGrace, type CloseOptions } from "./close-options.js";
import type { ConnectOptions } from "./connect-options.js";
import { defaultId, type EndpointConfig } from "./endpoints/config.js";
import { Deployment } from "./endpoints/deployment.js";
import { checkHooks, HOOK_NAMES, type ServeOptions } from "./endpoints/hooks.js";
import { interceptedChannel } from "./interceptors/client.js";
import type { ServeJson } from "./json/load.js";
import { Links } from "./links.js";
import { LocalDialer } from "./local-dialer.js";
import { checkNames } from "./options.js";
import { pipeLink } from "./pipe-link.js";
import { ServiceServer } from "./server.js";
import type { ServiceSettings } from "./settings.js";
import { Timers } from "./timers.js";

/** What differs between Node and other hosts. */
interface ServiceHost {
  readonly wrapPipe: WrapPipe;
  /** Connections from callers that the host's own ports hold. */
  readonly countSockets: () => number;
  readonly loadJson: () => ServeJson;
}

type PipeConnectOptions = PipeOptions & Pick<ConnectOptions, "credentials" | "fencingToken">;

const PIPE_OPTIONS = ["request", "dialled"];

/** All of a service that runs on any host. `RpcService` is its public face, on Node and on the web. */
export class ServiceEngine {
  readonly settings: ServiceSettings;
  readonly server: ServiceServer;
  readonly local: LocalDialer;
  /** The links to addresses. */
  readonly remote: Links;
  readonly serving: HttpServing;
  readonly timers = new Timers();
  readonly #host: ServiceHost;
  readonly #pipeLinks: Links;
  /** By what `stop` takes, in the order of their start. */
  readonly #deployments = new Map<object, Deployment>();
  #acceptedPipes = 0;
  #closing: AbortController | undefined = undefined;
  #endOfGrace: number | undefined = undefined;

  constructor(settings: ServiceSettings, host: ServiceHost) {
    const { accept, counters } = (this.server = new ServiceServer(settings));
    const origins = new AllowedOrigins(settings.allowedOrigins);
    const serve = settings.json ? host.loadJson() : undefined;
    const serveJson: HttpServing["serveJson"] =
      serve && ((exchange) => serve(exchange, this.serving, this.server.registry));
    this.settings = settings;
    this.local = new LocalDialer(settings, accept);
    this.remote = new Links(settings);
    this.serving = { limits: settings, origins, traffic: counters, accept, serveJson };
    this.#host = host;
    this.#pipeLinks = new Links({ ...settings, retryForMs: 0 });
  }

  get connectionCount(): number {
    return this.#host.countSockets() + this.#acceptedPipes;
  }

  get closingSignal(): AbortSignal {
    if (this.#closing === undefined) {
      this.#closing = new AbortController();
      // Each open stream may listen to it.
      globalThis.process
        ?.getBuiltinModule?.("node:events")
        .setMaxListeners(0, this.#closing.signal);
      if (this.server.isDraining) this.#abortClosingSignal();
    }
    return this.#closing.signal;
  }

  get isFull(): boolean {
    return this.connectionCount >= this.settings.maxConnections;
  }

  serve(protocol: Protocol, handlers: object, options: ServeOptions<never>): RpcGateway {
    checkNames(options, ["id", ...HOOK_NAMES], "serve");
    const { id = defaultId(protocol) } = options;
    const endpoint: RpcGateway = {
      getAddress: () => deployment.getAddress(),
      getHostname: () => deployment.getHostname(),
    };
    const deployment = this.deploy(endpoint, {
      protocol,
      handlers,
      id,
      hooks: checkHooks(protocol, options),
    });
    return endpoint;
  }

  deploy(endpoint: object, config: EndpointConfig, extension: EndpointExtension = {}): Deployment {
    this.checkOpen();
    const deployment = new Deployment(this, config, extension);
    this.#deployments.set(endpoint, deployment);
    return deployment;
  }

  /** For a run that is over. The endpoint may have been started again meanwhile, and that run stays. */
  forget(endpoint: object, deployment: Deployment | undefined): void {
    if (this.#deployments.get(endpoint) === deployment) this.#deployments.delete(endpoint);
  }

  async stop(endpoint: RpcGateway, options: CloseOptions): Promise<void> {
    const deployment = this.#deployments.get(endpoint);
    const end = endOfGrace(options);
    try {
      await deployment?.stop(end);
    } finally {
      this.forget(endpoint, deployment);
    }
  }

  accept(given: object, options: PipeOptions): void {
    const { counters, isDraining } = this.server;
    checkNames(options, PIPE_OPTIONS, "accept");
    const pipe = takePipe(given, options, (open) => this.#host.wrapPipe(open, counters));
    const origin = this.serving.origins.admit(options.request);
    if (origin === undefined) {
      counters.refusedConnections++;
      return refuseOrigin(given, pipe);
    }
    const isRefused = isDraining || this.isFull;
    this.#acceptedPipes++;
    this.server.accept(pipe, {
      ...origin,
      isPersistent: true,
      segment: lastSegment(options.request?.url ?? ""),
      timeouts: timeoutsFor(pipe, options, this.settings),
      onClosed: () => this.#acceptedPipes--,
    });
    if (!isRefused) return;
    counters.refusedConnections++;
    pipe.destroy();
  }

  connectOver(protocol: Protocol, given: object, options: PipeConnectOptions): Link {
    checkNames(options, [...PIPE_OPTIONS, "credentials", "fencingToken"], "connect over a pipe");
    const credentials = checkCredentials(options.credentials);
    const { fencingToken } = options;
    if (fencingToken !== undefined) checkToken(fencingToken);
    const pipe = takePipe(given, options, this.#host.wrapPipe);
    const isAllowed = this.serving.origins.admit(options.request) !== undefined;
    if (!isAllowed) refuseOrigin(given, pipe);
    const identity = { ...this.local.identity, protocol, credentials, fencingToken };
    const link = pipeLink(this.#pipeLinks, isAllowed ? pipe : failureOf(originRefusal()), identity);
    if (this.#pipeLinks.isClosed) void link.close(0);
    return link;
  }

  stubOf<Client>(protocol: Protocol<Client>, link: Link): Client {
    return protocol.createStub(interceptedChannel(link, this.settings.interceptors));
  }

  checkOpen(): void {
    if (this.server.isDraining) throw new Error("the service is closed");
  }

  /** The first call's time holds, as a listener of `closingSignal` may call again from within. */
  async close(wantedEnd: number): Promise<void> {
    const end = (this.#endOfGrace ??= wantedEnd);
    this.timers.stop();
    this.server.beginDrain();
    this.#abortClosingSignal();
    const errors = this.#deployments.size > 0 ? await this.#stopAll(end) : [];
    const closing = [this.remote, this.local.links, this.#pipeLinks].map((links) =>
      links.close(end),
    );
    await Promise.all([...closing, this.server.core.listener.disconnect(end)]);
    if (errors.length > 0) throw errors.length === 1 ? errors[0] : new AggregateError(errors);
  }

  /** A handler that throws the reason tells its caller why it ends. */
  #abortClosingSignal(): void {
    runDetached(() => this.#closing?.abort(new RpcError(CLOSING.code, CLOSING.message)));
  }

  /** All drain before any stops, as they may call each other. The last to start stops first. */
  async #stopAll(end: number): Promise<unknown[]> {
    const deployments = [...this.#deployments.values()].reverse();
    const errors: unknown[] = [];
    for (const { timers } of deployments) timers.stop();
    await waitUntil(end, this.local.deliver());
    await waitUntil(end, Promise.all(deployments.map(({ binding }) => binding.whenIdle())));
    for (const deployment of deployments)
      await deployment.stop(end).catch((error) => errors.push(error));
    this.#deployments.clear();
    return errors;
  }
}
