import { performance, startTimer, stopTimer, type Timer } from "../../runtime/base/platform.js";

/** As in ZooKeeper's own clients. The rest of the timeout is the margin before another may lead. */
const LEASE_SHARE = 2 / 3;
const BEATS_PER_TIMEOUT = 6;

/** The wall clock is there for a machine that slept, which stops the other one. */
export interface Moment {
  readonly steady: number;
  readonly wall: number;
}

export function now(): Moment {
  return { steady: performance.now(), wall: Date.now() };
}

/**
 * The time for which ZooKeeper is sure not to expire a session. It is read from the clocks, because
 * after a pause the process may handle its sockets before its timers.
 */
export class Lease {
  /** The least time from the end of one renewal to the start of the next. */
  readonly pauseMs: number;
  readonly #timeoutMs: number;
  readonly #onLapse: () => void;
  /** When the last two renewals began, the earlier first. */
  #beats: readonly [Moment, Moment];
  #end = Infinity;
  #wallEnd = Infinity;
  #timer: Timer | undefined = undefined;

  /** @param askedAt No later than the server began the session's timeout. */
  constructor(timeoutMs: number, askedAt: Moment, onLapse: () => void) {
    this.pauseMs = timeoutMs / BEATS_PER_TIMEOUT;
    this.#timeoutMs = timeoutMs;
    this.#onLapse = onLapse;
    this.#beats = [askedAt, askedAt];
    this.#extend(now());
  }

  get isHeld(): boolean {
    return performance.now() < this.#end && Date.now() < this.#wallEnd;
  }

  /** It counts from before the proof was asked for, as the answer may have been held up. */
  async renew(prove: () => Promise<unknown>): Promise<void> {
    const beat = now();
    await prove();
    if (!this.isHeld) return;
    this.#extend(beat);
    this.#beats = [this.#beats[1], beat];
  }

  end(): void {
    stopTimer(this.#timer);
    this.#end = -Infinity;
  }

  /**
   * A request that a follower forwards does not restart the session's timeout. The follower's next
   * report to its leader does, up to half a tick later: a quarter of the shortest timeout. So only
   * the beat of two pauses ago is sure to have counted, which matters after a gap in the beats.
   */
  #extend(beat: Moment): void {
    const [counted] = this.#beats;
    const endBy = (clock: keyof Moment): number =>
      Math.min(beat[clock] + this.#timeoutMs * LEASE_SHARE, counted[clock] + this.#timeoutMs);
    this.#end = endBy("steady");
    this.#wallEnd = endBy("wall");
    stopTimer(this.#timer);
    this.#timer = startTimer(this.#onLapse, this.#end - performance.now());
  }
}
