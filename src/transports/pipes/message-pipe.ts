import { isBytes } from "../../codec/values.js";
import { nextTick } from "../../runtime/base/platform.js";
import type { Pipe, PipeEvents } from "../../runtime/transport/pipe.js";
import type { Batch } from "../../runtime/wire/batch.js";
import { ProtocolViolation } from "../../runtime/wire/frame-parser.js";
import type { Traffic } from "../origin.js";

/** What the pipes share whose peers exchange whole messages: a WebSocket's, and a port's. */
export abstract class MessagePipe implements Pipe {
  abstract readonly backlog: number;
  protected events: PipeEvents | undefined = undefined;
  protected isClosed = false;
  readonly #traffic: Traffic | undefined;

  constructor(traffic: Traffic | undefined) {
    this.#traffic = traffic;
  }

  abstract start(events: PipeEvents): void;
  abstract end(): void;
  protected abstract send(bytes: Uint8Array): void;
  /** Lets go of what the pipe runs on. It is called once. */
  protected abstract release(reason: Error | undefined): void;

  write({ bytes }: Batch): void {
    if (this.isClosed) return;
    if (this.#traffic) this.#traffic.bytesOut += bytes.length;
    try {
      this.send(bytes);
    } catch (error) {
      this.destroy(error as Error);
    }
  }

  /** It does not wait for the peer, which may be frozen. */
  destroy(reason?: Error): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.release(reason);
    nextTick(() => this.events?.onClose(reason));
  }

  protected receive(data: unknown): void {
    if (this.isClosed) return;
    const bytes = bytesOf(data);
    if (bytes === undefined) {
      const kind = typeof data === "string" ? "text" : "no bytes";
      return this.destroy(new ProtocolViolation(`a message is ${kind}, where Avro frames are due`));
    }
    if (this.#traffic) this.#traffic.bytesIn += bytes.length;
    this.events!.onData(bytes);
  }
}

/** Not by `instanceof`, as they may come from another realm. */
export function bytesOf(data: unknown): Uint8Array | undefined {
  if (isBytes(data)) return data;
  const isBuffer = Object.prototype.toString.call(data) === "[object ArrayBuffer]";
  return isBuffer ? new Uint8Array(data as ArrayBuffer) : undefined;
}
