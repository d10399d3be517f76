import type { ConnectionOptions } from "node:tls";
import type { Protocol } from "../codec/protocol.js";
import { parseAddress, type Address } from "./address.js";
import {
  hasName,
  type Listing,
  type Location,
  type Place,
  type Resolver,
} from "./balancer/directory.js";
import { HttpMonitor } from "./balancer/http-monitor.js";
import {
  balancedTarget,
  checkBalancerOptions,
  type BalancerOptions,
  type Servers,
} from "./balancer/target.js";
import type { Dial } from "./client/connection.js";
import { FramedConnection } from "./client/framed-connection.js";
import { Introduction } from "./client/introduction.js";
import { Link } from "./client/link.js";
import { identityOf, keyOf, Links } from "./client/links.js";
import { checkNames } from "./options.js";
import { nextTurn } from "./platform.js";
import type { Server } from "./server/server.js";
import { checkHeaders, type HeadersOption } from "./transport/headers.js";
import { localPipe } from "./transport/local-pipe.js";
import { nodePoster } from "./transport/node-poster.js";
import { SocketTransport } from "./transport/socket-transport.js";
import { dialSocket, familyOf, pinnedTo } from "./transport/sockets.js";
import { LOCAL_ORIGIN, type Transport } from "./transport/transport.js";
import { randomId } from "./wire/bytes.js";
import { checkMetadata, type Metadata } from "./wire/metadata.js";
import { CONTROL, RETRY_CACHE, ROUTING } from "./wire/terms.js";

export interface ConnectOptions extends BalancerOptions {
  /** For the server's `authenticate` hook. */
  readonly credentials?: Metadata | undefined;
  /** As for `tls.connect`, with `avros://` and `https://`. */
  readonly tls?: ConnectionOptions | undefined;
  /** For each request, with `http(s)://`. */
  readonly headers?: HeadersOption | undefined;
  /** For a `FencedRpcEndpoint`. */
  readonly fencingToken?: bigint | undefined;
  /**
   * For the command line, which has no protocol of its own.
   * @internal
   */
  readonly onServerProtocol?: (text: Uint8Array) => void;
}

type CheckedOptions = ConnectOptions & { readonly headers?: Metadata | undefined };

/** A service's client side: picks the transport for an address. */
export class Dialer {
  readonly remote: Links;
  readonly local: Links;
  /** The address of a service that does not listen. */
  readonly localAddress = `local://${randomId().slice(0, 12)}`;
  /** Where the service listens. Calls to these take no socket. */
  readonly ownAddresses: Address[] = [];
  readonly #server: Server;
  readonly #clientId = randomId();

  constructor(server: Server) {
    this.#server = server;
    this.remote = new Links(server.settings);
    // An endpoint of our own that is not there will not come by waiting.
    this.local = new Links({ ...server.settings, retryForMs: 0 });
  }

  linkTo(protocol: Protocol, servers: Servers, given: ConnectOptions): Link {
    const options = checkOptions(given);
    const read = (location: Location): Listing => this.#read(location, options);
    const source = typeof servers === "function" ? servers : locationsOf(servers).map(read);
    const key = linkKeyOf(protocol, source, options);
    const only = Array.isArray(source) && source.length === 1 ? source[0] : undefined;
    const isLocal = only !== undefined && this.#isLocal(only.address, options);
    return (isLocal ? this.local : this.remote).get(key, () => {
      const dialTo = (place: Place, hasOthers = () => false): Dial =>
        this.#dialTo(protocol, place, options, hasOthers);
      if (only !== undefined && (isLocal || !hasName(only.address))) {
        return { protocol, address: only.address, dial: dialTo(only) };
      }
      const timeoutMs = this.#server.settings.handshakeTimeoutMs;
      const family = familyOf(options.tls);
      return balancedTarget(protocol, source, { ...options, read, dialTo, family, timeoutMs });
    });
  }

  /** An endpoint's link to itself. */
  selfLink(protocol: Protocol, text: string, options: ConnectOptions): Link {
    const address = parseAddress(text);
    const dial = this.#framed(protocol, address, options, () => this.#openLocal(true));
    return new Link(this.local, { protocol, address, dial });
  }

  /** Resolves once the local calls made so far have reached the queue. */
  async deliverLocal(): Promise<void> {
    if (this.local.activeLinks.size === 0) return;
    await this.local.flush();
    // One turn for the batch to be written, and one for the pipe to pass it on.
    await new Promise<void>(nextTurn);
    await new Promise<void>(nextTurn);
  }

  /** Throws a `TypeError` for a location that cannot be dialled with these options. */
  #read(location: Location, options: ConnectOptions): Listing {
    const { address: text, fencingToken = options.fencingToken } =
      typeof location === "string" ? { address: location } : (location ?? {});
    const address = parseAddress(text);
    checkScheme(address, options);
    if (fencingToken !== undefined) checkToken(fencingToken);
    if (address.scheme === "local" && !this.#isLocal(address, options)) {
      throw new TypeError(`${text} belongs to another service, which must listen() to be called`);
    }
    return { address, fencingToken };
  }

  #isLocal({ scheme, host, port }: Address, { tls }: ConnectOptions): boolean {
    if (tls !== undefined) return false;
    if (scheme === "local") return `local://${host}` === this.localAddress;
    return this.ownAddresses.some(
      (own) => own.scheme === scheme && own.host === host && own.port === port,
    );
  }

  #dialTo(
    protocol: Protocol,
    { address, fencingToken, ips }: Place,
    given: CheckedOptions,
    hasOthers: () => boolean,
  ): Dial {
    const { settings } = this.#server;
    const options = { ...given, fencingToken };
    if (this.#isLocal(address, options)) {
      return this.#framed(protocol, address, options, () => this.#openLocal(false));
    }
    const tls = ips === undefined ? options.tls : { ...options.tls, ...pinnedTo(ips) };
    if (address.scheme.startsWith("avro")) {
      const open = (): Transport =>
        new SocketTransport(dialSocket(address, settings, tls), settings);
      return this.#framed(protocol, address, options, open);
    }
    const introduction = this.#introduce(protocol, address, options, ROUTING);
    const { handshakeTimeoutMs, keepAliveMs } = settings;
    const setup = {
      address: address.text,
      settings,
      introduction,
      handshakeTimeoutMs,
      keepAliveMs,
      hasOthers,
    };
    const { headers } = options;
    return (owner) =>
      new HttpMonitor(nodePoster(address, { headers, tls }), owner, setup).connection;
  }

  #framed(
    protocol: Protocol,
    address: Address,
    options: ConnectOptions,
    open: () => Transport,
  ): Dial {
    const introduction = this.#introduce(
      protocol,
      address,
      options,
      CONTROL | RETRY_CACHE | ROUTING,
    );
    const setup = { address: address.text, settings: this.#server.settings, introduction };
    return (owner) => new FramedConnection(open(), owner, setup);
  }

  #introduce(
    protocol: Protocol,
    address: Address,
    options: ConnectOptions,
    features: number,
  ): Introduction {
    const terms = {
      features,
      id: this.#clientId,
      maxMessageBytes: this.#server.settings.maxMessageBytes,
      endpoint: address.endpoint,
      fencingToken: options.fencingToken?.toString(),
    };
    const introduction = new Introduction(protocol, terms, options.credentials ?? {});
    introduction.onServerProtocol = options.onServerProtocol;
    return introduction;
  }

  #openLocal(isSelf: boolean): Transport {
    const { settings } = this.#server;
    const [near, far] = localPipe();
    const entrance = { origin: LOCAL_ORIGIN, isPersistent: true, isSelf };
    this.#server.accept(new SocketTransport(far, settings), entrance);
    return new SocketTransport(near, settings);
  }
}

function locationsOf(servers: string | readonly Location[]): readonly Location[] {
  if (!Array.isArray(servers)) return [String(servers)];
  if (servers.length === 0) throw new TypeError("connect needs at least one address");
  return servers as readonly Location[];
}

/** The same for stubs that may share a link. */
function linkKeyOf(
  protocol: Protocol,
  source: Listing[] | Resolver,
  options: CheckedOptions,
): string {
  const servers = Array.isArray(source)
    ? source.map((listing) => `${listing.fencingToken} ${listing.address.text}`)
    : source;
  return keyOf([identityOf(protocol), servers, { ...options, onServerProtocol: undefined }]);
}

/** An option that the address would ignore is a mistake, and with `tls` a dangerous one. */
function checkScheme({ scheme, text }: Address, options: ConnectOptions): void {
  if (options.tls !== undefined && scheme !== "avros" && scheme !== "https") {
    throw new TypeError(`tls needs an avros:// or https:// address, not ${text}`);
  }
  if (options.headers !== undefined && !scheme.startsWith("http")) {
    throw new TypeError(`headers need an http(s):// address, not ${text}; use credentials`);
  }
}

/** Returns a copy, as a server may be dialled long after. */
function checkOptions(options: ConnectOptions): CheckedOptions {
  const names = ["credentials", "tls", "headers", "fencingToken", "lookup", "resolveEveryMs"];
  checkNames(options, [...names, "onServerProtocol"], "connect");
  checkBalancerOptions(options);
  if (options.fencingToken !== undefined) checkToken(options.fencingToken);
  const { credentials, headers, tls } = options;
  return {
    ...options,
    credentials: checkMetadata(credentials ?? {}, "credentials"),
    headers: headers === undefined ? undefined : checkHeaders(headers ?? {}),
    tls: tls === undefined ? undefined : (copyOf({ ...tls }) as ConnectionOptions),
  };
}

/** Stubs with equal options share a link, so a change to one caller's object must not reach it. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, copyOf(member)]));
}

export function checkToken(token: unknown): bigint {
  if (typeof token !== "bigint") throw new TypeError("fencingToken must be a bigint");
  return token;
}
