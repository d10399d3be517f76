import { performance } from "../../runtime/base/platform.js";
import { Waiters, waitUntil } from "../../runtime/base/waiting.js";
import { backoffMs } from "../../runtime/client/retry.js";
import type { Hosts } from "./hosts.js";
import { now, type Moment } from "./lease.js";
import * as zk from "./client.js";

/** A frozen server accepts a connection and says nothing, so each gets only so long. */
const MIN_DIAL_MS = 1000;
const DIALS_PER_TIMEOUT = 3;
/** The native client has no event for a dial that failed. */
const POLL_MS = 20;

export interface Dialled {
  readonly client: zk.Client;
  readonly startedAt: Moment;
}

/**
 * Makes a native client for each connection. Left to reconnect by itself, one would keep the
 * addresses that it began with, and stall for seconds between its tries.
 */
export class Connector {
  readonly #hosts: Hosts;
  readonly #Client = zk.loadClient();
  readonly #sleepers = new Waiters();
  #lastAddress: string | undefined = undefined;

  constructor(hosts: Hosts) {
    this.#hosts = hosts;
  }

  /** Tries server after server. Gives nothing if the session has expired, or `isWanted` fails. */
  async connect(session: zk.SessionOptions, isWanted: () => boolean): Promise<Dialled | undefined> {
    for (let round = 1; isWanted(); round++) {
      for (const address of this.#inOrder(await this.#hosts.resolve())) {
        if (!isWanted()) return undefined;
        const result = await this.#dial(address, session, isWanted);
        if (result !== "failed") return result === "expired" ? undefined : result;
      }
      if (isWanted()) await this.#sleep(backoffMs(round));
    }
    return undefined;
  }

  /** Has `connect` ask at once whether it is still wanted. */
  wake(): void {
    this.#sleepers.wake();
  }

  /** At random, which spreads clients over the servers. The one that has just failed comes last. */
  #inOrder(addresses: string[]): string[] {
    return addresses
      .map((address) => ({ address, rank: address === this.#lastAddress ? 1 : Math.random() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ address }) => address);
  }

  async #dial(
    address: string,
    session: zk.SessionOptions,
    isWanted: () => boolean,
  ): Promise<Dialled | "expired" | "failed"> {
    const startedAt = now();
    const end = startedAt.steady + Math.max(session.timeout / DIALS_PER_TIMEOUT, MIN_DIAL_MS);
    const client = new this.#Client();
    let isExpired = false;
    client.once("close", () => (isExpired = true));
    client.once("connect", () => setImmediate(() => this.wake())); // once it has returned
    client.init({ ...session, connect: (this.#lastAddress = address) });
    while (zk.DIALLING.includes(client.state) && performance.now() < end && isWanted()) {
      await this.#sleep(POLL_MS);
    }
    if (client.state === zk.CONNECTED) return { client, startedAt };
    if (isExpired) return "expired";
    client.close();
    return "failed";
  }

  #sleep(ms: number): Promise<void> {
    return waitUntil(performance.now() + ms, this.#sleepers.wait());
  }
}
