import { MAX_TIMER_MS } from "../runtime/base/platform.js";
import { checkAmount } from "./options.js";

export interface ScheduledTask {
  /** Does nothing once the task has started. */
  cancel(): void;
}

/** Timers that end with their owner. They are the global ones, which a user's test may fake. */
export class Timers {
  readonly #timers = new Set<NodeJS.Timeout>();
  #isStopped = false;

  schedule(task: () => void, delayMs: number): ScheduledTask {
    checkAmount(delayMs, "delayMs");
    let timer: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      clearTimeout(timer);
      if (timer !== undefined) this.#timers.delete(timer);
    };
    const wait = (leftMs: number): void => {
      const onTime = (): void => {
        cancel();
        if (leftMs > MAX_TIMER_MS) wait(leftMs - MAX_TIMER_MS);
        else task();
      };
      timer = setTimeout(onTime, Math.min(Math.ceil(leftMs), MAX_TIMER_MS));
      this.#timers.add(timer);
    };
    if (!this.#isStopped) wait(delayMs);
    return { cancel };
  }

  stop(): void {
    this.#isStopped = true;
    for (const timer of this.#timers) clearTimeout(timer);
    this.#timers.clear();
  }
}
