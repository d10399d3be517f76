import { AsyncResource } from "node:async_hooks";
import { startTimer, stopTimer, type Timer } from "../../runtime/base/platform.js";
import type { HandlerThread } from "./handler-thread.js";
import type { Job } from "./job.js";

/** An aborted call that blocks its thread for so many grace periods takes the other calls along. */
const MAX_BLOCKED_PERIODS = 10;

/** `onError` must not hear of a thread in the async context of whoever aborted a call. */
const cleanScope = new AsyncResource("rpcgen.watch");

/** Looks at a thread every `graceMs` while an aborted call goes on, and has it replaced. */
export class AbortWatch {
  isOverdue = false;
  readonly #thread: HandlerThread;
  readonly #job: Job;
  readonly #label: string;
  #timer: Timer | undefined = undefined;
  #blockedPeriods = 0;
  #wasWaiting = false;

  constructor(thread: HandlerThread, job: Job, label: string) {
    this.#thread = thread;
    this.#job = job;
    this.#label = label;
    cleanScope.runInAsyncScope(this.#beginPeriod, this);
  }

  stop(): void {
    stopTimer(this.#timer);
  }

  #beginPeriod(): void {
    const { activity, port, graceMs } = this.#thread;
    const isBlocked = activity.ping(port);
    const wasAlone = this.#isAlone();
    this.#timer = startTimer(() => {
      this.#check(isBlocked() ? activity.runningId : 0, wasAlone);
      this.#beginPeriod();
    }, graceMs);
  }

  /** @param blockerId The call that has the thread, if its event loop stood still all period. */
  #check(blockerId: number, wasAlone: boolean): void {
    const thread = this.#thread;
    const blocker = thread.jobs.get(blockerId);
    const isWaiting = blocker?.isWanted === true;
    this.#blockedPeriods = blocker?.isWanted === false ? this.#blockedPeriods + 1 : 0;
    // Behind a call that is wanted it cannot end, so its grace begins after that one.
    const isExcused = isWaiting || this.#wasWaiting;
    this.#wasWaiting = isWaiting;
    if (isExcused) return;

    this.isOverdue = true;
    const reason = new Error(
      `${this.#label} went on for ${thread.graceMs} ms after its abort (graceMs)`,
    );
    if (this.#blockedPeriods >= MAX_BLOCKED_PERIODS) thread.kill(reason);
    // A stream that has only just ended gets one period to clean up.
    else if (wasAlone && this.#isAlone()) thread.discard(reason);
    else thread.retire(reason);
  }

  #isAlone(): boolean {
    for (const job of this.#thread.jobs.values()) {
      if (job !== this.#job && !job.isOverdue) return false;
    }
    return true;
  }
}
