import { defineMethod, type Method } from "../../codec/method.js";
import type { Channel } from "../../codec/stub.js";

/**
 * An endpoint's `runAsync` and `callAsync` work, as calls to itself that carry a number. So it keeps
 * its order among the endpoint's calls to `self`, and waits in the same queue.
 */
export class Tasks {
  readonly method: Method;
  readonly #waiting = new Map<number, () => unknown>();
  #lastId = 0;

  /** @param index One that no method of the protocol has. */
  constructor(index: number) {
    this.method = defineMethod({
      index,
      name: "callAsync()", // no Avro name, so no protocol can have it
      kind: "ask",
      writeRequest: (writer, [id]) => writer.safeLong(id, "id"),
      readRequest: (reader) => [reader.safeLong()],
      invoke: (_handlers, [id]: [number]) => this.#waiting.get(id)?.(),
    });
  }

  /** Values and errors pass by reference, as they never leave the endpoint. */
  async run<T>(task: () => T, channel: Channel): Promise<T> {
    const id = ++this.#lastId;
    let result!: Promise<T>;
    this.#waiting.set(id, () => {
      result = new Promise((resolve) => resolve(task()));
      return result.catch(() => {});
    });
    try {
      await channel.ask(this.method, [id]);
    } finally {
      this.#waiting.delete(id);
    }
    return result;
  }
}
