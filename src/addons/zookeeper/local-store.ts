import { Watchers, type Entry, type Session, type Store } from "./store.js";

let lastOrder = 0n;

/** Microseconds, so that tokens go on growing after a restart, as storage that is fenced needs. */
function nextOrder(): bigint {
  const now = BigInt(Date.now()) * 1000n;
  return (lastOrder = now > lastOrder ? now : lastOrder + 1n);
}

/** A store in memory, which is its own and only session. */
export class LocalStore implements Store, Session {
  readonly watchers = new Watchers();
  readonly isShared = false;
  isAlive = true;
  readonly #groups = new Map<string, readonly Entry[]>();

  get session(): Session | undefined {
    return this.isAlive ? this : undefined;
  }

  async add(group: string, id: string, data: string): Promise<void> {
    this.#set(group, [...this.#get(group), { id, order: nextOrder(), data }]);
  }

  async remove(group: string, id: string): Promise<void> {
    const others = this.#get(group).filter((entry) => entry.id !== id);
    this.#set(group, others);
  }

  async list(group: string): Promise<Entry[]> {
    return [...this.#get(group)];
  }

  async close(): Promise<void> {
    this.isAlive = false;
  }

  #get(group: string): readonly Entry[] {
    return this.#groups.get(group) ?? [];
  }

  #set(group: string, entries: readonly Entry[]): void {
    if (entries.length > 0) this.#groups.set(group, entries);
    else this.#groups.delete(group);
    this.watchers.fire(group);
  }
}
