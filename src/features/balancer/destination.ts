import { describeValue } from "../../codec/describe.js";
import type { Protocol } from "../../codec/protocol.js";
import type { Destination } from "../../runtime/client/link.js";
import type { Address, Location, Resolver } from "../../transports/address.js";
import { Balancer, type BalancerSetup } from "./balancer.js";
import { Directory, systemLookup, type Listing, type Lookup } from "./directory.js";

const DEFAULT_RESOLVE_EVERY_MS = 5000;

const UNRESOLVED: Address = {
  text: "(not resolved)",
  scheme: "local",
  host: "",
  port: 0,
  endpoint: undefined,
};

/** One address, several, or a function that finds them. */
export type Servers = string | readonly Location[] | Resolver;

export interface Balancing {
  readonly lookup?: Lookup | undefined;
  readonly resolveEveryMs?: number | undefined;
  /** Throws a `TypeError` for a location that cannot be dialled. */
  readonly read: (location: Location) => Listing;
  readonly dialTo: BalancerSetup["dialTo"];
  readonly family: number;
  readonly timeoutMs: number;
}

export function balancedDestination(
  protocol: Protocol,
  servers: readonly Listing[] | Resolver,
  { read, dialTo, family, timeoutMs, ...options }: Balancing,
): Destination {
  const { lookup = systemLookup, resolveEveryMs = DEFAULT_RESOLVE_EVERY_MS } = options;
  const isResolved = typeof servers === "function";
  const directory = new Directory({
    resolverName: isResolved ? servers.name : "",
    list: isResolved
      ? async (onChange) => listOf(await servers(onChange)).map(read)
      : () => servers,
    lookup,
    family,
    timeoutMs,
  });
  if (!isResolved) directory.listings = servers;
  const setup = { directory, dialTo, resolveEveryMs, isResolved };
  let balancer: Balancer | undefined;
  return {
    protocol,
    get address() {
      return directory.listings[0]?.address ?? UNRESOLVED;
    },
    dial: (link) => (balancer ??= new Balancer(link, setup)).open(),
    failOver: (call, failure) => balancer!.failOver(call, failure),
  };
}

function listOf(answer: unknown): Location[] {
  if (Array.isArray(answer)) return answer as Location[];
  throw new TypeError(`expected an array of addresses, got ${describeValue(answer)}`);
}
