import { MessageChannel, Worker, type MessagePort } from "node:worker_threads";
import type { Limits } from "../../codec/limits.js";
import type { Protocol } from "../../codec/protocol.js";
import { startTimer, stopTimer, type Timer } from "../../runtime/base/platform.js";
import type { Supervised } from "../supervision/supervisor.js";
import { Activity } from "./activity.js";
import type { Job } from "./job.js";
import type { Cancel, FromThread, Ready, Setup } from "./messages.js";

export interface ThreadOptions {
  readonly path: string;
  readonly protocol: Protocol;
  readonly limits: Limits;
  readonly graceMs: number;
  /** Whether it may be given several calls at once. */
  readonly isShared: boolean;
  /** Asks for a replacement while it still runs. Returns whether one comes. */
  readonly onRetire: (thread: HandlerThread, reason: Error) => boolean;
  /** It has become ready, or one of its calls has ended. */
  readonly onRoom: () => void;
}

/** The service's end of one thread. */
export class HandlerThread implements Supervised {
  readonly ready: Promise<void>;
  readonly ended: Promise<Error>;
  readonly port: Worker;
  readonly graceMs: number;
  readonly activity = new Activity();
  /** From when it is sent a call until that ends in the thread, which may be after its abort. */
  readonly jobs = new Map<number, Job>();
  /** Those of its jobs that are no streams. */
  load = 0;
  /** The methods that have a handler. */
  keys: readonly string[] = [];
  readonly #options: ThreadOptions;
  readonly #cancels: MessagePort;
  /** Why it was replaced, if it only finishes its calls. */
  #retirement: Error | undefined = undefined;
  #killTimer: Timer | undefined = undefined;
  #hasLoaded = false;
  #lastId = 0;
  #reason: Error | undefined = undefined;

  constructor(options: ThreadOptions) {
    const { port1, port2 } = new MessageChannel();
    const { limits, isShared } = options;
    const rpcgen: Setup = { limits, isShared, cancels: port2, cells: this.activity.cells };
    this.#options = options;
    this.graceMs = options.graceMs;
    this.#cancels = port1;
    this.port = new Worker(options.path, { workerData: { rpcgen }, transferList: [port2] });
    this.ready = new Promise((resolve) => {
      // The thread's own code may post anything, as Node's watch mode does.
      this.port.on("message", (message: FromThread | undefined) => {
        if (message?.kind === "ready") this.#onReady(message, resolve);
        else if (message) this.jobs.get(message.id)?.receive(message);
      });
    });
    this.port.on("error", (error: unknown) => {
      this.kill(error instanceof Error ? error : new Error(String(error)));
    });
    // Node delivers the thread's last messages before this.
    this.ended = new Promise((resolve) => {
      this.port.once("exit", (code) => {
        resolve((this.#reason ??= new Error(`exit code ${code}`)));
        this.#cancels.close();
        stopTimer(this.#killTimer);
        for (const job of this.jobs.values()) job.onThreadEnd();
      });
    });
  }

  /** Whether it may be given calls. */
  get isReady(): boolean {
    return this.#hasLoaded && this.#reason === undefined && this.#retirement === undefined;
  }

  /** Returns the job's id. */
  add(job: Job): number {
    this.jobs.set(++this.#lastId, job);
    if (!job.isStream) this.load++;
    return this.#lastId;
  }

  remove(id: number): void {
    const job = this.jobs.get(id)!;
    if (!job.isStream) this.load--;
    this.jobs.delete(id);
    if (this.#retirement !== undefined && this.#reason === undefined && this.jobs.size === 0) {
      // A stream's source may still be cleaning up.
      this.#killTimer = startTimer(() => this.kill(this.#retirement), this.graceMs);
    }
    this.#options.onRoom();
  }

  /** Ends it, as no call on it is wanted any more. */
  discard(reason: Error): void {
    this.kill(this.#retirement ?? reason);
  }

  /** Has another thread take its place, and ends once its calls are over. */
  retire(reason: Error): void {
    if (this.isReady && this.#options.onRetire(this, reason)) this.#retirement = reason;
  }

  cancel(cancel: Cancel): void {
    this.#cancels.postMessage(cancel);
  }

  kill(reason: Error = new Error("its endpoint has stopped")): void {
    this.#reason ??= reason;
    void this.port.terminate();
  }

  #onReady({ text, keys }: Ready, resolve: () => void): void {
    const { protocol, onRoom } = this.#options;
    if (text !== protocol.text) {
      this.kill(new Error(`its protocol is not the ${protocol.name} that the service has`));
    }
    if (this.#reason !== undefined) return;
    this.keys = keys;
    this.#hasLoaded = true;
    resolve();
    onRoom();
  }
}
