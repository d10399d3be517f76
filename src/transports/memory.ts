import { nextTick, nextTurn } from "../runtime/base/platform.js";
import type { Pipe, PipeEvents } from "../runtime/transport/pipe.js";
import type { Batch } from "../runtime/wire/batch.js";

/** One end of a pipe within the process. Each write waits for the event loop, as on a socket. */
class MemoryPipe implements Pipe {
  other!: MemoryPipe;
  backlog = 0;
  #events: PipeEvents | undefined = undefined;
  readonly #unsent: Uint8Array[] = [];
  #isPaused = false;
  #isDue = false;
  #state: "open" | "ending" | "closed" = "open";

  start(events: PipeEvents): void {
    this.#events = events;
    this.other.#sendSoon();
  }

  /** The other end keeps the bytes themselves, so the batch is never released. */
  write({ bytes }: Batch): void {
    if (this.#state !== "open") return;
    this.#unsent.push(bytes);
    this.backlog += bytes.length;
    this.#sendSoon();
  }

  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    if (!isPaused) this.other.#sendSoon();
  }

  end(): void {
    if (this.#state === "open") this.#state = "ending";
    this.#sendSoon();
  }

  destroy(reason?: Error): void {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.backlog = this.#unsent.length = 0;
    nextTick(() => this.#events?.onClose(reason));
    nextTurn(() => this.other.destroy());
  }

  #sendSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    nextTurn(() => this.#send());
  }

  #send(): void {
    const { other } = this;
    this.#isDue = false;
    for (let left = this.#unsent.length; left > 0 && this.#unsent.length > 0; left--) {
      if (other.#isPaused || other.#state === "closed" || other.#events === undefined) break;
      const bytes = this.#unsent.shift()!;
      this.backlog -= bytes.length;
      other.#events.onData(bytes);
    }
    if (this.#state === "ending" && this.#unsent.length === 0) this.destroy();
    else if (this.#state !== "closed") this.#events?.onProgress();
  }
}

export function memoryPipes(): [Pipe, Pipe] {
  const [a, b] = [new MemoryPipe(), new MemoryPipe()];
  a.other = b;
  b.other = a;
  return [a, b];
}
