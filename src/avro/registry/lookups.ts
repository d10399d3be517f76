import { isBadData } from "../checks.js";
import { RegistryError } from "./errors.js";
import type { Ask, RestClient } from "./rest-client.js";

const MAX_KEPT = 4096;
const MAX_RUNNING = 8;
/** How long the same unknown id is refused without asking again. */
const REFUSAL_MS = 2000;
/** After a burst of failures, one more lookup is let through in each interval. */
const FAILURE_BURST = 32;
const FAILURE_INTERVAL_MS = 100;
/** Other failures concern one subject or id, and say nothing of the next. */
const FOR_EVERYONE = ["UNAVAILABLE", "DEADLINE_EXCEEDED", "UNAUTHENTICATED"];

/** Keeps answers, shares a lookup among those who wait for it, and bounds the rate of failing ones. */
export class Lookups<T> {
  readonly #answers = new Map<string, Promise<T>>();
  /** Those that have not succeeded are apart, so that made-up ids push no answer out. */
  readonly #attempts = new Map<string, Promise<T>>();
  readonly #waiting: (() => void)[] = [];
  #running = 0;
  /** Each failure moves this on by an interval. */
  #forgivenAt = 0;
  #lastFailure: unknown;

  /** The client's deadline starts at once, so it covers the wait for a turn. */
  get(key: string, client: RestClient, lookUp: (ask: Ask) => Promise<T>): Promise<T> {
    const known = this.#answers.get(key) ?? this.#attempts.get(key);
    if (known) return known;
    const answer = keep(this.#attempts, key, this.#run(client.start(), lookUp));
    const forget = (): boolean => this.#attempts.delete(key);
    answer.then(
      () => void (keep(this.#answers, key, answer), forget()),
      (error) => (isBadData(error) ? setTimeout(forget, REFUSAL_MS).unref() : forget()),
    );
    return answer;
  }

  async #run(ask: Ask, lookUp: (ask: Ask) => Promise<T>): Promise<T> {
    if (this.#running < MAX_RUNNING) this.#running++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      this.#checkFailures();
      return await lookUp(ask).catch((error: unknown) => {
        this.#forgivenAt = Math.max(this.#forgivenAt, performance.now()) + FAILURE_INTERVAL_MS;
        throw (this.#lastFailure = error);
      });
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }

  #checkFailures(): void {
    if (this.#forgivenAt - performance.now() < FAILURE_BURST * FAILURE_INTERVAL_MS) return;
    const last = this.#lastFailure;
    if (last instanceof RegistryError && FOR_EVERYONE.includes(last.code)) throw last;
    const message =
      "too many unknown schema ids or subjects came lately, so the registry was not asked: retry";
    throw new RegistryError("RESOURCE_EXHAUSTED", message);
  }
}

/** Adds an entry, and drops the oldest of too many. */
export function keep<K, V>(map: Map<K, V>, key: K, value: V): V {
  if (map.set(key, value).size > MAX_KEPT) map.delete(map.keys().next().value!);
  return value;
}
