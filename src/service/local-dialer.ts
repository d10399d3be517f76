import type { Protocol } from "../codec/protocol.js";
import { nextTurn } from "../runtime/base/platform.js";
import { Link } from "../runtime/client/link.js";
import type { Routes } from "../runtime/server/calls/routes.js";
import type { Pipe } from "../runtime/transport/pipe.js";
import { parseAddress, type Address } from "../transports/address.js";
import { memoryPipes } from "../transports/memory.js";
import type { Accept } from "../transports/origin.js";
import { randomId } from "../transports/random-id.js";
import { dialPipe, type Dialing } from "./client-handshake.js";
import { Links } from "./links.js";
import { localArrival } from "./local.js";
import type { ServiceSettings } from "./settings.js";

interface Self {
  readonly address: string;
  readonly fencingToken: bigint | undefined;
  readonly routes: Routes;
}

/** A service's calls to its own endpoints, which take no socket. */
export class LocalDialer {
  readonly links: Links;
  /** Where the service listens. */
  readonly ownAddresses: Address[] = [];
  readonly #settings: ServiceSettings;
  readonly #accept: Accept;
  #clientId: string | undefined = undefined;
  #address: string | undefined = undefined;

  constructor(settings: ServiceSettings, accept: Accept) {
    this.#settings = settings;
    this.#accept = accept;
    // An endpoint of our own that is not there will not come by waiting.
    this.links = new Links({ ...settings, retryForMs: 0 });
  }

  /** Of a service that does not listen. */
  get address(): string {
    return (this.#address ??= `local://${randomId().slice(0, 12)}`);
  }

  /** What every handshake of this service has. */
  get identity(): Pick<Dialing, "settings" | "clientId"> {
    return { settings: this.#settings, clientId: (this.#clientId ??= randomId()) };
  }

  /** Whether a stub for this address calls the service itself, and so needs no socket. */
  isOwn({ scheme, host, port }: Address, { tls }: { readonly tls?: unknown }): boolean {
    if (tls !== undefined) return false;
    if (scheme === "local") return `local://${host}` === this.address;
    return this.ownAddresses.some(
      (own) => own.scheme === scheme && own.host === host && own.port === port,
    );
  }

  /** An endpoint's link to itself. */
  selfLink(protocol: Protocol, { address: text, fencingToken, routes }: Self): Link {
    const address = parseAddress(text);
    const dialing = { ...this.identity, protocol, address, fencingToken };
    const dial = dialPipe(dialing, () => this.open(routes));
    return new Link(this.links, { protocol, address, dial });
  }

  /** Resolves once the local calls made so far have reached the queue. */
  async deliver(): Promise<void> {
    const { activeLinks } = this.links;
    if (activeLinks.size === 0) return;
    await Promise.all([...activeLinks].map((link) => link.flush()));
    // One turn for the batch to be written, and one for the pipe to pass it on.
    await new Promise<void>(nextTurn);
    await new Promise<void>(nextTurn);
  }

  open(selfRoutes?: Routes): Pipe {
    const [near, far] = memoryPipes();
    this.#accept(far, localArrival(selfRoutes));
    return near;
  }
}
