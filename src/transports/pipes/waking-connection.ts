import type { ConnectionOwner } from "../../runtime/client/connection.js";
import { FramedConnection, type ConnectionSetup } from "../../runtime/client/framed-connection.js";
import type { Pipe } from "../../runtime/transport/pipe.js";

/** How often the page has gone offline. A time would mislead once the clock was set back. */
let outages = 0;
let isWatching = false;

/**
 * A page's WebSocket. After its machine has slept or been offline the socket may look open and be
 * dead, and a call that is sent on it would end in doubt. So the next call gets a new one.
 */
export class WakingConnection extends FramedConnection {
  readonly #owner: ConnectionOwner;
  readonly #maxSilenceMs: number;
  /** When the peer was last heard, on a clock that also runs while the machine sleeps. */
  #heardAt = Date.now();
  #outagesSurvived = outages;

  constructor(pipe: Pipe, owner: ConnectionOwner, setup: ConnectionSetup) {
    super(pipe, owner, setup);
    this.#owner = owner;
    this.#maxSilenceMs = 2 * setup.settings.keepAliveMs;
    if (isWatching) return;
    isWatching = true;
    (globalThis as Partial<EventTarget>).addEventListener?.("offline", () => outages++);
  }

  override get hasRoom(): boolean {
    return super.hasRoom && !this.#isSuspect;
  }

  get #isSuspect(): boolean {
    return this.#outagesSurvived < outages || Date.now() - this.#heardAt > this.#maxSilenceMs;
  }

  override onFramesEnd(): void {
    this.#heardAt = Date.now();
    this.#outagesSurvived = outages;
    super.onFramesEnd();
  }

  onWaiting(): void {
    if (!super.hasRoom) return;
    if (this.#isSuspect) this.drain();
    this.#owner.onRoom();
  }
}
