import type { Failure } from "../../runtime/base/errors.js";
import {
  nextMicrotask,
  performance,
  runDetached,
  startIdleTimer,
} from "../../runtime/base/platform.js";
import type { ClientCall } from "../../runtime/client/call.js";
import { describeBadDial } from "../../runtime/client/connection.js";
import type { Connection, ConnectionOwner, Dial } from "../../runtime/client/connection.js";
import { backoffMs } from "../../runtime/client/retry.js";
import type { Place } from "./directory.js";

/** A leader that resigned has sent its last replies by then. One that was deposed may be frozen. */
const DEPOSED_GRACE_MS = 250;

export interface ReplicaEvents {
  onDialled(connection: Connection, replica: Replica): void;
  onRoom(replica: Replica): void;
  onReady(): void;
  /** It has left the rotation, and has a `failure` unless it left in good order. */
  onRetired(replica: Replica): void;
  onClosed(connection: Connection): void;
}

/** One of a balancer's servers, through its connections, ejections and returns. */
export class Replica implements ConnectionOwner {
  readonly place: Place;
  /** The one that takes calls, or will once its handshake is over. */
  connection: Connection | undefined = undefined;
  /** Retries of at-most-once calls, which wait for this server as no other knows them. */
  readonly parked: ClientCall[] = [];
  /** Why it was ejected. It stays until the server has answered again. */
  failure: Failure | undefined = undefined;
  failureCount = 0;
  redialAt = 0;
  isListed = true;
  readonly #dial: Dial;
  readonly #events: ReplicaEvents;
  readonly #connections = new Set<Connection>();

  constructor(place: Place, dial: Dial, events: ReplicaEvents) {
    this.place = place;
    this.#dial = dial;
    this.#events = events;
  }

  get hasRoom(): boolean {
    return this.connection?.hasRoom ?? false;
  }

  dial(): void {
    try {
      this.#connections.add((this.connection = runDetached(() => this.#dial(this))));
      this.#events.onDialled(this.connection, this);
    } catch (cause) {
      this.#fail(describeBadDial(this.place.address.text, cause));
      // The link is in the middle of sending, so it hears of it later.
      nextMicrotask(() => this.#events.onRetired(this));
    }
  }

  /** Takes it out of the rotation. The calls that it has may still be answered. */
  eject(connection: Connection, failure: Failure): void {
    if (connection !== this.connection) return;
    this.onRetired(connection, failure);
    connection.drain();
  }

  /** Gives the parked calls back to their link, which will offer them again. */
  unpark(): void {
    for (let call; (call = this.parked.pop());) if (!call.isSettled) call.link.requeue(call);
  }

  unlist(): void {
    this.isListed = false;
    this.unpark();
    this.connection?.drain();
    if (this.place.fencingToken === undefined) return;
    const cutOff = (): void => this.#connections.forEach((connection) => connection.destroy());
    startIdleTimer(cutOff, DEPOSED_GRACE_MS);
  }

  onRoom(): void {
    this.#events.onRoom(this);
  }

  onReady(connection: Connection): void {
    if (connection !== this.connection) return;
    this.failure = undefined;
    this.failureCount = 0;
    this.#events.onReady();
  }

  onRetired(connection: Connection, failure?: Failure): void {
    if (connection !== this.connection) return;
    this.connection = undefined;
    if (failure !== undefined) this.#fail(failure);
    if (this.isListed) this.#events.onRetired(this);
  }

  onClosed(connection: Connection): void {
    this.#connections.delete(connection);
    this.#events.onClosed(connection);
  }

  #fail(failure: Failure): void {
    this.failure = failure;
    this.redialAt = performance.now() + backoffMs(++this.failureCount);
  }
}
