import { LimitError } from "../../codec/limits.js";
import { unqualified } from "../../codec/resolution/schema.js";
import { Deadlines } from "../deadlines.js";
import { performance } from "../platform.js";
import { notExecuted } from "../rpc-error.js";
import { STREAM_WINDOW } from "../streams/flow.js";
import { LOCAL_ORIGIN, type Transport } from "../transport/transport.js";
import { Waiters, waitUntil } from "../waiting.js";
import { EARLY_REFUSAL_MS } from "../wire/envelope.js";
import type { Binding } from "./binding.js";
import { Bindings } from "./bindings.js";
import { CallQueue } from "./call-queue.js";
import type { ServerCall } from "./call.js";
import { CallerProtocols } from "./caller-protocols.js";
import { ServerConnection } from "./connection.js";
import type { Entrance } from "./greeter.js";
import { Handler } from "./handler.js";
import type { Lane } from "./lane.js";
import { Logins } from "./logins.js";
import { sendFailure } from "./responder.js";
import { RetryCache } from "./retry-cache.js";
import type { Settings } from "./settings.js";
import { Budgets } from "./shares.js";
import { Counters, MethodStats, type Stats } from "./stats.js";
import type { CreditPool } from "./uploads.js";

/** How long the last replies have to reach their callers, once every call has ended. */
const LAST_WRITES_MS = 500;

/** The heap that a call takes beside its values, with a handler that awaits, and with a stream. */
const CALL_HEAP_BYTES = 1024;
const STREAM_HEAP_BYTES = 4096;
/** The part of `maxBufferedBytes` that uploads get as credit before their handlers ask for it. */
const PREFETCH_SHARE = 1 / 4;

const NO_MEMORY = notExecuted(
  "RESOURCE_EXHAUSTED",
  "the server has no memory left for the call (maxDecodedBytes)",
);

/** Joins the stages, and holds what all connections share. */
export class Server implements CreditPool {
  readonly settings: Settings;
  readonly bindings = new Bindings();
  readonly budgets: Budgets;
  readonly logins: Logins;
  readonly callerProtocols: CallerProtocols;
  readonly counters = new Counters();
  readonly retryCache: RetryCache | undefined;
  readonly handler: Handler;
  isDraining = false;
  freeWindows: number;
  readonly #queue: CallQueue;
  /** All that are queued or running. */
  readonly #calls = new Deadlines<ServerCall>();
  readonly #connections = new Set<ServerConnection>();
  readonly #onDisconnected = new Waiters();
  #bufferedBytes = 0;

  constructor(settings: Settings) {
    this.settings = settings;
    this.budgets = new Budgets(settings);
    this.logins = new Logins(settings.handshakeTimeoutMs);
    this.callerProtocols = new CallerProtocols(this.bindings, this.budgets);
    this.freeWindows = Math.ceil((settings.maxBufferedBytes * PREFETCH_SHARE) / STREAM_WINDOW);
    if (settings.retryCacheBytes > 0) this.retryCache = new RetryCache(settings.retryCacheBytes);
    this.#queue = new CallQueue(settings, ({ crew }) =>
      crew ? crew.dispatch() : this.handler.makeRoom(),
    );
    this.handler = new Handler(this.#queue, settings, this.retryCache);
  }

  get freeBufferBytes(): number {
    return this.settings.maxBufferedBytes - this.#bufferedBytes;
  }

  get isShort(): boolean {
    return this.#bufferedBytes > this.settings.maxBufferedBytes * PREFETCH_SHARE;
  }

  accept(transport: Transport, entrance: Entrance): void {
    const connection = new ServerConnection(this, transport, entrance);
    this.#connections.add(connection);
    transport.start(connection);
  }

  forget(connection: ServerConnection): void {
    this.#connections.delete(connection);
    if (this.#connections.size === 0) this.#onDisconnected.wake();
  }

  enqueue(call: ServerCall, metadataBytes: number): void {
    const { route, session, arrivedAt, deadline } = call;
    const heapBytes = metadataBytes + (route.hasStream ? STREAM_HEAP_BYTES : CALL_HEAP_BYTES);
    const refusal = heapBytes > session.account.heapRoom ? NO_MEMORY : this.#queue.offer(call);
    if (refusal !== undefined) return sendFailure(call, refusal);
    const waitEnd = route.mustWait ? Infinity : arrivedAt + this.settings.maxQueueWaitMs;
    const lastStart = deadline - Math.min((deadline - arrivedAt) / 4, EARLY_REFUSAL_MS);
    call.expiry = Math.min(lastStart, waitEnd);
    call.holdHeap(heapBytes);
    if (route.isTell) session.account.tells++;
    session.users++;
    session.binding.callCount++;
    this.#calls.add(call);
  }

  /** The call has finished. */
  release(call: ServerCall): void {
    if (call.timerIndex < 0) return;
    const { startedAt, arrivedAt, session } = call;
    this.#calls.remove(call);
    this.#queue.release(call);
    call.releaseHeap();
    if (call.route.isTell) session.account.tells--;
    if (call.holdsSlot) this.handler.releaseSlot(session.lane);
    if (--session.binding.callCount === 0) session.binding.onIdle.wake();
    if (startedAt < 0) return;
    MethodStats.record(call.route.stats, startedAt - arrivedAt, performance.now() - startedAt);
  }

  setBlocked(lane: Lane, blocker: number, isBlocked: boolean): void {
    this.#queue.setBlocked(lane, blocker, isBlocked);
    this.handler.dispatchSoon();
  }

  /** Over the budget, the connections that hold the most are closed, strangers first. */
  buffer(change: number): void {
    const { maxBufferedBytes } = this.settings;
    if ((this.#bufferedBytes += change) <= maxBufferedBytes || change <= 0) return;
    const reason = new LimitError(`over ${maxBufferedBytes} bytes are held (maxBufferedBytes)`);
    const holders = [...this.#connections].filter(({ weight }) => weight > 0);
    holders.sort((a, b) => +a.isAuthenticated - +b.isAuthenticated || b.weight - a.weight);
    for (const connection of holders) {
      connection.destroy(reason);
      if (this.#bufferedBytes <= maxBufferedBytes) break;
    }
  }

  /** Takes no more calls from outside. Local ones go on, as handlers may need them to finish. */
  beginDrain(): void {
    this.isDraining = true;
    for (const connection of this.#connections) {
      if (connection.origin !== LOCAL_ORIGIN) connection.leave();
    }
  }

  /** Callers of its protocol that got "the only endpoint" before it came are sent to look anew. */
  bind(binding: Binding): void {
    this.bindings.add(binding);
    const isNamed = ({ name }: { name: string }): boolean =>
      unqualified(name) === unqualified(binding.protocol.name);
    for (const connection of this.#connections) {
      const { session } = connection;
      if (session === undefined || session.terms.endpoint !== undefined) continue;
      if (isNamed(session.protocol) && !isNamed(session.binding.protocol)) connection.leave();
    }
  }

  /** Sends the endpoint's callers away, so that they look for it anew. Its own calls go on. */
  dismiss(binding: Binding): void {
    for (const connection of this.#connections) {
      const { session } = connection;
      if (session?.binding === binding && !session.isSelf) connection.leave();
    }
  }

  abortCalls(binding: Binding): void {
    const { code, message } = binding.unavailable;
    for (const call of this.#calls.toArray()) {
      if (call.session.binding === binding) call.abort(code, message);
    }
  }

  /** Once no call is left. Replies may go out until `end`, and for a moment in any case. */
  async disconnect(end: number): Promise<void> {
    if (this.#connections.size === 0) return;
    const disconnected = this.#onDisconnected.wait();
    for (const connection of this.#connections) connection.leave();
    await waitUntil(Math.max(end, performance.now() + LAST_WRITES_MS), disconnected);
    for (const connection of this.#connections) connection.destroy();
    await disconnected;
  }

  stats(connections: number): Stats {
    const methods = this.bindings.all.flatMap(({ id, protocol, targets }) =>
      protocol.methods.map(({ name }) => [`${id}.${name}`, { ...targets.get(name)!.stats }]),
    );
    return {
      queueLength: this.#queue.size,
      runningCalls: this.#calls.size - this.#queue.size,
      connections,
      bufferedBytes: this.#bufferedBytes,
      retryCacheBytes: this.retryCache?.bytes ?? 0,
      ...this.counters,
      methods: Object.fromEntries(methods) as Stats["methods"],
    };
  }
}
