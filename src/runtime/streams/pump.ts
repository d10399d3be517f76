import { describeValue } from "../../codec/describe.js";
import { Pacer } from "./pacer.js";

export type Source = AsyncIterable<unknown> | Iterable<unknown>;

export interface Sink {
  /** Returns the credit that the item used, or throws the encoder's error. */
  item(value: unknown, index: number): number;
  /** `item` threw, and the source has been stopped. */
  badItem(cause: unknown): void;
  end(): void;
  /** The source threw. */
  error(error: unknown): void;
  /** The source threw after it was stopped, as in its clean-up. */
  lateError?(error: unknown): void;
}

export function isSource(value: unknown): value is Source {
  if (typeof value !== "object" || value === null) return false;
  return Symbol.asyncIterator in value || Symbol.iterator in value;
}

export function notASource(key: string, value: unknown): TypeError {
  return new TypeError(`${key}: expected an AsyncIterable, got ${describeValue(value)}`);
}

/** The writing end of a stream: pulls items from the user's iterable, and only while it has credit. */
export class Pump {
  readonly #sink: Sink;
  readonly #pacer: Pacer;
  #credit: number;
  /** Ends the source, for as long as it has not ended by itself. */
  #close: (() => void) | undefined = undefined;
  #resume: (() => void) | undefined = undefined;
  #isStopped = false;

  constructor(sink: Sink, credit: number, pacer = new Pacer()) {
    this.#sink = sink;
    this.#credit = credit;
    this.#pacer = pacer;
  }

  /** Every step of the source, and its clean-up, runs in the async context of this call. */
  async run(source: Source): Promise<void> {
    try {
      const iterator =
        Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
      const stopped = new Promise<void>((close) => (this.#close = close));
      const lateError = (error: unknown): void => this.#sink.lateError?.(error);
      stopped.then(() => iterator.return?.()).catch(lateError);
      // A Node stream's iterator heeds `return()` only between items, so it is disposed of as well.
      const disposable = source as Partial<AsyncDisposable>;
      stopped.then(() => disposable[Symbol.asyncDispose]?.()).catch(lateError);
      if (this.#isStopped) this.stop();
      else await this.#pull(iterator);
    } catch (error) {
      this.#close = undefined;
      if (this.#isStopped) this.#sink.lateError?.(error);
      else this.#sink.error(error);
    }
  }

  grant(credit: number): void {
    this.#credit += credit;
    this.#resume?.();
  }

  /** Ends the source without waiting: a generator's `return()` queues behind a pending `next()`. */
  stop(): void {
    this.#isStopped = true;
    this.#resume?.();
    this.#close?.();
  }

  async #pull(iterator: AsyncIterator<unknown> | Iterator<unknown>): Promise<void> {
    const pacer = this.#pacer;
    for (let index = 0; ; index++) {
      while (this.#credit <= 0 && !this.#isStopped) {
        await new Promise<void>((resume) => (this.#resume = resume));
      }
      if (!this.#isStopped && !pacer.mayGo()) await pacer.wait();
      if (this.#isStopped) return;
      const { done, value } = await iterator.next();
      // Many sources may have been waiting, and yield all at once.
      while (!done && !this.#isStopped && pacer.isCongested) await pacer.wait();
      if (this.#isStopped) return;
      if (done) break;
      this.#send(value, index);
    }
    this.#close = undefined;
    this.#sink.end();
  }

  #send(value: unknown, index: number): void {
    try {
      const cost = this.#sink.item(value, index);
      this.#credit -= cost;
      this.#pacer.onSent(cost);
    } catch (cause) {
      this.stop();
      this.#sink.badItem(cause);
    }
  }
}
