import type { AsyncLocalStorage } from "node:async_hooks";
import type { Lane } from "../../runtime/server/calls/lane.js";

/** A blocker of the lane. */
const HELD = 4;

/** A serial endpoint's one lane, which is held from the start of a handler until it settles. */
export class Mailbox {
  readonly lane: Lane;
  /** Tells the code that holds the mailbox, across its awaits, from any other. */
  readonly #turns: AsyncLocalStorage<object>;
  #turn: object | undefined = undefined;

  constructor(lane: Lane) {
    this.lane = lane;
    this.#turns = new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
  }

  /** Whether the running code holds the mailbox, so that it would wait for itself. */
  get isHeldHere(): boolean {
    return this.#turn !== undefined && this.#turns.getStore() === this.#turn;
  }

  async hold<T>(work: () => T): Promise<T> {
    const turn = (this.#turn = {});
    this.lane.setBlocked(HELD, true);
    try {
      return await this.#turns.run(turn, work);
    } finally {
      // `onStop` takes the mailbox from a handler that outlived the grace period.
      if (this.#turn === turn) {
        this.#turn = undefined;
        this.lane.setBlocked(HELD, false);
      }
    }
  }

  /** Until then, Node tracks the context of every promise in the process. */
  close(): void {
    this.#turns.disable();
  }
}
