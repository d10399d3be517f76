import { Reader } from "../../codec/reader.js";
import type { ServerConnection } from "../../runtime/server/calls/connection.js";
import { ProtocolViolation, type FrameReader } from "../../runtime/wire/frame-parser.js";
import { readHandshakeRequest, type ReceivedRequest } from "../../runtime/wire/handshake.js";

/** Clients wait for the answer to their handshake. One that does not may send this many more frames. */
const MAX_HELD_FRAMES = 64;

type Frame = Parameters<FrameReader["onFrame"]>;
type Check = (request: ReceivedRequest) => Promise<void>;

/** Holds a connection's frames back from its reader, until its first handshake has been checked. */
export class HoldingReader implements FrameReader {
  readonly #next: FrameReader;
  readonly #connection: ServerConnection;
  readonly #check: Check;
  /** Absent once the check is over. */
  #held: Frame[] | undefined = [];

  constructor(next: FrameReader, connection: ServerConnection, check: Check) {
    this.#next = next;
    this.#connection = connection;
    this.#check = check;
    connection.isUnauthenticated = true;
  }

  onFrame(serial: number, bytes: Uint8Array, start: number, end: number): void {
    if (this.#held === undefined) return this.#next.onFrame(serial, bytes, start, end);
    const count = this.#held.push([serial, bytes, start, end]);
    if (count === 1) {
      const reader = new Reader().open(bytes, start, end);
      const request = readHandshakeRequest(reader, this.#connection.info.lastHandshake);
      void this.#hold(request, bytes.length);
    } else if (count > 1 + MAX_HELD_FRAMES) {
      throw new ProtocolViolation("too many frames came before the caller was authenticated");
    }
  }

  onFramesEnd(): void {
    this.#next.onFramesEnd();
  }

  async #hold(request: ReceivedRequest, size: number): Promise<void> {
    const connection = this.#connection;
    connection.isGated = true;
    connection.holdBytes(size);
    await this.#check(request);
    connection.isUnauthenticated = connection.principal === undefined;
    const frames = this.#held!;
    this.#held = undefined;
    if (!connection.isOpen) return;
    connection.isGated = false;
    connection.holdBytes(-size);
    try {
      for (const frame of frames) if (!connection.transport.isEnding) this.#next.onFrame(...frame);
    } catch (error) {
      connection.destroy(error as Error);
    }
    this.#next.onFramesEnd();
  }
}
