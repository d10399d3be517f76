import type { Capabilities } from "./capabilities.js";

/** How many calls a connection may have unanswered. Their serials stay below avsc's limit, 2^16. */
export const WINDOW_CALLS = 16_384;
/** A further call is sent only while the unanswered ones come to less than this. */
export const WINDOW_BYTES = 64 * 2 ** 20;

/** A connection's unanswered calls, each at a small number. An array costs a fraction of a `Map`. */
export class CallWindow<Call extends { readonly size: number }> {
  size = 0;
  maxCalls = WINDOW_CALLS;
  #maxBytes = WINDOW_BYTES;
  #bytes = 0;
  /** Serial 0 is the handshake's. */
  readonly #calls: (Call | undefined)[] = [undefined];
  readonly #freeIndexes: number[] = [];

  get isOpen(): boolean {
    return this.size < this.maxCalls && this.#bytes < this.#maxBytes;
  }

  /** The next free index. A window always uses this, or always uses the peer's serials. */
  get nextIndex(): number {
    return this.#freeIndexes.at(-1) ?? this.#calls.length;
  }

  narrow({ windowCalls = Infinity, windowBytes = Infinity }: Capabilities): void {
    this.maxCalls = Math.min(WINDOW_CALLS, windowCalls);
    this.#maxBytes = Math.min(WINDOW_BYTES, windowBytes);
  }

  add(index: number, call: Call): void {
    this.#freeIndexes.pop();
    this.#calls[index] = call;
    this.#bytes += call.size;
    this.size++;
  }

  get(index: number): Call | undefined {
    return this.#calls[index];
  }

  take(index: number): Call | undefined {
    const call = this.#calls[index];
    if (call === undefined) return undefined;
    this.#calls[index] = undefined;
    this.#freeIndexes.push(index);
    this.#bytes -= call.size;
    this.size--;
    return call;
  }

  toArray(): Call[] {
    return this.#calls.filter((call) => call !== undefined);
  }
}
