import type { Metadata } from "../codec/metadata.js";
import type { Protocol } from "../codec/protocol.js";
import type { RpcGateway } from "../codec/stub.js";
import type { Verdict } from "../features/authentication/verdict.js";
import { Link } from "../runtime/client/link.js";
import { fetchHandlerOf } from "../transports/http/fetch-exchange.js";
import { isPipeLike, wrapMessagePipe } from "../transports/pipes/open-pipe.js";
import type { OpenPipe, PipeOptions } from "../transports/pipes/types.js";
import { checkCredentials } from "./changing-options.js";
import { endOfGrace, type CloseOptions } from "./close-options.js";
import { checkProtocol } from "./endpoints/config.js";
import type { ServeOptions } from "./endpoints/hooks.js";
import { ServiceEngine } from "./engine.js";
import { serveJson } from "./json/exchange.js";
import { checkNames, type Optional } from "./options.js";
import type { PortableSettings } from "./server-settings.js";
import { serviceSettings, type Settings } from "./settings.js";
import { WEB_CONNECT_OPTIONS, webDestination, type WebConnectOptions } from "./web-client.js";

/** What is known of a caller before its schema is read. */
export interface WebCaller {
  readonly credentials: Metadata;
  /** Those of its HTTP or WebSocket request, in lower case. */
  readonly headers: Readonly<Record<string, string | undefined>> | undefined;
}

export interface RpcServiceOptions extends Optional<PortableSettings> {
  /** Returns who the caller is. A falsy value or a throw turns it away. */
  readonly authenticate?: ((caller: WebCaller) => Verdict | Promise<Verdict>) | undefined;
}

/** Hosts other than Node do not say how large the heap may grow. This suits one of 128 MiB. */
const MAX_DECODED_BYTES = 64 * 2 ** 20;

/** A service for a Web Worker, a page or an edge host. */
export class RpcService {
  /** A `(Request) => Promise<Response>` function for Next.js, Hono, Bun, Deno and edge hosts. */
  readonly fetchHandler: (
    request: Request,
    env?: unknown,
    context?: { waitUntil(work: Promise<unknown>): void },
  ) => Promise<Response>;
  readonly #engine: ServiceEngine;
  #closing: Promise<void> | undefined = undefined;

  constructor(options: RpcServiceOptions = {}) {
    const settings = serviceSettings(options as Optional<Settings>, MAX_DECODED_BYTES);
    this.#engine = new ServiceEngine(settings, {
      wrapPipe: wrapMessagePipe,
      countSockets: () => 0,
      // With an `import()` here, esbuild would wrap every module, also in a page that only calls.
      loadJson: () => serveJson,
    });
    this.fetchHandler = fetchHandlerOf(this.#engine.serving);
  }

  /** Aborted when `close` begins, so that an endless stream can end in time. */
  get closingSignal(): AbortSignal {
    return this.#engine.closingSignal;
  }

  /** Serves at once. */
  serve<Handlers>(
    protocol: Protocol<unknown, Handlers>,
    handlers: NoInfer<Handlers>,
    options: ServeOptions<NoInfer<Handlers>> = {},
  ): RpcGateway {
    return this.#engine.serve(protocol, handlers as object, options as ServeOptions<never>);
  }

  /** Serves the callers at the other end of a pipe that is already open. */
  accept(pipe: OpenPipe, options: PipeOptions = {}): void {
    this.#engine.accept(pipe, options);
  }

  /** A stub for an `http(s):` or `ws(s):` URL, or over a pipe that is already open. */
  connect<Client>(
    protocol: Protocol<Client>,
    url: string | URL | OpenPipe,
    options: WebConnectOptions & PipeOptions = {},
  ): Client {
    const engine = this.#engine;
    checkProtocol(protocol);
    if (isPipeLike(url)) return engine.stubOf(protocol, engine.connectOver(protocol, url, options));
    checkNames(options, WEB_CONNECT_OPTIONS, "connect");
    const credentials = checkCredentials(options.credentials);
    const destination = webDestination(
      url,
      { ...engine.local.identity, protocol, credentials },
      options,
    );
    return engine.stubOf(protocol, new Link(engine.remote, destination));
  }

  /** Drains, then aborts: first the calls that it serves, then those that it made. */
  async close(options: CloseOptions = {}): Promise<void> {
    return (this.#closing ??= this.#engine.close(endOfGrace(options)));
  }
}
