import { startIdleTimer, stopTimer, type Timer } from "../platform.js";
import { ProtocolViolation } from "../wire/frame-parser.js";
import type { TransportEvents } from "./transport.js";

export interface Timeouts {
  readonly handshakeTimeoutMs: number;
  readonly idleTimeoutMs: number;
  readonly keepAliveMs: number;
  readonly stallTimeoutMs: number;
}

/** Counters that a transport keeps anyway, so that watching costs the hot path nothing. */
export interface Vitals {
  readonly isEstablished: boolean;
  readonly isPaused: boolean;
  readonly bytesIn: number;
  readonly frameCount: number;
  readonly partialBytes: number;
  readonly writesDone: number;
  readonly backlog: number;
  destroy(reason: Error): void;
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
 * Closes a connection that has stopped making progress. It counts its own ticks and never reads a
 * clock, so a pause of this process is not blamed on the peer.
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

  constructor(timeouts: Timeouts, vitals: Vitals, events: TransportEvents) {
    const { handshakeTimeoutMs, idleTimeoutMs, keepAliveMs, stallTimeoutMs } = timeouts;
    const shortest = Math.min(handshakeTimeoutMs, idleTimeoutMs, keepAliveMs, stallTimeoutMs);
    this.#timeouts = timeouts;
    this.#tickMs = Math.min(Math.ceil(shortest / TICKS_PER_TIMEOUT), 60_000);
    const tick = (): void => {
      this.#timer = startIdleTimer(tick, this.#tickMs);
      this.#tick(vitals, events);
    };
    this.#timer = startIdleTimer(tick, this.#tickMs);
  }

  stop(): void {
    stopTimer(this.#timer);
  }

  #tick(vitals: Vitals, events: TransportEvents): void {
    const stall = this.#findStall(vitals);
    if (stall !== undefined) return vitals.destroy(new ProtocolViolation(stall));
    if (!vitals.isEstablished) return;

    const { keepAliveMs, idleTimeoutMs } = this.#timeouts;
    const isQuiet = !events.isBusy && vitals.partialBytes === 0 && vitals.backlog === 0;
    if (this.#idle.tick(this.#tickMs, isQuiet, events.callCount) >= idleTimeoutMs) events.onIdle();

    // A ping would wait behind a backlog, which has a timeout of its own.
    const expectsBytes = events.isBusy && !vitals.isPaused && vitals.backlog === 0;
    const silentMs = this.#silence.tick(this.#tickMs, expectsBytes, vitals.bytesIn);
    if (silentMs >= keepAliveMs && events.ping() && silentMs >= 2 * keepAliveMs) {
      vitals.destroy(new Error(`the peer answered no ping for ${keepAliveMs} ms (keepAliveMs)`));
    }
  }

  #findStall(vitals: Vitals): string | undefined {
    const { handshakeTimeoutMs, stallTimeoutMs } = this.#timeouts;
    const { isPaused, partialBytes, backlog } = vitals;
    const ms = this.#tickMs;
    const limit = `${stallTimeoutMs} ms (stallTimeoutMs)`;
    if (this.#handshake.tick(ms, !vitals.isEstablished, 0) >= handshakeTimeoutMs) {
      return `no handshake within ${handshakeTimeoutMs} ms (handshakeTimeoutMs)`;
    }
    const inputMark = vitals.frameCount + Math.floor(vitals.bytesIn / MIN_FRAME_PROGRESS);
    if (this.#frame.tick(ms, partialBytes > 0 && !isPaused, inputMark) >= stallTimeoutMs) {
      return `a frame made too little progress in ${limit}`;
    }
    if (this.#write.tick(ms, backlog > 0, vitals.writesDone) >= stallTimeoutMs) {
      return `the peer read too little in ${limit}`;
    }
    const anyMark = vitals.frameCount + vitals.writesDone;
    if (this.#pause.tick(ms, isPaused && backlog === 0, anyMark) >= stallTimeoutMs) {
      return `the peer's calls filled its window for ${limit}`;
    }
    return undefined;
  }
}
