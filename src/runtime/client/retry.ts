import type { Failure } from "../base/errors.js";
import type { ClientCall } from "./call.js";

const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 1000;
const MAX_ATTEMPTS = 10;

// Resending what may have run adds load to a server that is in trouble, so it is rationed.
const BUDGET = 1000;
const EARNED_PER_CALL = 0.2;

/** Doubles with each failure. The jitter keeps clients from returning all at once. */
export function backoffMs(failureCount: number): number {
  const delay = Math.min(FIRST_DELAY_MS * 2 ** (failureCount - 1), MAX_DELAY_MS);
  return delay * (0.5 + Math.random() / 2);
}

/** Decides whether a call whose attempt was lost is sent again. */
export class RetryPolicy {
  #tokens = BUDGET;

  onCall(): void {
    if (this.#tokens < BUDGET) this.#tokens += EARNED_PER_CALL;
  }

  allows(call: ClientCall, failure: Failure): boolean {
    if (failure.code !== "UNAVAILABLE") return false;
    if (call.hasStreamed || call.attempts >= MAX_ATTEMPTS) return false;
    if (failure.outcome === "not-executed") return true;
    const isHarmless = call.method.retry === "idempotent" || call.ticket !== undefined;
    if (!isHarmless || this.#tokens < 1) return false;
    this.#tokens--;
    return true;
  }
}
