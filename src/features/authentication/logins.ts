import { startIdleTimer, stopTimer } from "../../runtime/base/platform.js";

/** The heap that all callers share while `authenticate` has not answered. */
const MAX_BYTES = 32 * 2 ** 20;
/** One caller may take this part of what is left, so large credentials are refused first. */
const MAX_SHARE = 1 / 16;
const LOGIN_OVERHEAD = 1024;

/** The budget of callers who are not authenticated yet. */
export class Logins {
  readonly #timeoutMs: number;
  #freeBytes = MAX_BYTES;

  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  /**
   * Returns the function that gives the bytes back, or `undefined` if there is no room. They outlast
   * the caller's connection, as the hook still holds them, but not a hook that never answers.
   */
  reserve(heapBytes: number): (() => void) | undefined {
    let bytes = heapBytes + LOGIN_OVERHEAD;
    if (bytes > this.#freeBytes * MAX_SHARE) return undefined;
    const release = (): void => {
      stopTimer(timer);
      this.#freeBytes += bytes;
      bytes = 0;
    };
    const timer = startIdleTimer(release, this.#timeoutMs);
    this.#freeBytes -= bytes;
    return release;
  }
}
