import type { AsyncLocalStorage } from "node:async_hooks";
import type { IncomingCall, Intercept } from "../interceptors.js";
import { MAILBOX_HELD, type Lane } from "../server/lane.js";
import type { Server } from "../server/server.js";
import { SharedLane } from "./shared-lane.js";

/** A serial endpoint's one lane, which is held from the start of a handler until it settles. */
export class Mailbox {
  readonly lane: Lane;
  readonly #server: Server;
  /** Tells the code that holds the mailbox, across its awaits, from any other. */
  readonly #turns: AsyncLocalStorage<object>;
  #turn: object | undefined = undefined;

  constructor(server: Server, id: string) {
    this.lane = new SharedLane(id);
    this.#server = server;
    this.#turns = new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
  }

  /** Whether the running code holds the mailbox, so that it would wait for itself. */
  get isHeldHere(): boolean {
    return this.#turn !== undefined && this.#turns.getStore() === this.#turn;
  }

  readonly intercept: Intercept<IncomingCall> = (_call, next) => this.hold(next);

  async hold<T>(work: () => T): Promise<T> {
    const turn = (this.#turn = {});
    this.#server.setBlocked(this.lane, MAILBOX_HELD, true);
    try {
      return await this.#turns.run(turn, work);
    } finally {
      // `onStop` takes the mailbox from a handler that outlived the grace period.
      if (this.#turn === turn) {
        this.#turn = undefined;
        this.#server.setBlocked(this.lane, MAILBOX_HELD, false);
      }
    }
  }

  /** Until then, Node tracks the context of every promise in the process. */
  close(): void {
    this.#turns.disable();
  }
}
