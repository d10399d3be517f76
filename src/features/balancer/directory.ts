import { isIP, isIPv4 } from "node:net";
import { describeValue } from "../../codec/describe.js";
import { notExecuted, textOf, type Failure } from "../../runtime/base/errors.js";
import { startIdleTimer, stopTimer } from "../../runtime/base/platform.js";
import { describeLoss } from "../../runtime/client/connection.js";
import type { Address, Location, Resolver } from "../../transports/address.js";

/** Gives a host name's IP addresses. */
export type Lookup = (hostname: string) => readonly string[] | Promise<readonly string[]>;

export interface Listing {
  readonly address: Address;
  readonly fencingToken: bigint | undefined;
}

/** One server. */
export interface Place extends Listing {
  /** Where the host is a name: the server's IP address, then one of the other family to fall back on. */
  readonly ips?: readonly string[];
}

export interface DirectorySetup {
  /** Throws a `TypeError` for a location that cannot be dialled. */
  readonly read: (location: Location) => Listing;
  readonly lookup?: Lookup | undefined;
  /** The only IP version that can be dialled, or 0. */
  readonly family: number;
  /** For each answer of the resolver, and each look-up. */
  readonly timeoutMs: number;
}

export interface Resolution {
  /** By a key that stays the same for as long as the server does. */
  readonly places: Map<string, Place>;
  /** What to tell callers if there are none. */
  readonly failure: Failure;
  /** False if the resolver failed, so that its last answer stands. */
  readonly isCurrent: boolean;
}

/** Turns addresses, or a resolver's answers, into servers. What cannot be renewed is kept. */
export class Directory {
  listings: readonly Listing[] = [];
  /** Absent where the addresses are fixed. */
  readonly resolver: Resolver | undefined;
  readonly #setup: DirectorySetup;
  #records = new Map<string, readonly string[]>();

  constructor(servers: readonly Listing[] | Resolver, setup: DirectorySetup) {
    if (typeof servers === "function") this.resolver = servers;
    else this.listings = servers;
    this.#setup = setup;
  }

  /** Never rejects. */
  async resolve(onChange: () => void): Promise<Resolution> {
    const { resolver } = this;
    const { read, timeoutMs } = this.#setup;
    const subject = resolver?.name ? `the resolver "${resolver.name}"` : "the resolver";
    const failures: Failure[] = [];
    try {
      if (resolver) this.listings = listOf(await within(timeoutMs, resolver(onChange))).map(read);
    } catch (cause) {
      failures.push(notExecuted("UNAVAILABLE", `${subject} failed: ${textOf(cause)}`, cause));
    }
    const isCurrent = failures.length === 0;
    await this.#lookUpNames(failures);
    const places = this.listings.flatMap((listing) => this.#placesOf(listing));
    return {
      places: new Map(places.map((place) => [keyOf(place), place])),
      failure: failures[0] ?? notExecuted("UNAVAILABLE", `${subject} knows no server`),
      isCurrent,
    };
  }

  async #lookUpNames(failures: Failure[]): Promise<void> {
    const named = this.listings.map(({ address }) => address).filter(hasName);
    const textByHost = new Map(named.map(({ host, text }) => [host, text]));
    const records = [...textByHost].map(async ([host, text]) => {
      try {
        return [host, await this.#lookUp(host)] as const;
      } catch (cause) {
        failures.push(describeLoss(text, false, cause));
        return [host, this.#records.get(host) ?? []] as const;
      }
    });
    this.#records = new Map(await Promise.all(records));
  }

  async #lookUp(host: string): Promise<readonly string[]> {
    const { lookup = systemLookup, family, timeoutMs } = this.#setup;
    const ips = await within(timeoutMs, lookup(host));
    if (!Array.isArray(ips) || !ips.every(isIP)) {
      throw new TypeError("lookup must give an array of IP addresses");
    }
    const usable = ips.filter((ip: string) => family === 0 || isIP(ip) === family);
    if (usable.length === 0)
      throw new Error(`${host} has no IP${family ? `v${family}` : ""} address`);
    return usable;
  }

  /** A machine with a record of each family is one server, or `localhost` would reorder calls. */
  #placesOf(listing: Listing): Place[] {
    const ips = this.#records.get(listing.address.host);
    if (ips === undefined) return [listing];
    const v4 = ips.filter((ip) => isIPv4(ip));
    const v6 = ips.filter((ip) => !isIPv4(ip));
    const [main, spare] = v4.length >= v6.length ? [v4, v6] : [v6, v4];
    return main.map((ip, index) => ({
      ...listing,
      ips: spare.length > 0 ? [ip, spare[index % spare.length]!] : [ip],
    }));
  }
}

export function hasName({ port, host }: Address): boolean {
  return port !== 0 && isIP(host) === 0;
}

async function systemLookup(hostname: string): Promise<string[]> {
  const { lookup } = process.getBuiltinModule("node:dns").promises;
  return (await lookup(hostname, { all: true })).map(({ address }) => address);
}

function listOf(answer: unknown): Location[] {
  if (Array.isArray(answer)) return answer as Location[];
  throw new TypeError(`expected an array of addresses, got ${describeValue(answer)}`);
}

function keyOf({ address, fencingToken, ips }: Place): string {
  return `${fencingToken} ${ips?.[0]} ${address.text}`;
}

async function within<T>(ms: number, answer: T | Promise<T>): Promise<T> {
  let timer;
  const timeout = new Promise<never>((_, reject) => {
    const giveUp = (): void => reject(new Error(`no answer in ${ms} ms (handshakeTimeoutMs)`));
    timer = startIdleTimer(giveUp, ms);
  });
  try {
    return await Promise.race([answer, timeout]);
  } finally {
    stopTimer(timer);
  }
}
