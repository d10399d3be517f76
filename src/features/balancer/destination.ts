import type { Protocol } from "../../codec/protocol.js";
import type { Destination } from "../../runtime/client/link.js";
import type { Address, Location, Resolver } from "../../transports/address.js";
import { Balancer, type BalancerSetup } from "./balancer.js";
import { Directory, type DirectorySetup, type Listing } from "./directory.js";

const UNRESOLVED: Address = {
  text: "(not resolved)",
  scheme: "local",
  host: "",
  port: 0,
  endpoint: undefined,
};

/** One address, several, or a function that finds them. */
export type Servers = string | readonly Location[] | Resolver;

export function balancedDestination(
  protocol: Protocol,
  servers: readonly Listing[] | Resolver,
  setup: DirectorySetup & BalancerSetup & Pick<Destination, "onStart">,
): Destination {
  const directory = new Directory(servers, setup);
  let balancer: Balancer | undefined;
  return {
    protocol,
    get address() {
      return directory.listings[0]?.address ?? UNRESOLVED;
    },
    dial: (link) => (balancer ??= new Balancer(link, directory, setup)).open(),
    onStart: setup.onStart,
    failOver: (call, failure) => balancer!.failOver(call, failure),
  };
}
