import { performance } from "../../runtime/base/platform.js";
import { waitUntil } from "../../runtime/base/waiting.js";
import * as zk from "./client.js";

export type Send<Results extends unknown[]> = (
  client: zk.Client,
  done: zk.Callback<Results>,
) => number;

export type Reply<Results> = { code: number; text: string; results: Results };

interface ConnectionEvents {
  onChange(path: string): void;
  /** Its watches are gone, and its session may live on. */
  onClosed(): void;
}

/** One native client, from its handshake until its socket closes. */
export class ZooKeeperConnection {
  readonly #client: zk.Client;
  readonly #pending = new Set<zk.Callback>();

  constructor(client: zk.Client, events: ConnectionEvents) {
    this.#client = client;
    // The native client is still at work when it calls back, and must not be called from within.
    for (const event of ["child", "created", "deleted"]) {
      client.on(event, (_client, path: string) => setImmediate(() => events.onChange(path)));
    }
    // It is closed before it can have connected again, so this leaves the session open.
    client.once("connecting", () => setImmediate(() => client.close()));
    client.once("close", () => {
      for (const done of this.#pending) done(zk.CLOSING, "closed");
      setImmediate(() => events.onClosed());
    });
  }

  ask<Results extends unknown[]>(send: Send<Results>): Promise<Reply<Results>> {
    return new Promise((resolve) => {
      const done = (code: number, text: string, ...results: unknown[]): void => {
        this.#pending.delete(done);
        setImmediate(() => resolve({ code, text, results: results as Results }));
      };
      this.#pending.add(done);
      const code = this.#write(() => send(this.#client, done));
      if (code !== zk.OK) done(code, `error ${code}`);
    });
  }

  /**
   * Ends the session too, if the server can be reached. The native client blocks the event loop for
   * up to 1.5 s until that is confirmed, so the server must first answer `probe`, or time out.
   */
  async close(probe: Send<unknown[]>): Promise<void> {
    await waitUntil(performance.now() + this.#client.timeout, this.ask(probe));
    this.#client.close();
  }

  /** The native client writes a request at once, which takes care on both sides. */
  #write(send: () => number): number {
    const isConnected = (): boolean => this.#client.state === zk.CONNECTED;
    // On a socket that is connecting, the request would come ahead of the handshake.
    if (!isConnected()) return zk.CONNECTION_LOSS;
    const code = send();
    // If the write failed, it has closed a socket that libuv still polls, which aborts the process.
    if (!isConnected()) this.#client.close();
    return code;
  }
}
