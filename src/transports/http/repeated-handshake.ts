import { defaultLimits } from "../../codec/limits.js";
import type { Metadata } from "../../codec/metadata.js";
import type { Reader } from "../../codec/reader.js";
import { LastParsed } from "../../codec/words.js";
import { writeBytes } from "../../codec/writer-pool.js";
import type { Writer } from "../../codec/writer.js";
import type {
  ClientHandshake,
  Disclosure,
  HandshakeReply,
} from "../../runtime/client/handshake.js";

export interface HandshakeRequest {
  readonly bytes: Uint8Array;
  /** Reads the answer, or throws an `RpcError`. */
  readonly read: (reader: Reader) => HandshakeReply;
}

/** The first byte of an answer that accepts our guess of the server's protocol. */
const BOTH = 0;

/** Every request has a handshake. While it gets the same answer, neither is coded again. */
export class RepeatedHandshake {
  readonly #handshake: ClientHandshake;
  #usual: { credentials: Metadata | undefined; request: HandshakeRequest } | undefined = undefined;

  constructor(handshake: ClientHandshake) {
    this.#handshake = handshake;
  }

  request(shows: Disclosure, credentials: Metadata | undefined): HandshakeRequest {
    const usual = this.#usual;
    if (shows === "hash" && usual && usual.credentials === credentials) return usual.request;
    let readAnew!: HandshakeRequest["read"];
    const last = new LastParsed<HandshakeReply>();
    const write = (writer: Writer): unknown =>
      (readAnew = this.#handshake.write(writer, shows, credentials));
    const read = (reader: Reader): HandshakeReply => {
      const repeated = last.skip(reader);
      if (repeated !== undefined) return repeated;
      const { input, position } = reader;
      this.#usual = undefined;
      const reply = readAnew(reader);
      if (shows !== "hash" || input[position] !== BOTH) return reply;
      last.keep(reader, position, reply);
      this.#usual = { credentials, request };
      return reply;
    };
    const request = { bytes: writeBytes(defaultLimits, write, undefined), read };
    return request;
  }
}
