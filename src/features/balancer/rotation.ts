import { toError, type Failure } from "../../runtime/base/errors.js";
import { performance } from "../../runtime/base/platform.js";
import type { ClientCall } from "../../runtime/client/call.js";
import type { Place } from "./directory.js";
import type { Replica } from "./replica.js";

/** A call that may have run, and has a ticket, can go only to the server that knows that ticket. */
function isBound(call: ClientCall): boolean {
  return call.mayHaveRun && call.ticket !== undefined;
}

/** The servers that are listed, and the choice of one for each call. */
export class Rotation {
  replicas: readonly Replica[] = [];
  #byKey = new Map<string, Replica>();
  /** Clients that make only a few calls should not all start with the same server. */
  #turn = Math.floor(Math.random() * 2 ** 20);
  /** Where each call with a ticket was last sent. */
  readonly #homes = new WeakMap<ClientCall, Replica>();
  /** The server that was too busy for a call. */
  readonly #excluded = new WeakMap<ClientCall, Replica>();

  get size(): number {
    return this.replicas.length;
  }

  get hasRoom(): boolean {
    return this.replicas.some(hasRoom);
  }

  /** Set once all have failed. A failure that may pass comes first, as it is worth waiting for. */
  get failure(): Failure | undefined {
    const failures = this.replicas.map(({ failure }) => failure);
    if (failures.includes(undefined)) return undefined;
    return failures.find((failure) => failure!.code === "UNAVAILABLE") ?? failures[0];
  }

  update(places: Map<string, Place>, create: (place: Place) => Replica): void {
    const before = this.#byKey;
    const isKept = ([key]: [string, Replica]): boolean => places.has(key);
    // Those that stay keep their order, however DNS shuffles its records.
    this.#byKey = new Map([...before].filter(isKept));
    for (const [key, place] of places) if (!before.has(key)) this.#byKey.set(key, create(place));
    this.replicas = [...this.#byKey.values()];
    for (const [key, replica] of before) if (!places.has(key)) replica.unlist();
  }

  /** Some server must have room. Returns false if the call was parked, or throws an `RpcError`. */
  send(call: ClientCall, args: unknown[] | undefined): boolean {
    if (isBound(call)) return this.#sendHome(call);
    call.setTicket(undefined); // a ticket is good at one server only
    const replica = this.#next(call.attempts > 0 ? this.#excluded.get(call) : undefined);
    replica.connection!.send(call, args);
    if (call.ticket !== undefined) this.#homes.set(call, replica);
    return true;
  }

  /** Whether the call gets a try elsewhere. It gets only one, since retries add to an overload. */
  steerAway(call: ClientCall, from: Replica): boolean {
    const hasChoice = this.replicas.some((replica) => replica !== from && replica.hasRoom);
    if (!hasChoice || this.#excluded.has(call)) return false;
    this.#excluded.set(call, from);
    return true;
  }

  #next(excluded: Replica | undefined): Replica {
    const { replicas } = this;
    for (let count = 0; count < replicas.length; count++) {
      const replica = replicas[(this.#turn = (this.#turn + 1) % replicas.length)]!;
      if (replica !== excluded && replica.hasRoom) return replica;
    }
    return excluded!;
  }

  #sendHome(call: ClientCall): boolean {
    const home = this.#homes.get(call)!;
    const now = performance.now();
    if (home.isListed && home.hasRoom) {
      home.connection!.send(call);
      return true;
    }
    if (home.isListed && now < call.retryEnd(now)) {
      home.parked.push(call);
      return false;
    }
    const message = `lost ${home.place.address.text}, which alone knows whether ${call.method.name} ran`;
    const cause = home.failure?.cause;
    throw toError({ code: "UNAVAILABLE", message, outcome: "unknown", cause });
  }
}

function hasRoom(replica: Replica): boolean {
  return replica.hasRoom;
}
