import { NO_METADATA, readMetadata, type Metadata } from "../../codec/metadata.js";
import type { Output } from "../../codec/output.js";
import { protocolText, toHex } from "../../codec/protocol-text.js";
import type { Protocol } from "../../codec/protocol.js";
import type { Reader } from "../../codec/reader.js";
import { notExecuted, toError, type Failure } from "../base/errors.js";
import { readCapabilities, ROUTING, writeCapabilities } from "../wire/capabilities.js";
import type { Capabilities } from "../wire/capabilities.js";
import { failureFrom } from "../wire/envelope.js";
import { readHandshakeResponse, writeHandshakeRequest } from "../wire/handshake.js";
import { ServerProtocol, type AdaptPlan } from "./server-protocol.js";

/** How much of our protocol a handshake shows. With nothing, every server answers NONE. */
export type Disclosure = "nothing" | "hash" | "text";

export interface HandshakeOptions {
  readonly protocol: Protocol;
  readonly capabilities: Capabilities;
  /** What only an rpcgen server would do for us, as in `choose "Bank"`. Others get no call. */
  readonly needs?: string | undefined;
  /** Gets the text of a server's protocol that is not ours. Without it, such a server gets no call. */
  readonly adaptTo?: (text: Uint8Array) => AdaptPlan;
}

export interface HandshakeReply {
  /** False for NONE: the call was not run, and must be sent again with our protocol's text. */
  readonly isAccepted: boolean;
  readonly server: ServerProtocol;
  readonly capabilities: Capabilities;
  /** Set where the server would ignore what we need, and run our calls all the same. */
  readonly mismatch: Failure | undefined;
}

type ReadReply = (reader: Reader) => HandshakeReply;

/** The client's side of the handshake. It remembers the server's protocol between connections. */
export class ClientHandshake {
  readonly options: HandshakeOptions;
  readonly #capabilities: Metadata;
  /** The protocol that the server is believed to have. */
  #guess: ServerProtocol;

  constructor(options: HandshakeOptions) {
    const { protocol } = options;
    this.options = options;
    this.#capabilities = writeCapabilities(options.capabilities);
    this.#guess = new ServerProtocol(protocol, protocolText(protocol).hash);
  }

  /** Writes a request, and returns the function that reads its reply or throws an `RpcError`. */
  write(output: Output, shows: Disclosure, credentials = NO_METADATA): ReadReply {
    const ours = this.#capabilities;
    const { hash, text } = protocolText(this.options.protocol);
    const guess = this.#guess;
    writeHandshakeRequest(output, {
      clientHash: shows === "nothing" ? new Uint8Array(hash.length) : hash,
      clientText: shows === "text" ? text : undefined,
      serverHash: guess.hash,
      metadata: credentials === NO_METADATA ? ours : { ...credentials, ...ours },
    });
    return (reader) => this.#read(reader, guess);
  }

  #read(reader: Reader, guess: ServerProtocol): HandshakeReply {
    if (isBareSystemError(reader)) throw toError(rejectedProtocol(reader));
    const { protocol, needs, adaptTo = () => refuseOtherVersion } = this.options;
    const { match, server, metadata } = readHandshakeResponse(reader);
    if (server && toHex(server.hash) !== toHex(this.#guess.hash)) {
      this.#guess = new ServerProtocol(protocol, server.hash, adaptTo(server.text));
    }
    const capabilities = readCapabilities(metadata);
    const isAccepted = match !== "NONE";
    if (isAccepted && capabilities.features !== 0 && capabilities.endpoint === undefined) {
      const vague = notExecuted("INTERNAL", "the server refused, and gave no reason");
      throw toError(readRefusal(reader) ?? vague);
    }
    const mismatch =
      needs !== undefined && (capabilities.features & ROUTING) === 0
        ? notExecuted("FAILED_PRECONDITION", `the server is not rpcgen, so it cannot ${needs}`)
        : undefined;
    return { isAccepted, server: server ? this.#guess : guess, capabilities, mismatch };
  }
}

function refuseOtherVersion(): never {
  throw toError(notExecuted("FAILED_PRECONDITION", "the server has another protocol"));
}

/** Java's server sends one in place of a handshake that failed. No handshake starts with these bytes. */
function isBareSystemError({ input, position, end }: Reader): boolean {
  return end - position > 3 && [0, 1, 0].every((byte, at) => input[position + at] === byte);
}

/** What follows a handshake that answers a ping, or refuses: nothing, no error, or a system error. */
export function readRefusal(reader: Reader): Failure | undefined {
  if (reader.position === reader.end) return undefined;
  const metadata = readMetadata(reader);
  if (!reader.boolean() || reader.int() !== 0) return undefined;
  return { ...failureFrom(metadata, reader.string()), outcome: "not-executed" };
}

/** The server answered NONE although it had our text. avsc does so if the protocols differ. */
export function rejectedProtocol(reader: Reader): Failure {
  const reason = readRefusal(reader)?.message ?? "it gave no reason";
  return notExecuted("FAILED_PRECONDITION", `the server does not accept our protocol: ${reason}`);
}
