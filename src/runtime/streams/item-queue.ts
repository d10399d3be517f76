import { entryOf, List, type Entry } from "../base/list.js";
import type { Pacer } from "./pacer.js";

interface ReadingHooks {
  /** Runs at the first `next()`, as a generator's body would. */
  onStart?(): void;
  /** Runs before an item is handed out. If it throws, the stream ends with that error. */
  onItem?(): void;
  /** Runs when the reader has to wait for an item. */
  onEmpty?(): void;
  /** Runs if the reader leaves before the end. */
  onStop(): void;
}

const DONE: IteratorResult<unknown> = Object.freeze({ done: true, value: undefined });

/** The reading end of a stream. Items wait undecoded, so memory is what flow control allows. */
export class ItemQueue implements AsyncIterableIterator<unknown> {
  readonly #entries = new List<Entry<() => unknown>>();
  readonly #readers: ((result: Promise<IteratorResult<unknown>>) => void)[] = [];
  readonly #hooks: ReadingHooks;
  readonly #pacer: Pacer | undefined;
  #awaitsTurn = false;
  #isStarted = false;
  #rest: Iterator<unknown> | undefined = undefined;

  /** @param pacer Keeps a reader that never waits from holding the event loop. */
  constructor(hooks: ReadingHooks, pacer?: Pacer) {
    this.#hooks = hooks;
    this.#pacer = pacer;
  }

  get #isEmpty(): boolean {
    return this.#entries.size === 0 && this.#rest === undefined;
  }

  /** `take` runs when the item is read. If it throws, the stream ends with that error. */
  push(take: () => unknown): void {
    if (this.#rest !== undefined) return;
    this.#entries.push(entryOf(take));
    this.#answerReaders();
  }

  /** @param rest Items that come after those that were pushed. */
  end(rest: Iterable<unknown> = []): void {
    if (this.#rest !== undefined) return;
    this.#rest = rest[Symbol.iterator]();
    this.#answerReaders();
  }

  /** The error is thrown after the items that came before it. */
  fail(error: unknown): void {
    this.push(() => {
      throw error;
    });
    this.end();
  }

  /** Drops the items that have not been read. */
  clear(): void {
    while (this.#entries.shift());
  }

  next(): Promise<IteratorResult<unknown>> {
    if (!this.#isStarted) {
      this.#isStarted = true;
      this.#hooks.onStart?.();
    }
    if (this.#readers.length === 0 && !this.#isEmpty && this.#mayGo()) return this.#take();
    return new Promise((answer) => {
      this.#readers.push(answer);
      this.#answerReaders();
    });
  }

  return(): Promise<IteratorResult<unknown>> {
    const wasOpen = this.#rest === undefined;
    this.#isStarted = true;
    this.#rest = undefined;
    this.clear();
    this.end();
    if (wasOpen) this.#hooks.onStop();
    return Promise.resolve(DONE);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  #mayGo(): boolean {
    return this.#pacer?.mayGo() ?? true;
  }

  #answerReaders(hasTurn = false): void {
    for (; this.#readers.length > 0 && !this.#awaitsTurn; hasTurn = false) {
      if (this.#isEmpty) return this.#hooks.onEmpty?.();
      if (hasTurn || this.#mayGo()) this.#readers.shift()!(this.#take());
      else void this.#awaitTurn();
    }
  }

  async #awaitTurn(): Promise<void> {
    this.#awaitsTurn = true;
    await this.#pacer!.wait();
    this.#awaitsTurn = false;
    this.#answerReaders(true);
  }

  #take(): Promise<IteratorResult<unknown>> {
    const entry = this.#entries.shift();
    try {
      const result = entry ? { done: false, value: entry.value() } : this.#rest!.next();
      if (!result.done) this.#hooks.onItem?.();
      return Promise.resolve(result as IteratorResult<unknown>);
    } catch (error) {
      void this.return();
      return Promise.reject(error);
    }
  }
}
