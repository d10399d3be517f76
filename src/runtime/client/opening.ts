import { defaultLimits } from "../../codec/limits.js";
import type { Reader } from "../../codec/reader.js";
import type { Failure } from "../rpc-error.js";
import type { Outbox } from "../wire/outbox.js";
import { readRefusal, rejectedProtocol, type Introduction, type Welcome } from "./introduction.js";
import type { ServerProtocol } from "./server-protocol.js";

/**
 * Opens a connection with a handshake on a ping. No call rides on it, since what a call may carry
 * depends on the server's answer.
 */
export class Opening {
  readonly #outbox: Outbox;
  readonly #introduction: Introduction;
  #guess: ServerProtocol;
  #hasSentText = false;

  constructor(outbox: Outbox, introduction: Introduction) {
    this.#outbox = outbox;
    this.#introduction = introduction;
    this.#guess = this.#send();
  }

  /** Returns `undefined` where the handshake goes on. */
  onReply(reader: Reader): Welcome | Failure | undefined {
    let welcome: Welcome;
    try {
      welcome = this.#introduction.read(reader, this.#guess);
    } catch (thrown) {
      if (thrown instanceof Error) throw thrown;
      return thrown as Failure;
    }
    if (welcome.isAccepted) {
      return readRefusal(reader) ?? this.#introduction.findUnmetTerm(welcome.terms) ?? welcome;
    }
    if (this.#hasSentText) return rejectedProtocol(reader);
    this.#hasSentText = true;
    this.#guess = this.#send();
    return undefined;
  }

  #send(): ServerProtocol {
    const writer = this.#outbox.begin(0);
    writer.limits = defaultLimits; // a protocol may be longer than any message
    const guess = this.#introduction.write(writer, this.#hasSentText ? "text" : "hash");
    writer.putByte(0); // no metadata
    writer.putString(""); // no name: a ping
    this.#outbox.commitUnchecked();
    return guess;
  }
}
