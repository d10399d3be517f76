import { performance, startTimer, stopTimer } from "./platform.js";

/** Those who wait for one kind of event. */
export class Waiters {
  #resolvers: (() => void)[] = [];

  get isEmpty(): boolean {
    return this.#resolvers.length === 0;
  }

  wait(): Promise<void> {
    return new Promise((resolve) => this.#resolvers.push(resolve));
  }

  wake(): void {
    if (this.#resolvers.length > 0) for (const resolve of this.#resolvers.splice(0)) resolve();
  }
}

/** Waits for `work`, but not past `end` on the clock of `performance.now()`. Leaves no timer. */
export async function waitUntil(end: number, work: Promise<unknown>): Promise<void> {
  if (end <= performance.now()) return;
  let timer;
  const timeout = new Promise<void>((resolve) => {
    timer = startTimer(resolve, end - performance.now());
  });
  try {
    await Promise.race([work, timeout]);
  } finally {
    stopTimer(timer);
  }
}
