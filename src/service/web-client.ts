import type { Metadata } from "../codec/metadata.js";
import type { Protocol } from "../codec/protocol.js";
import { markForRepeats } from "../features/at-most-once/client.js";
import type { Dial } from "../runtime/client/connection.js";
import { Link, type Destination } from "../runtime/client/link.js";
import type { Timeouts } from "../runtime/transport/watchdog.js";
import { isWebScheme, parseAddress } from "../transports/address.js";
import { askingHeaders } from "../transports/http/call-headers.js";
import { HttpConnection } from "../transports/http/connection.js";
import { fetchClient, type FetchOptions } from "../transports/http/fetch-client.js";
import { isPipeLike, takePipe, wrapMessagePipe } from "../transports/pipes/open-pipe.js";
import type { OpenPipe, PipeOptions } from "../transports/pipes/types.js";
import { WakingConnection } from "../transports/pipes/waking-connection.js";
import { WebSocketPipe, type AnyWebSocket } from "../transports/pipes/websocket-pipe.js";
import { randomId } from "../transports/random-id.js";
import { checkCredentials, checkHeadersOption, type Changing } from "./changing-options.js";
import { httpSetup, pipeSetup, type Dialing } from "./client-handshake.js";
import { checkSettings, clientDefaults, timeoutDefaults } from "./client-settings.js";
import type { ClientSettings } from "./client-settings.js";
import { interceptedChannel } from "./interceptors/client.js";
import { checkNames, type Optional } from "./options.js";
import { pipeLink } from "./pipe-link.js";

export interface WebConnectOptions extends FetchOptions, Pick<PipeOptions, "dialled"> {
  /** For the server's `authenticate` hook. A function is asked for each connection or request. */
  readonly credentials?: Changing<Metadata> | undefined;
}

export interface WebOptions extends Optional<ClientSettings & Timeouts>, WebConnectOptions {}

/** @internal */
export const WEB_CONNECT_OPTIONS = ["credentials", "headers", "fetch"];

/**
 * A stub for an `http(s):` or `ws(s):` URL, or one that is relative to the page. It may also be given
 * a pipe that is already open: a WebSocket, a MessagePort or a Worker.
 */
export function connect<Client>(
  protocol: Protocol<Client>,
  url: string | URL | OpenPipe,
  options: WebOptions = {},
): Client {
  const defaults = { ...clientDefaults, ...timeoutDefaults };
  const names = isPipeLike(url) ? ["credentials", "dialled"] : WEB_CONNECT_OPTIONS;
  checkNames(options, [...Object.keys(defaults), ...names], "connect");
  const settings = checkSettings(defaults, options);
  const credentials = checkCredentials(options.credentials);
  const identity = { protocol, settings, clientId: randomId(), credentials };
  const host = { settings, isClosed: false, activeLinks: new Set<Link>() };
  let link: Link;
  if (isPipeLike(url)) {
    const once = { ...host, settings: { ...settings, retryForMs: 0 } };
    link = pipeLink(once, takePipe(url, options, wrapMessagePipe), identity);
  } else link = new Link(host, webDestination(url, identity, options));
  return protocol.createStub(interceptedChannel(link, settings.interceptors));
}

/** @internal */
export function webDestination(
  url: string | URL,
  identity: Omit<Dialing, "address">,
  options: FetchOptions,
): Destination {
  const page = (globalThis as { location?: { href: string } }).location?.href;
  const address = parseAddress(
    page && !URL.canParse(String(url)) ? new URL(url, page).href : String(url),
  );
  if (!isWebScheme(address.scheme)) {
    throw new TypeError(
      `rpcgen/web calls http(s):// and ws(s):// addresses only, not ${address.text}`,
    );
  }
  const headers = checkHeadersOption(options.headers);
  const dialWith = address.scheme.startsWith("http") ? dialWithFetch : dialWithWebSocket;
  const dial = dialWith({ ...identity, address, headers }, options);
  return { protocol: identity.protocol, address, dial, onStart: askingHeaders(headers) };
}

function dialWithFetch(dialing: Dialing, options: FetchOptions): Dial {
  const setup = { ...httpSetup(dialing), beforeSend: markForRepeats };
  const client = fetchClient(dialing.address.text, options);
  return (owner) => new HttpConnection(client, owner, setup);
}

function dialWithWebSocket(dialing: Dialing, { headers, fetch }: FetchOptions): Dial {
  if ((headers ?? fetch) !== undefined) {
    throw new TypeError("a browser's WebSocket takes no headers and no fetch: use credentials");
  }
  const { WebSocket } = globalThis as unknown as { WebSocket?: new (url: string) => AnyWebSocket };
  if (!WebSocket) throw new TypeError('this host has no WebSocket: on Node, import from "rpcgen"');
  const setup = pipeSetup(dialing);
  return (owner) =>
    new WakingConnection(new WebSocketPipe(new WebSocket(dialing.address.text)), owner, setup);
}
