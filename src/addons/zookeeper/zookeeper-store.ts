import { notExecuted, textOf, toError } from "../../runtime/base/errors.js";
import { performance } from "../../runtime/base/platform.js";
import { waitUntil } from "../../runtime/base/waiting.js";
import { Connector } from "./connector.js";
import type { Hosts } from "./hosts.js";
import { Watchers, type Session, type Store } from "./store.js";
import { ZooKeeperSession } from "./zookeeper-session.js";

interface ZooKeeperSetup {
  readonly hosts: Hosts;
  readonly root: string;
  readonly sessionTimeoutMs: number;
  readonly report: (error: unknown) => void;
}

/** Opens one session after another, until it is closed. */
export class ZooKeeperStore implements Store {
  readonly watchers = new Watchers();
  readonly isShared = true;
  readonly #setup: ZooKeeperSetup;
  readonly #connector: Connector;
  /** The one that is being opened, or else the same as `#session`. */
  #latest: ZooKeeperSession | undefined = undefined;
  #session: ZooKeeperSession | undefined = undefined;
  #running: Promise<void> | undefined = undefined;
  #isClosed = false;

  constructor(setup: ZooKeeperSetup) {
    this.#setup = setup;
    this.#connector = new Connector(setup.hosts);
  }

  get session(): Session | undefined {
    return this.#session?.isAlive ? this.#session : undefined;
  }

  /** Rejects if there is no session within the session timeout. */
  async open(): Promise<void> {
    const { hosts, sessionTimeoutMs } = this.#setup;
    const opened = new Promise<void>((resolve) => this.watchers.add("", resolve));
    this.#running = this.#run();
    await waitUntil(performance.now() + sessionTimeoutMs, opened);
    if (this.#session !== undefined) return;
    await this.close();
    const problem = `cannot reach ZooKeeper at ${hosts.text} within ${sessionTimeoutMs} ms`;
    const cause = hosts.lookupError;
    const reason = cause === undefined ? "" : `: ${textOf(cause)}`;
    throw toError(notExecuted("UNAVAILABLE", `${problem} (sessionTimeoutMs)${reason}`, cause));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#connector.wake();
    this.#latest?.end();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { hosts, report } = this.#setup;
    while (!this.#isClosed) {
      const session = await this.#dial();
      if (session === undefined) continue;
      this.#session = session;
      this.watchers.fireAll();
      await session.closed;
      if (this.#isClosed) return;
      report(new Error(`lost the session with ZooKeeper at ${hosts.text}; opening another`));
    }
  }

  async #dial(): Promise<ZooKeeperSession | undefined> {
    const { hosts, root, sessionTimeoutMs } = this.#setup;
    const connector = this.#connector;
    const dialled = await connector.connect({ timeout: sessionTimeoutMs }, () => !this.#isClosed);
    if (dialled === undefined) return undefined;
    const setup = { connector, root: hosts.chroot + root, watchers: this.watchers };
    const session = (this.#latest = new ZooKeeperSession(dialled, setup));
    if (this.#isClosed) session.end();
    await session.start().catch(session.end);
    if (session.isAlive) return session;
    await session.closed;
    return undefined;
  }
}
