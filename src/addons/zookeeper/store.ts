/** What registration and election need of ZooKeeper, or of its stand-in for one process. */

export interface Entry {
  readonly id: string;
  /** Greater than that of every entry that was added before it, in any group. */
  readonly order: bigint;
  readonly data: string;
}

/** Entries last until they are removed, or the session that added them ends. */
export interface Session {
  /** True only while the session is sure not to have ended. Once false, its operations reject. */
  readonly isAlive: boolean;
  add(group: string, id: string, data: string): Promise<void>;
  /** The entry may be gone already, or be that of an earlier session. */
  remove(group: string, id: string): Promise<void>;
  /** Oldest first, and no staler than the moment of the call. The next change fires the group. */
  list(group: string): Promise<Entry[]>;
}

export interface Store {
  /** Absent between sessions. Its start, its end and a change of its server fire every group. */
  readonly session: Session | undefined;
  readonly watchers: Watchers;
  /** Other processes read it. */
  readonly isShared: boolean;
  close(): Promise<void>;
}

/** As in ZooKeeper, a watcher is called once, and must then be added again. */
export class Watchers {
  readonly #byGroup = new Map<string, Set<() => void>>();

  add(group: string, watcher: () => void): void {
    this.#byGroup.set(group, (this.#byGroup.get(group) ?? new Set()).add(watcher));
  }

  remove(group: string, watcher: () => void): void {
    this.#byGroup.get(group)?.delete(watcher);
  }

  fire(group: string): void {
    const watchers = this.#byGroup.get(group) ?? [];
    this.#byGroup.delete(group);
    for (const watcher of watchers) watcher();
  }

  fireAll(): void {
    for (const group of [...this.#byGroup.keys()]) this.fire(group);
  }
}

/** What a session's operations reject with once it has ended. */
export class SessionLost extends Error {
  constructor() {
    super("the session with ZooKeeper has ended");
  }
}
