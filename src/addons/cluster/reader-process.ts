import cluster, { type Worker } from "node:cluster";
import { startTimer, stopTimer } from "../../runtime/base/platform.js";
import type { Listening } from "../../transports/tcp/ports.js";
import type { Supervised } from "../supervision/supervisor.js";
import { closeStrandedConnections } from "./handoffs.js";
import { PORT_VARIABLE, type Message, type Port } from "./messages.js";

/** After the grace period, the time for last replies and `onStop` hooks. */
const EXIT_MS = 2000;

/** The primary's end of one reader. */
export class ReaderProcess implements Supervised {
  readonly ready: Promise<void>;
  readonly ended: Promise<Error>;
  listening: Listening | undefined = undefined;
  readonly #worker: Worker;
  #reason: Error | undefined = undefined;

  constructor(path: string, port: Port) {
    const worker = (this.#worker = fork(path, { [PORT_VARIABLE]: JSON.stringify(port) }));
    closeStrandedConnections(worker);
    this.ready = new Promise((resolve) => {
      worker.on("message", (message: Message | null) => {
        if (message?.rpcgen !== "listening") return;
        this.listening = message.listening;
        resolve();
      });
    });
    this.ended = new Promise((resolve) => {
      worker.once("exit", (code, signal) => {
        resolve(this.#reason ?? new Error(signal ? `signal ${signal}` : `exit code ${code}`));
      });
      // A process that could not be made never exits. Other errors are writes to a dying one.
      worker.on("error", (error) => worker.process.pid === undefined && resolve(error));
    });
  }

  /** Lets it drain, and kills it if it does not end. */
  close(graceMs: number): void {
    // JSON has no Infinity.
    const message: Message = { rpcgen: "close", graceMs: Math.min(graceMs, Number.MAX_VALUE) };
    // One that is still loading would miss a message.
    if (this.listening === undefined) this.#worker.process.kill("SIGTERM");
    else this.#worker.send(message);
    const timer = startTimer(() => this.kill(), graceMs + EXIT_MS);
    void this.ended.then(() => stopTimer(timer));
  }

  kill(reason?: Error): void {
    this.#reason ??= reason;
    this.#worker.process.kill("SIGKILL");
  }
}

/** node:cluster has one set of settings for the whole process, so they are put back. */
function fork(exec: string, env: Record<string, string>): Worker {
  const before = { exec: process.argv[1], ...cluster.settings };
  // Not the default on Windows, which leaves most connections to a few processes.
  cluster.schedulingPolicy = cluster.SCHED_RR;
  cluster.setupPrimary({ exec });
  try {
    return cluster.fork(env);
  } finally {
    cluster.setupPrimary(before);
  }
}
