import { textOf } from "../../runtime/base/errors.js";
import { Timers } from "../../service/timers.js";

/** A thread or a process. Neither promise rejects. */
export interface Supervised {
  readonly ready: Promise<void>;
  /** Gives what ended it, with a message such as "exit code 1". */
  readonly ended: Promise<Error>;
  kill(reason?: Error): void;
}

export interface SupervisorOptions<M> {
  /** What messages call a member. */
  readonly label: string;
  /** The function by which a member's module says that it is ready. */
  readonly entry: string;
  readonly startTimeoutMs: number;
  readonly create: () => M;
  /** Hears of each member that ends unasked, and of each replacement that fails to start. */
  readonly onError: (error: Error) => void;
}

const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 5000;
/** For each member that is kept. An endless stream keeps a retired one for ever. */
const MAX_RETIRED = 4;

/** Keeps a number of threads or processes running. */
export class Supervisor<M extends Supervised> {
  /** Also those that are not ready yet. */
  readonly members = new Set<M>();
  readonly #options: SupervisorOptions<M>;
  readonly #timers = new Timers();
  /** Members that have been replaced but still run, and why. */
  readonly #retired = new Map<M, Error>();
  #count = 0;
  #isStopped = false;

  constructor(options: SupervisorOptions<M>) {
    this.#options = options;
  }

  /** Resolves to one of them once all are ready. If one fails first, none is left. */
  async start(count: number): Promise<M> {
    this.#count = count;
    try {
      const [first] = await Promise.all(Array.from({ length: count }, () => this.#launch()));
      return first!;
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** Resolves once all have ended. */
  async stop(end = (member: M): void => member.kill()): Promise<void> {
    this.#isStopped = true;
    this.#timers.stop();
    const members = [...this.members];
    for (const member of members) end(member);
    await Promise.all(members.map(({ ended }) => ended));
  }

  /** Replaces a member ahead of its end, unless too many are in that state. Says whether it did. */
  retire(member: M, cause: Error): boolean {
    if (this.#retired.size >= MAX_RETIRED * this.#count) return false;
    this.#retired.set(member, cause);
    const problem = `${this.#options.label} is replaced, and ends after its other calls`;
    this.#replace(new Error(`${problem}: ${textOf(cause)}`, { cause }), FIRST_DELAY_MS);
    return true;
  }

  async #launch(): Promise<M> {
    const { label, entry, startTimeoutMs, create } = this.#options;
    const member = create();
    this.members.add(member);
    void member.ended.then(() => this.members.delete(member));
    const giveUp = (): void =>
      member.kill(new Error(`no sign of it in ${startTimeoutMs} ms (startTimeoutMs)`));
    const timeout = this.#timers.schedule(giveUp, startTimeoutMs);
    const cause = await Promise.race([member.ready, member.ended]);
    timeout.cancel();
    if (cause) throw new Error(`${label} did not get to ${entry}(): ${textOf(cause)}`, { cause });
    void member.ended.then((cause) => this.#onEnd(member, cause));
    return member;
  }

  #onEnd(member: M, cause: Error): void {
    const { label, onError } = this.#options;
    const retirement = this.#retired.get(member);
    if (!this.#retired.delete(member)) {
      const error = new Error(`${label} has ended, and is replaced: ${textOf(cause)}`, { cause });
      this.#replace(error, FIRST_DELAY_MS);
    } else if (cause !== retirement && !this.#isStopped) {
      onError(new Error(`${label} has ended: ${textOf(cause)}`, { cause }));
    }
  }

  #replace(error: Error, delayMs: number): void {
    if (this.#isStopped) return;
    const retry = (fault: Error): void => this.#replace(fault, Math.min(2 * delayMs, MAX_DELAY_MS));
    this.#timers.schedule(() => void this.#launch().catch(retry), delayMs);
    this.#options.onError(error);
  }
}
