import { startIdleTimer, stopTimer, type Timer } from "../base/platform.js";
import { ProtocolViolation } from "../wire/frame-parser.js";
import type { Transport } from "./transport.js";

export interface Timeouts {
  readonly handshakeTimeoutMs: number;
  readonly idleTimeoutMs: number;
  readonly keepAliveMs: number;
  readonly stallTimeoutMs: number;
}

export interface Activity {
  /** Whether any call is unanswered. */
  readonly isBusy: boolean;
  /** Grows with every call. */
  readonly callCount: number;
  /** No call was made for the idle timeout. */
  onIdle(): void;
}

/** A frame that is still arriving must grow by this much in each stall timeout. */
const MIN_FRAME_PROGRESS = 64 * 1024;
const TICKS_PER_TIMEOUT = 4;

/** How long a condition has held with its progress mark unchanged. */
class Stopwatch {
  #mark = -1;
  #ms = 0;

  tick(ms: number, holds: boolean, mark: number): number {
    this.#ms = holds && mark === this.#mark ? this.#ms + ms : 0;
    this.#mark = holds ? mark : -1;
    return this.#ms;
  }
}

/**
 * Closes a connection that has stopped making progress. It reads counters that the transport keeps
 * anyway, and counts ticks in place of time, so a pause of this process is not blamed on the peer.
 */
export class Watchdog {
  readonly #timeouts: Timeouts;
  readonly #tickMs: number;
  #timer: Timer;
  readonly #handshake = new Stopwatch();
  readonly #frame = new Stopwatch();
  readonly #write = new Stopwatch();
  readonly #pause = new Stopwatch();
  readonly #silence = new Stopwatch();
  readonly #idle = new Stopwatch();

  constructor(timeouts: Timeouts, transport: Transport, activity: Activity) {
    const { handshakeTimeoutMs, idleTimeoutMs, keepAliveMs, stallTimeoutMs } = timeouts;
    const shortest = Math.min(handshakeTimeoutMs, idleTimeoutMs, keepAliveMs, stallTimeoutMs);
    this.#timeouts = timeouts;
    this.#tickMs = Math.min(Math.ceil(shortest / TICKS_PER_TIMEOUT), 60_000);
    const tick = (): void => {
      this.#timer = startIdleTimer(tick, this.#tickMs);
      this.#tick(transport, activity);
    };
    this.#timer = startIdleTimer(tick, this.#tickMs);
  }

  stop(): void {
    stopTimer(this.#timer);
  }

  #tick(transport: Transport, activity: Activity): void {
    const stall = this.#findStall(transport);
    if (stall !== undefined) return transport.destroy(new ProtocolViolation(stall));
    if (!transport.isEstablished) return;

    const { keepAliveMs, idleTimeoutMs } = this.#timeouts;
    const isQuiet = !activity.isBusy && transport.parser.heldBytes === 0 && transport.backlog === 0;
    if (this.#idle.tick(this.#tickMs, isQuiet, activity.callCount) >= idleTimeoutMs)
      activity.onIdle();

    // A ping would wait behind a backlog, which has a timeout of its own.
    const expectsBytes = activity.isBusy && !transport.isPaused && transport.backlog === 0;
    const silentMs = this.#silence.tick(this.#tickMs, expectsBytes, transport.bytesIn);
    if (silentMs >= keepAliveMs && transport.ping() && silentMs >= 2 * keepAliveMs) {
      transport.destroy(new Error(`the peer answered no ping for ${keepAliveMs} ms (keepAliveMs)`));
    }
  }

  #findStall(transport: Transport): string | undefined {
    const { handshakeTimeoutMs, stallTimeoutMs } = this.#timeouts;
    const { isPaused, backlog, bytesTaken, parser } = transport;
    const ms = this.#tickMs;
    const limit = `${stallTimeoutMs} ms (stallTimeoutMs)`;
    if (this.#handshake.tick(ms, !transport.isEstablished, 0) >= handshakeTimeoutMs) {
      return `no handshake within ${handshakeTimeoutMs} ms (handshakeTimeoutMs)`;
    }
    const inputMark = parser.frameCount + Math.floor(transport.bytesIn / MIN_FRAME_PROGRESS);
    if (this.#frame.tick(ms, parser.heldBytes > 0 && !isPaused, inputMark) >= stallTimeoutMs) {
      return `a frame made too little progress in ${limit}`;
    }
    if (this.#write.tick(ms, backlog > 0, bytesTaken) >= stallTimeoutMs) {
      return `the peer read too little in ${limit}`;
    }
    const anyMark = parser.frameCount + bytesTaken;
    if (this.#pause.tick(ms, isPaused && backlog === 0, anyMark) >= stallTimeoutMs) {
      return `the peer's calls filled its window for ${limit}`;
    }
    return undefined;
  }
}
