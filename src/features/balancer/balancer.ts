import type { Failure } from "../../runtime/base/errors.js";
import {
  nextMicrotask,
  nextTurn,
  performance,
  runDetached,
  startIdleTimer,
  stopTimer,
  type Timer,
} from "../../runtime/base/platform.js";
import type { ClientCall } from "../../runtime/client/call.js";
import type { Connection, Dial } from "../../runtime/client/connection.js";
import type { Link } from "../../runtime/client/link.js";
import { backoffMs } from "../../runtime/client/retry.js";
import type { Directory, Place, Resolution } from "./directory.js";
import { Replica, type ReplicaEvents } from "./replica.js";
import { Rotation } from "./rotation.js";

/** How long the first server to answer waits for the rest, so that it does not get all of a first burst. */
const WARM_UP_MS = 50;
/** How long a round waits for its look-up, before it tries the servers that it knew last. */
const RESOLVE_WAIT_MS = 100;
const DEFAULT_RESOLVE_EVERY_MS = 5000;

export interface BalancerSetup {
  readonly dialTo: (place: Place, hasOthers: () => boolean) => Dial;
  readonly resolveEveryMs?: number | undefined;
}

/**
 * Several servers as one connection, which is lost when all of them are. Its link then dials it
 * again, and each such round starts with a fresh look-up. It does nothing unless there are calls.
 */
export class Balancer implements Connection, ReplicaEvents {
  readonly #link: Link;
  readonly #directory: Directory;
  readonly #setup: BalancerSetup;
  readonly #rotation = new Rotation();
  readonly #connections = new Map<Connection, Replica>();
  /** Calls that a server turned away, until its other replies have been read. */
  readonly #refused: [ClientCall, Failure][] = [];
  #state: "closed" | "resolving" | "warming-up" | "open" = "closed";
  #warmUpEnd = Infinity;
  /** Why there is no server, should there be none. */
  #absence: Failure | undefined = undefined;
  #resolving: Promise<void> | undefined = undefined;
  #isOutdated = false;
  /** The resolver answered when it was last asked. */
  #isConfirmed = false;
  #resolveAt = 0;
  /** When there is next a server to dial, or a look-up to make. */
  #dueAt = 0;
  #timer: Timer | undefined = undefined;
  #timerAt = Infinity;

  constructor(link: Link, directory: Directory, setup: BalancerSetup) {
    this.#link = link;
    this.#directory = directory;
    this.#setup = setup;
  }

  /** Starts a round. */
  open(): this {
    this.#state = "resolving";
    this.#warmUpEnd = Infinity;
    for (const replica of this.#rotation.replicas) {
      replica.redialAt = 0;
      replica.failure = undefined;
    }
    const timer = startIdleTimer(() => this.#useLastServers(), RESOLVE_WAIT_MS);
    void this.#resolveAgain().then(() => stopTimer(timer));
    return this;
  }

  get hasRoom(): boolean {
    return this.#state === "open" && performance.now() < this.#dueAt && this.#rotation.hasRoom;
  }

  /** Upkeep is done here, so that a stub without calls dials nothing. */
  onWaiting(): void {
    if (this.#state === "resolving") return;
    const now = performance.now();
    if (now >= this.#dueAt) this.#keepUp(now);
    if (this.#state === "warming-up") this.#warmUp(now);
    if (this.hasRoom) this.#link.onRoom();
    else this.#wakeAt(Math.min(this.#dueAt, this.#warmUpEnd));
  }

  send(call: ClientCall, args?: unknown[]): void {
    if (!this.#rotation.send(call, args)) this.#wakeAt(this.#dueAt);
  }

  /** A call belongs to the connection that carried it, which is never this one. */
  abandon(): void {}

  drain(): void {
    this.#leave((connection) => connection.drain());
  }

  end(): void {
    this.#leave((connection) => connection.end());
  }

  destroy(): void {
    this.#leave((connection) => connection.destroy());
  }

  /** Takes back a call that a server answered with a failure, if another server may do better. */
  failOver(call: ClientCall, failure: Failure): boolean {
    const { code, outcome } = failure;
    const wasCutShort = code === "UNAVAILABLE" && outcome === "unknown";
    const isRefused = outcome === "not-executed";
    const mayRunAgain =
      call.method.retry === "idempotent" ? isRefused || wasCutShort : isRefused && !call.mayHaveRun;
    if (!mayRunAgain || call.hasStreamed) return false;
    const connection = call.connection!;
    const replica = this.#connections.get(connection)!;
    if (code === "FAILED_PRECONDITION" && replica.place.fencingToken !== undefined) {
      void this.#retryIfDeposed(call, failure, replica);
    } else if (code === "UNAVAILABLE" && (this.#directory.resolver || this.#rotation.size > 1)) {
      this.#refused.push([call, failure]);
      replica.eject(connection, failure);
    } else if (code === "RESOURCE_EXHAUSTED" && this.#rotation.steerAway(call, replica)) {
      this.#refused.push([call, failure]);
    } else return false;
    call.endAttempt(outcome);
    return true;
  }

  onDialled(connection: Connection, replica: Replica): void {
    this.#connections.set(connection, replica);
  }

  onRoom(replica: Replica): void {
    for (let refused; (refused = this.#refused.pop());) this.#move(...refused);
    if (replica.hasRoom) replica.unpark();
    this.#link.onRoom();
  }

  onReady(): void {
    if (this.#state === "closed") this.#link.redial();
    else this.#link.onReady();
  }

  onRetired(replica: Replica): void {
    if (replica.failureCount === 1) this.#resolveAt = 0;
    this.#dueAt = 0;
    replica.unpark();
    this.#review();
  }

  onClosed(connection: Connection): void {
    this.#connections.delete(connection);
    this.#review();
  }

  /** Tells the link once every server has failed, and once every connection is closed. */
  #review(): void {
    if (this.#state === "resolving") return;
    const failure = this.#rotation.size === 0 ? this.#absence : this.#rotation.failure;
    const isClosed = this.#connections.size === 0;
    if (failure === undefined && !isClosed) return;
    this.#state = "closed";
    // A resolver may list a process that has since restarted, and no longer has the endpoint.
    const isStale = this.#directory.resolver && failure?.code === "UNIMPLEMENTED";
    this.#link.onRetired(this, isStale ? { ...failure, code: "UNAVAILABLE" } : failure);
    if (isClosed) this.#link.onClosed(this);
  }

  #leave(close: (connection: Connection) => void): void {
    this.#state = "closed";
    this.#link.onRetired(this);
    for (const connection of this.#connections.keys()) close(connection);
    nextMicrotask(() => this.#review());
  }

  #keepUp(now: number): void {
    if (now >= this.#resolveAt) void this.#resolveAgain();
    this.#dueAt = this.#resolveAt;
    for (const replica of this.#rotation.replicas) {
      if (replica.connection !== undefined) continue;
      if (now >= replica.redialAt) replica.dial();
      else this.#dueAt = Math.min(this.#dueAt, replica.redialAt);
    }
  }

  #warmUp(now: number): void {
    const isAwaited = (replica: Replica): boolean => !!replica.connection && !replica.hasRoom;
    if (now >= this.#warmUpEnd || !this.#rotation.replicas.some(isAwaited)) {
      this.#state = "open";
      this.#warmUpEnd = Infinity;
    } else if (this.#rotation.hasRoom)
      this.#warmUpEnd = Math.min(this.#warmUpEnd, now + WARM_UP_MS);
  }

  /** Has the link offer its calls again at that time. */
  #wakeAt(time: number): void {
    if (time >= this.#timerAt) return;
    stopTimer(this.#timer);
    this.#timerAt = time;
    this.#timer = startIdleTimer(this.#wake, time - performance.now());
  }

  readonly #wake = (): void => {
    this.#timerAt = Infinity;
    for (const replica of this.#rotation.replicas) replica.unpark();
    this.#link.onRoom();
  };

  /** Resolves once the servers have been looked up anew, after this call. */
  #resolveAgain(): Promise<void> {
    this.#isOutdated = true;
    this.#resolveAt = Infinity;
    return (this.#resolving ??= runDetached(() => this.#resolveWhileOutdated()));
  }

  async #resolveWhileOutdated(): Promise<void> {
    while (this.#isOutdated) {
      this.#isOutdated = false;
      this.#resolveAt = Infinity;
      this.#apply(await this.#directory.resolve(this.#onChange));
    }
    this.#resolving = undefined;
  }

  #useLastServers(): void {
    if (this.#state === "resolving" && this.#rotation.size > 0) this.#proceed();
  }

  #apply({ places, failure, isCurrent }: Resolution): void {
    this.#isConfirmed = isCurrent;
    this.#absence = failure;
    const { resolveEveryMs = DEFAULT_RESOLVE_EVERY_MS } = this.#setup;
    this.#resolveAt = performance.now() + Math.max(resolveEveryMs, 1);
    const dialTo = (place: Place): Dial => this.#setup.dialTo(place, () => this.#rotation.size > 1);
    this.#rotation.update(places, (place) => new Replica(place, dialTo(place), this));
    this.#proceed();
  }

  #proceed(): void {
    this.#dueAt = 0;
    if (this.#state === "resolving") this.#state = "warming-up";
    this.#link.onRoom(); // which has the servers dialled
    this.#review();
    this.#link.onRoom(); // which has the link try again, if there are none
  }

  /** Not at once, as a resolver may call it while it is being asked. */
  readonly #onChange = (): void => {
    nextTurn(() => {
      if (this.#state !== "closed" || this.#connections.size > 0) void this.#resolveAgain();
      this.#link.redial();
    });
  };

  /** The token may have been refused because the same address has won a later election. */
  async #retryIfDeposed(call: ClientCall, failure: Failure, replica: Replica): Promise<void> {
    const end = performance.now() + this.#link.settings.retryForMs;
    await this.#resolveAgain();
    // A resolver that fails leaves the old token listed, which does not make it current.
    for (let count = 1; replica.isListed && !this.#isConfirmed && !call.isSettled; count++) {
      if (performance.now() >= end) return call.fail(this.#absence!);
      await new Promise<void>((resume) => startIdleTimer(resume, backoffMs(count)));
      await this.#resolveAgain();
    }
    if (replica.isListed) return call.fail(failure);
    this.#move(call, failure);
    this.#link.onRoom();
  }

  /** A server may be unavailable time and again, so that counts against the call's retries. */
  #move(call: ClientCall, failure: Failure): void {
    if (failure.code === "UNAVAILABLE") this.#link.retry(call, failure);
    else if (!call.isSettled) this.#link.requeue(call);
  }
}
