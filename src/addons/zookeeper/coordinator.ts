import type { Protocol } from "../../codec/protocol.js";
import type { RpcGateway } from "../../codec/stub.js";
import type { CloseOptions } from "../../service/close-options.js";
import type { FencedRpcEndpoint } from "../../service/endpoints/rpc-endpoint.js";
import { checkAmount } from "../../service/options.js";
import { RpcService } from "../../service/rpc-service.js";
import type { Resolver } from "../../transports/address.js";
import { Contender } from "./contender.js";
import { groupsOf, readListings, writeListing } from "./listings.js";
import { Registrant, type Member, type MemberHost } from "./member.js";
import type { Store } from "./store.js";

/** Lets servers be found by name, and elects leaders. */
export interface Coordinator {
  /** Lists a server under a name, for as long as this process lives. */
  register(name: string, server: RpcGateway | string): Promise<Registration>;
  /**
   * Contends to lead under a name. For each term that it wins, it starts a new endpoint on the
   * service, and stops it as soon as it cannot be sure that it leads. Resolves once it is either a
   * standby or a leader that serves, and rejects if that first start fails.
   */
  elect<Handlers>(
    name: string,
    service: RpcService,
    create: (
      fencingToken: bigint,
    ) => FencedRpcEndpoint<Protocol<unknown, Handlers>> & NoInfer<Handlers>,
  ): Promise<Election>;
  /** For `connect`: the servers that are registered under a name, or its leader with its token. */
  resolver(name: string): Resolver;
  /** Closes its elections and registrations, and then its session. */
  close(options?: CloseOptions): Promise<void>;
}

export interface Registration {
  close(): Promise<void>;
}

export interface Election {
  /** Read from the clock, so it is right even just after the process was paused. */
  readonly isLeader: boolean;
  /** Leaves the election. A leader first drains and stops its endpoint. */
  close(options?: CloseOptions): Promise<void>;
}

export class StoreCoordinator implements Coordinator {
  readonly #host: MemberHost;
  /** One for each name, so that stubs for it share their connections. */
  readonly #resolvers = new Map<string, Resolver>();
  #closing: Promise<void> | undefined = undefined;

  constructor(store: Store, report: (error: unknown) => void) {
    this.#host = { store, report, members: new Set() };
  }

  async register(name: string, server: RpcGateway | string): Promise<Registration> {
    const address = typeof server === "string" ? server : server.getAddress();
    const listing = writeListing(this.#host.store, address);
    const registrant = new Registrant(this.#host, groupsOf(name).servers, listing);
    await this.#admit(registrant);
    return { close: () => registrant.leave() };
  }

  async elect(
    name: string,
    service: RpcService,
    create: (fencingToken: bigint) => FencedRpcEndpoint<Protocol>,
  ): Promise<Election> {
    // A standby would otherwise find out only when it is needed.
    if (!(service instanceof RpcService) || typeof create !== "function") {
      throw new TypeError(
        "elect takes a name, an RpcService, and a function that makes an endpoint",
      );
    }
    const contender = new Contender(this.#host, { groups: groupsOf(name), service, create });
    await this.#admit(contender);
    return {
      get isLeader() {
        return contender.isLeader;
      },
      close: async (options) => contender.leave(checked(options)),
    };
  }

  resolver(name: string): Resolver {
    const { store } = this.#host;
    const { servers } = groupsOf(name);
    const resolver: Resolver = async (onChange) => {
      this.#checkOpen();
      store.watchers.add(servers, onChange);
      const { session } = store;
      if (session === undefined) throw new Error("there is no session with ZooKeeper");
      return readListings(await session.list(servers));
    };
    if (!this.#resolvers.has(name)) {
      this.#resolvers.set(name, Object.defineProperty(resolver, "name", { value: name }));
    }
    return this.#resolvers.get(name)!;
  }

  async close(options?: CloseOptions): Promise<void> {
    return (this.#closing ??= this.#close(checked(options)));
  }

  #checkOpen(): void {
    if (this.#closing !== undefined) throw new Error("the coordinator is closed");
  }

  #admit(member: Member): Promise<void> {
    this.#checkOpen();
    return member.join();
  }

  async #close(options: CloseOptions): Promise<void> {
    const { members, store } = this.#host;
    const departures = [...members].map((member) => member.leave(options));
    await Promise.allSettled(departures);
    await store.close();
    await Promise.all(departures);
  }
}

function checked(options: CloseOptions = {}): CloseOptions {
  checkAmount(options.graceMs ?? 0, "graceMs");
  return options;
}
