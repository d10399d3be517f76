import type { ConnectionOwner } from "../../runtime/client/connection.js";
import { FramedConnection, type ConnectionSetup } from "../../runtime/client/framed-connection.js";
import type { WebSocketPipe } from "./websocket-pipe.js";

let offlineAt = 0;
let isWatching = false;

/**
 * A page's WebSocket. After its machine has slept or been offline the socket may look open and be
 * dead, and a call that is sent on it would end in doubt. So the next call gets a new one.
 */
export class WakingConnection extends FramedConnection {
  readonly #pipe: WebSocketPipe;
  readonly #owner: ConnectionOwner;
  readonly #maxSilenceMs: number;

  constructor(pipe: WebSocketPipe, owner: ConnectionOwner, setup: ConnectionSetup) {
    super(pipe, owner, setup);
    this.#pipe = pipe;
    this.#owner = owner;
    this.#maxSilenceMs = 2 * setup.settings.keepAliveMs;
    if (isWatching) return;
    isWatching = true;
    (globalThis as Partial<EventTarget>).addEventListener?.(
      "offline",
      () => (offlineAt = Date.now()),
    );
  }

  override get hasRoom(): boolean {
    return super.hasRoom && !this.#isSuspect;
  }

  get #isSuspect(): boolean {
    const { heardAt } = this.#pipe;
    return heardAt < offlineAt || Date.now() - heardAt > this.#maxSilenceMs;
  }

  onWaiting(): void {
    if (!super.hasRoom) return;
    if (this.#isSuspect) this.drain();
    this.#owner.onRoom();
  }
}
