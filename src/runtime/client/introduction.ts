import type { Output } from "../../codec/output.js";
import type { Protocol } from "../../codec/protocol.js";
import type { Reader } from "../../codec/reader.js";
import { notExecuted, type Failure } from "../rpc-error.js";
import { toHex } from "../wire/bytes.js";
import { failureFrom } from "../wire/envelope.js";
import { protocolText, readHandshakeResponse, writeHandshakeRequest } from "../wire/handshake.js";
import { readMetadata, type Metadata } from "../wire/metadata.js";
import { ROUTING, termsFrom, termsToMetadata, type Terms } from "../wire/terms.js";
import { ServerProtocol } from "./server-protocol.js";

/** How much of our protocol a handshake shows. With nothing, every server answers NONE. */
export type Disclosure = "nothing" | "hash" | "text";

export interface Welcome {
  /** False for NONE: the call was not run, and must be sent again with our protocol's text. */
  readonly isAccepted: boolean;
  /** An rpcgen server turned the connection down, and a system error follows. */
  readonly isRefused: boolean;
  readonly server: ServerProtocol;
  readonly terms: Terms;
}

/** The client's side of the handshake. It remembers the server's protocol between connections. */
export class Introduction {
  readonly terms: Terms;
  /** The protocol that the server is believed to have. */
  guess: ServerProtocol;
  onServerProtocol: ((text: Uint8Array) => void) | undefined = undefined;
  readonly #protocol: Protocol;
  readonly #metadata: Metadata;

  constructor(protocol: Protocol, terms: Terms, credentials: Metadata) {
    this.terms = terms;
    this.guess = new ServerProtocol(protocol, { hash: protocolText(protocol).hash });
    this.#protocol = protocol;
    this.#metadata = { ...credentials, ...termsToMetadata(terms) };
  }

  get hasRequiredTerms(): boolean {
    return (this.terms.endpoint ?? this.terms.fencingToken) !== undefined;
  }

  /** Returns the guess that was sent, for `read`. */
  write(output: Output, shows: Disclosure): ServerProtocol {
    const { hash, text } = protocolText(this.#protocol);
    writeHandshakeRequest(output, {
      clientHash: shows === "nothing" ? new Uint8Array(hash.length) : hash,
      clientText: shows === "text" ? text : undefined,
      serverHash: this.guess.hash,
      metadata: this.#metadata,
    });
    return this.guess;
  }

  /** Throws a `Failure` if the server failed the handshake. */
  read(reader: Reader, guess: ServerProtocol): Welcome {
    if (isBareSystemError(reader)) throw rejectedProtocol(reader);
    const { match, server, metadata } = readHandshakeResponse(reader);
    if (server && toHex(server.hash) !== toHex(this.guess.hash)) {
      this.guess = new ServerProtocol(this.#protocol, server);
      this.onServerProtocol?.(server.text);
    }
    const terms = termsFrom(metadata);
    const isRefused = terms.features !== 0 && terms.endpoint === undefined;
    return { isAccepted: match !== "NONE", isRefused, server: server ? this.guess : guess, terms };
  }

  /** A server that ignored these terms would run our calls in the wrong place, or unfenced. */
  findUnmetTerm(server: Terms): Failure | undefined {
    const { endpoint } = this.terms;
    if (server.features & ROUTING || !this.hasRequiredTerms) return undefined;
    const term = endpoint === undefined ? "check a fencing token" : `choose "${endpoint}"`;
    return notExecuted("FAILED_PRECONDITION", `the server is not rpcgen, so it cannot ${term}`);
  }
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
