import { failureOf, type Failure } from "../../runtime/base/errors.js";
import { startIdleTimer, stopTimer, type Timer } from "../../runtime/base/platform.js";
import { describeLoss, type ConnectionOwner } from "../../runtime/client/connection.js";
import type { LinkSettings } from "../../runtime/client/link.js";
import type { Timeouts } from "../../runtime/transport/watchdog.js";
import { Aborter } from "../../transports/http/aborter.js";
import type { HttpClient } from "../../transports/http/client.js";
import { HttpConnection, type HttpSetup, type Monitor } from "../../transports/http/connection.js";

const TICKS = 4;

interface MonitorSetup extends HttpSetup {
  readonly settings: LinkSettings & Timeouts;
  /** An only server is not probed, as its calls have nowhere else to go. */
  readonly hasOthers: () => boolean;
}

/**
 * Does for one of several HTTP servers what a handshake and pings do over TCP. It counts ticks and
 * reads no clock, so a pause of this process is not blamed on the server.
 */
export class HttpMonitor implements Monitor {
  readonly connection: HttpConnection;
  isOpening = false;
  isDirect = false;
  readonly #setup: MonitorSetup;
  #probing: Aborter | undefined = undefined;
  #timer: Timer | undefined = undefined;
  #ticks = 0;
  #isStopped = false;
  /** Since the last probe began. */
  #hasAnswered = false;

  constructor(client: HttpClient, owner: ConnectionOwner, setup: MonitorSetup) {
    this.#setup = setup;
    this.connection = new HttpConnection(client, owner, setup, this);
    if (setup.hasOthers()) void this.#open(owner);
  }

  /** An answer is due, and stays due if its call times out. */
  onRequest(): void {
    if (this.#timer !== undefined || this.#isStopped || !this.#setup.hasOthers()) return;
    this.#ticks = 0;
    this.#scheduleTick();
  }

  onBytes(): void {
    this.#ticks = 0;
  }

  onAnswer(isMoreDue: boolean): void {
    this.#hasAnswered = true;
    stopTimer(this.#timer);
    this.#timer = undefined;
    if (isMoreDue) this.onRequest();
  }

  stop(): void {
    this.#isStopped = true;
    stopTimer(this.#timer);
    this.#probing?.abort();
  }

  async #open(owner: ConnectionOwner): Promise<void> {
    const { address } = this.#setup;
    const { handshakeTimeoutMs } = this.#setup.settings;
    const problem = `no handshake within ${handshakeTimeoutMs} ms (handshakeTimeoutMs)`;
    const giveUp = (): void =>
      this.connection.eject(describeLoss(address, false, new Error(problem)));
    const timer = startIdleTimer(giveUp, handshakeTimeoutMs);
    this.isOpening = true;
    await this.#probe();
    stopTimer(timer);
    if (this.#isStopped) return;
    this.isOpening = false;
    owner.onReady(this.connection);
    owner.onRoom();
  }

  async #probe(): Promise<void> {
    this.#probing?.abort();
    const aborter = (this.#probing = new Aborter());
    this.#hasAnswered = false;
    try {
      await this.connection.probe(aborter);
    } catch (error) {
      const failure = failureOf(error);
      if (!aborter.isAborted && !this.#lacksCaller(failure)) this.connection.eject(failure);
    }
  }

  /**
   * A `headers` function may have a token only for a caller, and a probe has none. Its refusal then
   * shows that the server is alive.
   */
  #lacksCaller({ code }: Failure): boolean {
    const isRefused = code === "UNAUTHENTICATED" || code === "PERMISSION_DENIED";
    return isRefused && this.#hasAnswered && typeof this.#setup.headers === "function";
  }

  #scheduleTick(): void {
    this.#timer = startIdleTimer(() => this.#tick(), this.#setup.settings.keepAliveMs / TICKS);
  }

  #tick(): void {
    this.#scheduleTick();
    if (++this.#ticks === TICKS) void this.#probe();
    if (this.#ticks < 2 * TICKS) return;
    const { address } = this.#setup;
    const { keepAliveMs } = this.#setup.settings;
    const reason = new Error(`the peer answered no ping for ${keepAliveMs} ms (keepAliveMs)`);
    // A proxy may have given the calls to another server, and Python's may only be busy.
    if (this.isDirect) this.connection.abortExchanges(reason);
    this.connection.eject(describeLoss(address, true, reason));
  }
}
