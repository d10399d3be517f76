/** On Node: gives each stub for an address a link, and each link a way to dial. */
import type { Protocol } from "../codec/protocol.js";
import { memoize } from "../codec/resolution/schema.js";
import { balancedDestination, type Servers } from "../features/balancer/destination.js";
import { hasName, type Listing, type Place } from "../features/balancer/directory.js";
import { checkToken } from "../features/fencing/fencing.js";
import type { Dial } from "../runtime/client/connection.js";
import type { Link } from "../runtime/client/link.js";
import { parseAddress, type Location, type Resolver } from "../transports/address.js";
import { askingHeaders } from "../transports/http/call-headers.js";
import { familyOf, pinnedTo } from "../transports/tcp/sockets.js";
import { dialPipe } from "./client-handshake.js";
import { checkOptions, checkScheme } from "./connect-options.js";
import type { CheckedOptions, ConnectOptions } from "./connect-options.js";
import type { ServiceEngine } from "./engine.js";
import type { LocalDialer } from "./local-dialer.js";
import { SCHEMES, type NodeDialing } from "./schemes.js";

export function linkTo(
  { settings, local, remote }: ServiceEngine,
  protocol: Protocol,
  servers: Servers,
  given: ConnectOptions,
): Link {
  const options = checkOptions(given);
  const read = (location: Location): Listing => readLocation(location, options, local);
  const source = typeof servers === "function" ? servers : locationsOf(servers).map(read);
  const key = linkKeyOf(protocol, source, options, given);
  const only = Array.isArray(source) && source.length === 1 ? source[0] : undefined;
  const isLocal = only !== undefined && local.isOwn(only.address, options);
  return (isLocal ? local.links : remote).get(key, () => {
    const dialTo = (place: Place, hasOthers?: () => boolean): Dial =>
      dialFor(place, { ...options, ...local.identity, protocol, hasOthers }, local);
    // A WebSocket asks for its headers as it is dialled.
    const mayUseHttp =
      !Array.isArray(source) || source.some(({ address }) => address.scheme.startsWith("http"));
    const onStart = mayUseHttp ? askingHeaders(options.headers) : undefined;
    if (only !== undefined && (isLocal || !hasName(only.address))) {
      return { protocol, address: only.address, dial: dialTo(only), onStart };
    }
    const timeoutMs = settings.handshakeTimeoutMs;
    const family = familyOf(options.tls);
    const balancing = { ...options, read, dialTo, onStart, family, timeoutMs };
    return balancedDestination(protocol, source, balancing);
  });
}

/** Throws a `TypeError` for a location that cannot be dialled with these options. */
function readLocation(location: Location, options: ConnectOptions, local: LocalDialer): Listing {
  const { address: text, fencingToken = options.fencingToken } =
    typeof location === "string" ? { address: location } : (location ?? {});
  const address = parseAddress(text);
  checkScheme(address, options);
  if (fencingToken !== undefined) checkToken(fencingToken);
  if (address.scheme === "local" && !local.isOwn(address, options)) {
    throw new TypeError(`${text} belongs to another service, which must listen() to be called`);
  }
  return { address, fencingToken };
}

function dialFor(place: Place, options: Omit<NodeDialing, "address">, local: LocalDialer): Dial {
  const { address, fencingToken, ips } = place;
  const tls = ips === undefined ? options.tls : { ...options.tls, ...pinnedTo(ips) };
  const dialing = { ...options, address, fencingToken, tls };
  if (address.scheme === "local" || local.isOwn(address, options)) {
    return dialPipe(dialing, () => local.open());
  }
  return SCHEMES[address.scheme](dialing);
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
  given: ConnectOptions,
): string {
  const servers = Array.isArray(source)
    ? source.map((listing) => `${listing.fencingToken} ${listing.address.text}`)
    : source;
  // A function counts as the user gave it, and not as it was wrapped.
  const functions = Object.entries(given).filter(([, value]) => typeof value === "function");
  const all = { ...options, ...Object.fromEntries(functions), onServerProtocol: undefined };
  return keyOf([identityOf(protocol), servers, all]);
}

let lastObjectId = 0;
const identityOf = /* @__PURE__ */ memoize<object, number>(() => ++lastObjectId);

/** The same text for equal data, in any order of keys. Other objects count by identity. */
function keyOf(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (value !== Object(value)) return String(value);
  if (Array.isArray(value)) return `[${value.map(keyOf).join()}]`;
  if (value instanceof Uint8Array) return `<${Buffer.from(value).toString("base64")}>`;
  if (Object.getPrototypeOf(value) !== Object.prototype) return `#${identityOf(value as object)}`;
  const entries = Object.entries(value as object).filter(([, member]) => member !== undefined);
  return `{${entries.map(keyOf).sort().join()}}`;
}
