import type { Protocol } from "../codec/protocol.js";
import { balancedDestination, type Servers } from "../features/balancer/destination.js";
import { hasName, type Listing, type Place } from "../features/balancer/directory.js";
import { checkToken } from "../features/fencing/fencing.js";
import { nextTurn } from "../runtime/base/platform.js";
import type { Dial } from "../runtime/client/connection.js";
import { Link } from "../runtime/client/link.js";
import type { Routes } from "../runtime/server/calls/routes.js";
import type { Pipe } from "../runtime/transport/pipe.js";
import { parseAddress, type Address, type Location, type Resolver } from "../transports/address.js";
import { memoryPipes } from "../transports/memory.js";
import type { Accept } from "../transports/origin.js";
import { randomId } from "../transports/random-id.js";
import { familyOf, pinnedTo } from "../transports/tcp/sockets.js";
import { checkOptions, checkScheme } from "./connect-options.js";
import type { CheckedOptions, ConnectOptions } from "./connect-options.js";
import { identityOf, keyOf, Links } from "./links.js";
import { localArrival } from "./local.js";
import { dialPipe, SCHEMES, type Dialing } from "./schemes.js";
import type { ServiceSettings } from "./settings.js";

interface Self {
  readonly address: string;
  readonly fencingToken: bigint | undefined;
  readonly routes: Routes;
}

/** A service's client side: gives each stub a link, and each link a way to dial. */
export class Dialer {
  readonly remote: Links;
  readonly local: Links;
  /** The address of a service that does not listen. */
  readonly localAddress = `local://${randomId().slice(0, 12)}`;
  /** Where the service listens. Calls to these take no socket. */
  readonly ownAddresses: Address[] = [];
  readonly #settings: ServiceSettings;
  readonly #acceptLocal: Accept;
  readonly #clientId = randomId();

  constructor(settings: ServiceSettings, acceptLocal: Accept) {
    this.#settings = settings;
    this.#acceptLocal = acceptLocal;
    this.remote = new Links(settings);
    // An endpoint of our own that is not there will not come by waiting.
    this.local = new Links({ ...settings, retryForMs: 0 });
  }

  linkTo(protocol: Protocol, servers: Servers, given: ConnectOptions): Link {
    const options = checkOptions(given);
    const read = (location: Location): Listing => this.#read(location, options);
    const source = typeof servers === "function" ? servers : locationsOf(servers).map(read);
    const key = linkKeyOf(protocol, source, options);
    const only = Array.isArray(source) && source.length === 1 ? source[0] : undefined;
    const isLocal = only !== undefined && this.#isLocal(only.address, options);
    return (isLocal ? this.local : this.remote).get(key, () => {
      const dialTo = (place: Place, hasOthers?: () => boolean): Dial =>
        this.#dialTo(place, { ...options, protocol, hasOthers });
      if (only !== undefined && (isLocal || !hasName(only.address))) {
        return { protocol, address: only.address, dial: dialTo(only) };
      }
      const timeoutMs = this.#settings.handshakeTimeoutMs;
      const family = familyOf(options.tls);
      return balancedDestination(protocol, source, { ...options, read, dialTo, family, timeoutMs });
    });
  }

  /** An endpoint's link to itself. */
  selfLink(protocol: Protocol, { address: text, fencingToken, routes }: Self): Link {
    const address = parseAddress(text);
    const dialing = { ...this.#identity, protocol, address, fencingToken };
    const dial = dialPipe(dialing, () => this.#openLocal(routes));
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

  #isLocal({ scheme, host, port }: Address, { tls }: Pick<ConnectOptions, "tls">): boolean {
    if (tls !== undefined) return false;
    if (scheme === "local") return `local://${host}` === this.localAddress;
    return this.ownAddresses.some(
      (own) => own.scheme === scheme && own.host === host && own.port === port,
    );
  }

  get #identity(): Pick<Dialing, "settings" | "clientId"> {
    return { settings: this.#settings, clientId: this.#clientId };
  }

  #dialTo(place: Place, options: Omit<Dialing, "address" | "settings" | "clientId">): Dial {
    const { address, fencingToken, ips } = place;
    const tls = ips === undefined ? options.tls : { ...options.tls, ...pinnedTo(ips) };
    const dialing = { ...options, ...this.#identity, address, fencingToken, tls };
    if (address.scheme !== "local" && !this.#isLocal(address, options)) {
      return SCHEMES[address.scheme](dialing);
    }
    return dialPipe(dialing, () => this.#openLocal());
  }

  #openLocal(selfRoutes?: Routes): Pipe {
    const [near, far] = memoryPipes();
    this.#acceptLocal(far, localArrival(selfRoutes));
    return near;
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
