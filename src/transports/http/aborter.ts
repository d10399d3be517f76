/** Breaks off one attempt. It is an `AbortController` without the signal, which takes 4 µs to make. */
export class Aborter {
  isAborted = false;
  reason: Error | undefined = undefined;
  #listeners: (() => void)[] = [];

  abort(reason?: Error): void {
    if (this.isAborted) return;
    this.isAborted = true;
    this.reason = reason;
    for (const listener of this.#listeners.splice(0)) listener();
  }

  /** Runs `listener` now if it has been aborted already. */
  whenAborted(listener: () => void): void {
    if (this.isAborted) listener();
    else this.#listeners.push(listener);
  }
}

export function abortError({ reason }: Aborter): Error {
  return reason ?? new Error("the request was aborted");
}
