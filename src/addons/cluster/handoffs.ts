/**
 * node:cluster keeps each connection open until the worker that it was sent to answers, and takes
 * no care of a worker that ends first. It has no API for this, so its own messages are followed.
 */
import type { Worker } from "node:cluster";

interface ClusterMessage {
  readonly cmd?: string;
  readonly act?: string;
  /** Names the port. */
  readonly key?: string;
  readonly seq?: number;
  /** The `seq` of the message that this one answers. */
  readonly ack?: number;
  /** If true, node:cluster closes its copy of the connection. If not, it tries another worker. */
  accepted?: boolean;
}

const CLUSTER = "NODE_CLUSTER";

/** For each reader that is alive, the ports that it listens on. */
const portsOf = new Map<Worker, Set<string | undefined>>();

/** Closes the connections that were on their way to this worker, and that no worker will take. */
export function closeStrandedConnections(worker: Worker): void {
  const child = worker.process;
  const ports = new Set<string | undefined>();
  /** The port of each connection that it has not answered for, by `seq`. */
  const unanswered = new Map<number | undefined, string | undefined>();
  portsOf.set(worker, ports);

  const send = child.send?.bind(child) as (...args: unknown[]) => boolean;
  child.send = (message: unknown, ...rest: unknown[]): boolean => {
    const { cmd, act, key, seq, ack } = (message ?? {}) as ClusterMessage;
    if (cmd === CLUSTER && act === "newconn") unanswered.set(seq, key);
    else if (cmd === CLUSTER && ack !== undefined) ports.add(key); // the answer to its `listen`
    return send(message, ...rest);
  };

  child.prependListener("internalMessage", (message: ClusterMessage) => {
    if (message.cmd !== CLUSTER) return;
    if (message.act === "close") ports.delete(message.key);
    const key = unanswered.get(message.ack);
    if (!unanswered.delete(message.ack)) return;
    // What the last reader refuses as it drains would wait for ever.
    message.accepted ||= ![...portsOf.values()].some((others) => others.has(key));
  });

  worker.once("exit", () => {
    portsOf.delete(worker);
    // Node holds this back while a connection is on its way, and would keep the worker and the port.
    child.emit("disconnect");
    for (const ack of [...unanswered.keys()]) {
      child.emit("internalMessage", { cmd: CLUSTER, ack, accepted: true });
    }
  });
}
