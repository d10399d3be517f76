import { LimitError } from "../../codec/limits.js";
import { CLOSING } from "../base/errors.js";
import { List } from "../base/list.js";
import { performance } from "../base/platform.js";
import { Waiters, waitUntil } from "../base/waiting.js";
import type { Pipe } from "../transport/pipe.js";
import { Transport } from "../transport/transport.js";
import type { FrameReader } from "../wire/frame-parser.js";
import type { CallQueue } from "./call-queue.js";
import type { Budgets } from "./calls/budgets.js";
import { ServerConnection, type AcceptInfo, type ConnectionHost } from "./calls/connection.js";
import type { Router } from "./calls/handshake.js";
import { CallReader } from "./reader.js";
import type { Responder } from "./responder.js";

/** How long the last replies have to reach their callers, once every call has ended. */
const LAST_WRITES_MS = 500;

/** Stands before a connection's reader, and may hold its frames back. */
export type Gate = (reader: FrameReader, connection: ServerConnection) => FrameReader;

/** Stage 1: takes each caller's pipe, and gives it a `CallReader`. It keeps the open connections. */
export class Listener implements ConnectionHost {
  readonly budgets: Budgets;
  /** Not a `Set`, whose old tables would keep each finished HTTP exchange until a full collection. */
  readonly connections = new List<ServerConnection>();
  readonly #queue: CallQueue;
  readonly #responder: Responder;
  readonly #onDisconnected = new Waiters();

  constructor(queue: CallQueue, responder: Responder) {
    this.budgets = queue.budgets;
    this.#queue = queue;
    this.#responder = responder;
  }

  accept(pipe: Pipe, info: AcceptInfo, router: Router, gate?: Gate): void {
    const { settings } = this.budgets;
    const transport = new Transport(pipe, settings);
    const connection = new ServerConnection(transport, info, this);
    const reader = new CallReader(connection, router, this.#queue, this.#responder);
    this.connections.push(connection);
    // An HTTP server has timeouts of its own.
    const timeouts = info.isPersistent ? (info.timeouts ?? settings) : undefined;
    transport.start(gate?.(reader, connection) ?? reader, connection, timeouts);
  }

  /** Once no call is left. Replies may go out until `end`, and for a moment in any case. */
  async disconnect(end: number): Promise<void> {
    if (this.connections.size === 0) return;
    const disconnected = this.#onDisconnected.wait();
    for (const connection of this.connections.toArray()) connection.drain(CLOSING);
    await waitUntil(Math.max(end, performance.now() + LAST_WRITES_MS), disconnected);
    for (const connection of this.connections.toArray()) connection.destroy();
    await disconnected;
  }

  /** Over the limit, the connections that hold the most are closed, strangers first. */
  buffer(change: number): void {
    const { budgets } = this;
    const { maxBufferedBytes } = budgets.settings;
    if ((budgets.bufferedBytes += change) <= maxBufferedBytes || change <= 0) return;
    const reason = new LimitError(`over ${maxBufferedBytes} bytes are held (maxBufferedBytes)`);
    const holders = this.connections.toArray().filter(({ weight }) => weight > 0);
    holders.sort((a, b) => +b.isUnauthenticated - +a.isUnauthenticated || b.weight - a.weight);
    for (const connection of holders) {
      connection.destroy(reason);
      if (budgets.bufferedBytes <= maxBufferedBytes) break;
    }
  }

  onClosed(connection: ServerConnection, cause: Error | undefined): void {
    connection.list?.remove(connection);
    if (this.connections.size === 0) this.#onDisconnected.wake();
    // The errors of the network itself have a code, and are everyday events.
    if (cause === undefined || "code" in cause) return;
    const { peer } = connection;
    const message = `closed the connection from ${peer.address}: ${cause.message}`;
    const { report } = this.budgets.settings;
    connection.runInContext(() => report(new Error(message, { cause }), { peer }));
  }
}
