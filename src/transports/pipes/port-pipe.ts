import { nextTick } from "../../runtime/base/platform.js";
import type { PipeEvents } from "../../runtime/transport/pipe.js";
import type { Traffic } from "../origin.js";
import { bytesOf, MessagePipe } from "./message-pipe.js";

/** A MessagePort, a Worker, or a worker's global scope. Node's Worker has only `on` and `off`. */
export interface Port {
  postMessage(message: unknown, transfer: unknown[]): void;
  addEventListener?(type: string, listener: Listener): void;
  removeEventListener?(type: string, listener: Listener): void;
  on?(type: string, listener: Listener): unknown;
  off?(type: string, listener: Listener): unknown;
  /** Only a MessagePort has it. */
  start?(): void;
  close?(): void;
  /** Of Node's Worker. It is -1 once that has ended. */
  readonly threadId?: number;
}

type Listener = (event: never) => void;

/** Not every host tells a port that its peer has closed, so an empty message says so. */
export class PortPipe extends MessagePipe {
  /** A port takes all that it is given. The window and the streams' credit bound what is under way. */
  readonly backlog = 0;
  readonly #port: Port;
  readonly #listeners: [type: string, listener: Listener][];

  constructor(port: Port, traffic?: Traffic) {
    super(traffic);
    this.#port = port;
    const onMessage = (data: unknown): void => {
      if (bytesOf(data)?.length === 0) this.destroy();
      else this.receive(data);
    };
    const onEnd = (): void => this.destroy();
    this.#listeners = [
      [
        "message",
        port.addEventListener ? ({ data }: { data: unknown }) => onMessage(data) : onMessage,
      ],
      ["messageerror", () => this.receive(undefined)],
      ["close", onEnd],
      ["exit", onEnd],
    ];
    // What a running worker throws has a message, and leaves it running. On Node, a listener would hide it.
    const onError = (event: object): void => {
      if (!("message" in event)) this.destroy(new Error("the worker's script did not load"));
    };
    if (port.addEventListener) this.#listeners.push(["error", onError]);
  }

  start(events: PipeEvents): void {
    const port = this.#port;
    this.events = events;
    for (const listener of this.#listeners)
      (port.addEventListener ?? port.on)!.apply(port, listener);
    port.start?.();
    if (port.threadId === -1) this.destroy();
  }

  end(): void {
    this.destroy();
  }

  /** A copy, as a view would take all of its buffer along, with other calls in it. */
  protected send(bytes: Uint8Array): void {
    const own = new Uint8Array(bytes);
    this.#port.postMessage(own, [own.buffer]);
    if (this.events?.awaitsWrites) nextTick(() => this.events!.onProgress());
  }

  /** A worker is left running, as it is its owner's to end. */
  protected release(): void {
    const port = this.#port;
    port.postMessage(new Uint8Array(0), []);
    for (const listener of this.#listeners)
      (port.removeEventListener ?? port.off)!.apply(port, listener);
    if (port.start) port.close!();
  }
}
