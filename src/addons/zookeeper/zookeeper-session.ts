import * as zk from "./client.js";
import { setTimeout as sleep } from "node:timers/promises";
import type { Connector, Dialled } from "./connector.js";
import { Lease } from "./lease.js";
import { SessionLost, type Entry, type Session, type Watchers } from "./store.js";
import { ZooKeeperConnection, type Reply, type Send } from "./zookeeper-connection.js";

const RETRY_MS = 50;

/** Every operation here may be repeated, so these are tried again until the session ends. */
const PASSING_FAULTS = [
  zk.CONNECTION_LOSS,
  zk.OPERATION_TIMEOUT,
  zk.INVALID_STATE,
  zk.SESSION_EXPIRED,
  zk.CLOSING,
  zk.SESSION_MOVED,
];

interface SessionSetup {
  readonly connector: Connector;
  readonly root: string;
  readonly watchers: Watchers;
}

/** A session, through one connection after another. It ends as soon as it might have expired. */
export class ZooKeeperSession implements Session {
  /** Resolves once it has ended and its connection is closed. */
  readonly closed: Promise<void>;
  readonly #connector: Connector;
  readonly #root: string;
  readonly #watchers: Watchers;
  readonly #identity: zk.SessionOptions;
  readonly #lease: Lease;
  readonly #pending = new Set<(error: Error) => void>();
  /** An entry never changes, so each is read once. */
  readonly #known = new Map<string, Map<string, Entry>>();
  #connection: ZooKeeperConnection;
  #resuming: Promise<void> | undefined = undefined;
  #hasAdded = false;
  #hasEnded = false;
  #onClosed!: (closing: Promise<void>) => void;

  constructor({ client, startedAt }: Dialled, { connector, root, watchers }: SessionSetup) {
    const { timeout, client_id, client_password } = client;
    this.#connector = connector;
    this.#root = root;
    this.#watchers = watchers;
    this.#identity = { timeout, client_id, client_password };
    this.#lease = new Lease(timeout, startedAt, this.end);
    this.#connection = this.#attach(client);
    this.closed = new Promise((resolve) => (this.#onClosed = resolve));
  }

  get isAlive(): boolean {
    if (!this.#lease.isHeld) this.end();
    return !this.#hasEnded;
  }

  /**
   * Resolves after the first heartbeat, and goes on beating. Nothing rests on the lease until there
   * is an entry, whose creation is a write. So a session that only reads is spared these writes.
   */
  async start(): Promise<void> {
    await this.#lease.renew(() => (this.#hasAdded ? this.#reachQuorum() : this.#sync()));
    setTimeout(() => this.start().catch(this.end), this.#lease.pauseMs).unref();
  }

  readonly end = (): void => {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#lease.end();
    for (const reject of this.#pending) reject(new SessionLost());
    this.#watchers.fireAll();
    this.#connector.wake();
    // Closing lets the next leader start, so it comes after ours has had its calls aborted.
    setImmediate(() => this.#onClosed(this.#close()));
  };

  async add(group: string, id: string, data: string): Promise<void> {
    this.#hasAdded = true;
    await this.#create(`${this.#root}/${group}/${id}`, data, zk.EPHEMERAL);
  }

  async remove(group: string, id: string): Promise<void> {
    const path = `${this.#root}/${group}/${id}`;
    await this.#ask(path, [zk.NO_NODE], (client, done) =>
      client.a_delete_(path, zk.ANY_VERSION, done),
    );
  }

  async list(group: string): Promise<Entry[]> {
    await this.#reachQuorum();
    const path = `${this.#root}/${group}`;
    const known = this.#known.get(group);
    const ids = await this.#watchChildren(path);
    const found = await Promise.all(ids.map(async (id) => known?.get(id) ?? this.#read(path, id)));
    const entries = found.filter((entry) => entry !== undefined);
    this.#known.set(group, new Map(entries.map((entry) => [entry.id, entry])));
    return entries.sort((a, b) => Number(a.order - b.order));
  }

  #attach(client: zk.Client): ZooKeeperConnection {
    return new ZooKeeperConnection(client, {
      onChange: (path) => this.#watchers.fire(path.slice(this.#root.length + 1)),
      onClosed: () => void (this.#resuming = this.#resume()),
    });
  }

  async #resume(): Promise<void> {
    const dialled = await this.#connector.connect(this.#identity, () => this.isAlive);
    if (dialled === undefined) return this.end();
    this.#connection = this.#attach(dialled.client);
    // A server with other bounds may have cut the timeout that the lease counts on.
    if (dialled.client.timeout < this.#identity.timeout) this.end();
    // Whoever watched must list again, as watches ended with the last connection.
    this.#watchers.fireAll();
  }

  async #close(): Promise<void> {
    await this.#resuming;
    await this.#connection.close(this.#emptyWrite);
  }

  /**
   * Proves that a majority of the ensemble still has this session, and brings our server up to
   * date. Only a write does: a leader that has been cut off goes on answering `sync` by itself.
   */
  #reachQuorum(): Promise<unknown> {
    return this.#ask(this.#root, [zk.NO_NODE], this.#emptyWrite);
  }

  /**
   * A write that fails is voted on like any other, yet changes nothing, fires no watch and needs no
   * permission. No name is encoded as "@".
   */
  readonly #emptyWrite: Send<unknown[]> = (client, done) =>
    client.a_delete_(`${this.#root}/@/@`, zk.ANY_VERSION, done);

  #sync(): Promise<unknown> {
    return this.#ask("/", [], (client, done) => client.a_sync("/", done));
  }

  /** Makes the parents too. If the node is there, an attempt whose reply was lost made it. */
  async #create(path: string, data: string, mode: number): Promise<void> {
    const parent = path.slice(0, path.lastIndexOf("/"));
    const expected = parent === "" ? [zk.NODE_EXISTS] : [zk.NODE_EXISTS, zk.NO_NODE];
    const { code } = await this.#ask(path, expected, (client, done) =>
      client.a_create(path, data, mode, done),
    );
    if (code !== zk.NO_NODE) return;
    await this.#create(parent, "", zk.PERSISTENT);
    await this.#create(path, data, mode);
  }

  async #watchChildren(path: string): Promise<string[]> {
    const { code, results } = await this.#ask<[string[]]>(path, [zk.NO_NODE], (client, done) =>
      client.a_get_children(path, true, done),
    );
    if (code === zk.OK) return results[0];
    // Only this watches a node that is not there.
    const probe = await this.#ask(path, [zk.NO_NODE], (client, done) =>
      client.a_exists(path, true, done),
    );
    return probe.code === zk.OK ? this.#watchChildren(path) : [];
  }

  /** Its order is the id of the transaction that made it, which grows even if its parent is remade. */
  async #read(parent: string, id: string): Promise<Entry | undefined> {
    const path = `${parent}/${id}`;
    const { code, results } = await this.#ask<zk.Contents>(path, [zk.NO_NODE], (client, done) =>
      client.a_get(path, false, done),
    );
    if (code !== zk.OK) return undefined;
    const [{ czxid }, data] = results;
    return { id, order: BigInt(czxid), data: data?.toString() ?? "" };
  }

  /** Throws for a code that is neither `OK` nor expected. */
  async #ask<Results extends unknown[]>(
    path: string,
    expected: number[],
    send: Send<Results>,
  ): Promise<Reply<Results>> {
    for (;;) {
      if (!this.isAlive) throw new SessionLost();
      const reply = await this.#attempt(send);
      if (reply.code === zk.OK || expected.includes(reply.code)) return reply;
      if (!PASSING_FAULTS.includes(reply.code)) {
        throw new Error(`ZooKeeper refused an operation on ${path}: ${reply.text}`);
      }
      await sleep(RETRY_MS);
    }
  }

  /** Rejects as soon as the session ends. */
  #attempt<Results extends unknown[]>(send: Send<Results>): Promise<Reply<Results>> {
    return new Promise((resolve, reject) => {
      this.#pending.add(reject);
      this.#connection
        .ask(send)
        .then(resolve, reject)
        .finally(() => this.#pending.delete(reject));
    });
  }
}
