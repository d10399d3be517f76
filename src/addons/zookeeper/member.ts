import { randomUUID } from "node:crypto";
import { performance } from "../../runtime/base/platform.js";
import { Waiters, waitUntil } from "../../runtime/base/waiting.js";
import type { CloseOptions } from "../../service/close-options.js";
import { SessionLost, type Session, type Store } from "./store.js";

/** After a failure, so that a contender that cannot start neither spins nor keeps others out. */
const PAUSE_MS = 1000;
/** Nothing is kept in it, so only sessions fire it. */
const NO_GROUP = "";

export interface MemberHost {
  readonly store: Store;
  readonly members: Set<Member>;
  readonly report: (error: unknown) => void;
}

/** Keeps entries in a store through one session after another, until it leaves. */
export abstract class Member {
  protected readonly host: MemberHost;
  protected isLeaving = false;
  /** The groups of the entries that it may still have, by id. */
  readonly #entries = new Map<string, string>();
  readonly #sleepers = new Waiters();
  #joining: { resolve(): void; reject(error: unknown): void } | undefined = undefined;
  #running: Promise<void> | undefined = undefined;

  constructor(host: MemberHost) {
    this.host = host;
  }

  /** Resolves at `onJoined`. A failure before that is the caller's, and ends the membership. */
  join(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#joining = { resolve, reject };
      this.host.members.add(this);
      this.#running = this.#run();
    });
  }

  async leave(options?: CloseOptions): Promise<void> {
    this.isLeaving = true;
    this.wake();
    try {
      await this.onLeave?.(options);
    } finally {
      await this.#running;
    }
  }

  protected onLeave?(options: CloseOptions | undefined): Promise<void>;

  /** Takes part for as long as the session lasts, or less. */
  protected abstract attend(session: Session): Promise<void>;

  protected onJoined(): void {
    this.#joining?.resolve();
    this.#joining = undefined;
  }

  protected readonly wake = (): void => this.#sleepers.wake();

  /** Resolves when the group changes, a session starts or ends, or `wake` is called. */
  protected nextChange(group = NO_GROUP): Promise<void> {
    this.host.store.watchers.add(group, this.wake);
    return this.#sleepers.wait();
  }

  protected async add(session: Session, group: string, data: string): Promise<string> {
    const id = randomUUID();
    this.#entries.set(id, group);
    await session.add(group, id, data);
    return id;
  }

  /** Those of lost sessions too, which would otherwise stand in the way until they expire. */
  protected async removeEntries(session: Session, keptId?: string): Promise<void> {
    for (const [id, group] of [...this.#entries].reverse()) {
      if (id === keptId) continue;
      await session.remove(group, id);
      this.#entries.delete(id);
    }
  }

  async #run(): Promise<void> {
    const { store, members } = this.host;
    while (!this.isLeaving) {
      const { session } = store;
      if (session === undefined) await this.nextChange();
      else await this.attend(session).catch((error: unknown) => this.#recover(session, error));
    }
    await this.#withdraw();
    store.watchers.remove(NO_GROUP, this.wake);
    members.delete(this);
    this.#joining?.reject(new Error("the coordinator or the service is closed"));
  }

  async #recover(session: Session, error: unknown): Promise<void> {
    if (error instanceof SessionLost) return;
    await this.#withdraw();
    if (this.#joining !== undefined) {
      this.isLeaving = true;
      return this.#joining.reject(error);
    }
    this.host.report(error);
    const end = performance.now() + PAUSE_MS;
    while (!this.isLeaving && session.isAlive && performance.now() < end) {
      await waitUntil(end, this.nextChange());
    }
  }

  /** What cannot be removed ends with its session. */
  async #withdraw(): Promise<void> {
    const { session } = this.host.store;
    try {
      if (session !== undefined) await this.removeEntries(session);
    } catch (error) {
      if (!(error instanceof SessionLost)) this.host.report(error);
    }
  }
}

/** One server's entry under a name. */
export class Registrant extends Member {
  readonly #group: string;
  readonly #listing: string;

  constructor(host: MemberHost, group: string, listing: string) {
    super(host);
    this.#group = group;
    this.#listing = listing;
  }

  protected async attend(session: Session): Promise<void> {
    // The new entry comes first, so that callers see no gap.
    const id = await this.add(session, this.#group, this.#listing);
    await this.removeEntries(session, id);
    this.onJoined();
    while (!this.isLeaving && session.isAlive) await this.nextChange();
  }
}
