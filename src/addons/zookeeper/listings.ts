/** How a name's servers are kept in a store. Other versions of rpcgen read this too. */
import { parseAddress, type Location } from "../../transports/address.js";
import type { Entry, Store } from "./store.js";

export interface Groups {
  readonly servers: string;
  readonly contenders: string;
}

export function groupsOf(name: string): Groups {
  if (typeof name !== "string" || /^\.{0,2}$/.test(name)) {
    throw new TypeError(`${JSON.stringify(name)} cannot be the name of a service`);
  }
  const node = encodeURIComponent(name);
  return { servers: `${node}/servers`, contenders: `${node}/contenders` };
}

export function writeListing(store: Store, address: string, fencingToken?: bigint): string {
  if (parseAddress(address).scheme === "local" && store.isShared) {
    throw new TypeError(`other processes cannot call ${address}: await service.listen() first`);
  }
  return JSON.stringify({ address, fencingToken: fencingToken?.toString() });
}

/** A deposed leader's entry may linger, so of those with a token only the latest counts. */
export function readListings(entries: Entry[]): Location[] {
  const listings = entries.flatMap(({ data }) => readListing(data) ?? []);
  const leaders = listings.filter(({ fencingToken }) => fencingToken !== undefined);
  if (leaders.length === 0) return listings;
  return [leaders.reduce((a, b) => (b.fencingToken! > a.fencingToken! ? b : a))];
}

/** A node that someone else put there must not hide the servers beside it. */
function readListing(data: string): Exclude<Location, string> | undefined {
  try {
    const { address, fencingToken } = JSON.parse(data) as Record<string, string>;
    const token = fencingToken === undefined ? undefined : BigInt(fencingToken);
    return { address: parseAddress(address!).text, fencingToken: token };
  } catch {
    return undefined;
  }
}
