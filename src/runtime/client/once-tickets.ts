import { performance } from "../platform.js";
import type { Failure } from "../rpc-error.js";
import { FORGET, sendControl } from "../wire/control.js";
import { RETRY_HORIZON_MS, ticketToMetadata } from "../wire/once.js";
import type { Outbox } from "../wire/outbox.js";
import type { ClientCall } from "./call.js";

// One count for the process, so that no two links of a service give out the same id.
let lastCallId = 0;

/** Marks a connection's at-most-once calls, so that the server's retry cache knows their retries. */
export class OnceTickets {
  /** Absent where the server keeps no retry cache. */
  readonly #incarnation: string | undefined;
  readonly #outbox: Outbox;

  constructor(outbox: Outbox, incarnation: string | undefined) {
    this.#outbox = outbox;
    this.#incarnation = incarnation;
  }

  /** Throws a `Failure` if sending the call here could run it a second time. */
  issue(call: ClientCall): void {
    const incarnation = this.#incarnation;
    const now = performance.now();
    if (!call.mayHaveRun) {
      const callId = ++lastCallId;
      call.once = incarnation
        ? { callId, incarnation, resendUntil: now + RETRY_HORIZON_MS }
        : undefined;
    } else if (call.once?.incarnation !== incarnation || now > call.once!.resendUntil) {
      const message = `the connection was lost, and the server no longer knows whether ${call.method.name} ran`;
      throw { code: "UNAVAILABLE", message, outcome: "unknown" } satisfies Failure;
    }
    if (call.once === undefined) return;
    call.metadata = { ...call.metadata, ...ticketToMetadata(call.once) };
  }

  /** A call with a lost attempt stays in the cache, as that attempt may yet arrive. */
  onAnswered(call: ClientCall): void {
    if (call.mayHaveRun) return;
    const { callId } = call.once!; // a refused call may get another ticket, at another server
    // In a microtask, so that it shares a write with whatever the caller sends next.
    void Promise.resolve().then(() => sendControl(this.#outbox, FORGET, callId));
  }
}
