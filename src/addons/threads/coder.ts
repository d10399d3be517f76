import type { Read, Write } from "../../codec/codec.js";
import type { Limits } from "../../codec/limits.js";
import type { Method } from "../../codec/method.js";
import { Reader } from "../../codec/reader.js";
import { writeBytes } from "../../codec/writer-pool.js";

/** Turns values into bytes that have their memory to themselves, and back, within limits. */
export class Coder {
  readonly #limits: Limits;
  readonly #reader = new Reader();

  constructor(limits: Limits) {
    this.#limits = this.#reader.limits = limits;
  }

  encodeRequest(method: Method, args: readonly unknown[]): Uint8Array {
    return writeBytes(this.#limits, method.writeRequest, args);
  }

  /** @param index Given for an item of the stream named `key`. */
  encode(write: Write, value: unknown, key: string, index?: number): Uint8Array {
    return writeBytes(
      this.#limits,
      (writer) => {
        if (index !== undefined) writer.enter(key);
        write(writer, value, index ?? key);
      },
      undefined,
    );
  }

  decode<T>(read: Read<T>, bytes: Uint8Array): T {
    try {
      return read(this.#reader.open(bytes, 0, bytes.length, true));
    } finally {
      this.#reader.close();
    }
  }
}
