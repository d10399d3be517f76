import { defaultLimits, tooLarge } from "../../codec/limits.js";
import { Reader } from "../../codec/reader.js";
import { writeBytes } from "../../codec/writer-pool.js";
import type { Writer } from "../../codec/writer.js";
import { copyContext, currentContext, nextMicrotask, startTimer, stopTimer } from "../platform.js";
import { codecFailure, notExecuted, type Failure } from "../rpc-error.js";
import { concat } from "../wire/bytes.js";
import { writeCallEnvelope } from "../wire/envelope.js";
import { MAX_HANDSHAKE_BYTES } from "../wire/handshake.js";
import { frameBody, maxBodyBytes, unframeBody } from "../wire/http-framing.js";
import { ANY_INCARNATION, ticketToMetadata } from "../wire/once.js";
import type { ClientCall } from "./call.js";
import type { Connection, ConnectionOwner, ConnectionSetup } from "./connection.js";
import { describeStatus, type HttpReply } from "./http-reply.js";
import { readRefusal, rejectedProtocol, type Disclosure, type Welcome } from "./introduction.js";
import { encodePayload } from "./link.js";
import { describeLoss } from "./loss.js";
import { PING_METHOD } from "./ping.js";
import { gatherUpload } from "./upload.js";

const MAX_EXCHANGES = 128;
/** No metadata, and no name. */
const PING_MESSAGE = Uint8Array.of(0, 0);

export interface Exchange {
  readonly body: Uint8Array<ArrayBuffer>;
  readonly signal: AbortSignal;
  /** True until the poster knows that no byte can have left. */
  maySend: boolean;
}

export interface Poster {
  /** A browser posts a request again, unasked, if a reused socket closes before the answer. */
  readonly mayRepeat: boolean;
  post(exchange: Exchange): Promise<HttpReply>;
  /** Frees the sockets that are kept alive. */
  close(): void;
}

/** Watches for a server that has stopped answering. */
export interface Monitor {
  /** No call may be sent yet. */
  readonly isOpening: boolean;
  /** The last answer came straight from an rpcgen server. */
  isDirect: boolean;
  onRequest(): void;
  onBytes(): void;
  onAnswer(isMoreDue: boolean): void;
  stop(): void;
}

let lastCallId = 0;

/** Calls as HTTP exchanges, each with a handshake of its own. */
export class HttpConnection implements Connection {
  readonly #poster: Poster;
  readonly #owner: ConnectionOwner;
  readonly #setup: ConnectionSetup;
  readonly #exchanges = new Map<ClientCall, AbortController>();
  /** Exchanges overtake each other, so nothing follows a tell until the server has it. */
  #tell: ClientCall | undefined = undefined;
  /** The server's last answer showed that it heeds our terms. */
  #meetsTerms = false;
  #isRetired = false;
  readonly #monitor: Monitor | undefined;

  constructor(poster: Poster, owner: ConnectionOwner, setup: ConnectionSetup, monitor?: Monitor) {
    this.#poster = poster;
    this.#owner = owner;
    this.#setup = setup;
    this.#monitor = monitor;
  }

  get hasRoom(): boolean {
    if (this.#monitor?.isOpening) return false;
    return this.#tell === undefined && this.#exchanges.size < MAX_EXCHANGES;
  }

  send(call: ClientCall, args?: unknown[]): void {
    if (call.upload !== undefined) return gatherUpload(call);
    if (args !== undefined) encodePayload(call, args);
    if (this.#poster.mayRepeat && call.method.retry === "atMostOnce") {
      const ticket = { incarnation: ANY_INCARNATION, callId: ++lastCallId };
      call.metadata = { ...call.metadata, ...ticketToMetadata(ticket) };
    }
    const controller = new AbortController();
    call.connection = this;
    call.attempts++;
    if (call.method.kind === "tell") this.#tell = call;
    this.#exchanges.set(call, controller);
    // The user's `fetch` runs for this call, whichever call made room for it.
    const context = copyContext((call.asyncContext ??= currentContext()));
    void context.runInAsyncScope(() => this.#attempt(call, controller.signal));
  }

  abandon(call: ClientCall): void {
    this.#exchanges.get(call)?.abort();
  }

  drain(): void {
    this.end();
  }

  end(): void {
    this.#retire();
    if (this.#exchanges.size === 0) nextMicrotask(() => this.#close());
  }

  destroy(): void {
    this.abortExchanges();
    this.end();
  }

  abortExchanges(reason?: Error): void {
    for (const controller of this.#exchanges.values()) controller.abort(reason);
  }

  /** Takes no more calls. Those that it has may still be answered. */
  eject(failure: Failure): void {
    this.#retire(failure);
    if (this.#exchanges.size === 0) this.#close();
    this.#owner.onRoom();
  }

  async #attempt(call: ClientCall, signal: AbortSignal): Promise<void> {
    // Every later call waits behind a tell, so its exchange is bounded though it has no deadline.
    const isEndless = this.#tell === call && call.expiry === Infinity;
    const timer = isEndless
      ? startTimer(() => call.expire(), this.#setup.settings.timeoutMs)
      : undefined;
    try {
      await this.#call(call, signal);
    } catch (thrown) {
      const failure = asFailure(thrown);
      if (failure.code !== "UNAVAILABLE" || call.isSettled) call.fail(failure);
      else {
        if (failure.outcome === "not-executed") call.attempts--; // like a failed dial
        if (call.mayHaveRun && call.method.retry !== "idempotent") call.fail(failure);
        else call.link.retry(call, failure);
        this.#retire(failure);
      }
    }
    stopTimer(timer);
    this.#exchanges.delete(call);
    if (this.#tell === call) this.#tell = undefined;
    if (this.#isRetired && this.#exchanges.size === 0) this.#close();
    this.#owner.onRoom();
  }

  async #call(call: ClientCall, signal: AbortSignal): Promise<void> {
    const isPing = call.method === PING_METHOD;
    if (isPing || (!this.#meetsTerms && this.#setup.introduction.hasRequiredTerms)) {
      const { terms } = await this.survey(signal);
      // Python's server fails on a ping, so a foreign server's handshake must do.
      if (isPing && terms.features === 0) return call.succeed(undefined);
    }
    const write = (writer: Writer): void => writeCallEnvelope(writer, call, call.method.name);
    const message = [writeBytes(defaultLimits, write, undefined), call.viewPayload()];
    let reply = await this.#exchange(message, signal, "hash", call);
    if (!reply.isAccepted) {
      reply.server.planFor(call.method); // throws if the server lacks the method
      reply = await this.#exchange(message, signal, "text", call);
    }
    if (!reply.isAccepted) throw rejectedProtocol(reply.reader);
    this.#owner.onReady(this);
    const { settings } = this.#setup;
    if (reply.reader.end - reply.reader.position > settings.maxMessageBytes)
      throw tooLarge(settings);
    reply.server.settle(call, reply.reader);
  }

  /** Learns the server's terms from a handshake that it cannot accept, so that nothing runs. */
  survey(signal: AbortSignal): Promise<Welcome> {
    return this.#exchange([PING_MESSAGE], signal, "nothing").catch((thrown: unknown) => {
      throw { ...asFailure(thrown), outcome: "not-executed" };
    });
  }

  /** The reader stands after the handshake. */
  async #exchange(
    message: Uint8Array[],
    signal: AbortSignal,
    shows: Disclosure,
    call?: ClientCall,
  ): Promise<Welcome & { reader: Reader }> {
    const { introduction } = this.#setup;
    const { guess } = introduction;
    const write = (writer: Writer): unknown => introduction.write(writer, shows);
    const body = frameBody(concat([writeBytes(defaultLimits, write, undefined), ...message]));
    const { reader, isDirect } = await this.#post({ body, signal, maySend: true }, call);
    const welcome = introduction.read(reader, guess);
    if (this.#monitor) this.#monitor.isDirect = isDirect && welcome.terms.features !== 0;
    if (welcome.isAccepted && welcome.isRefused) {
      throw (
        readRefusal(reader) ?? notExecuted("INTERNAL", "the server refused, and gave no reason")
      );
    }
    // The address may pass to another server between any two exchanges.
    const unmet = introduction.findUnmetTerm(welcome.terms);
    this.#meetsTerms = unmet === undefined;
    if (unmet !== undefined) throw welcome.isAccepted ? { ...unmet, outcome: "unknown" } : unmet;
    return { ...welcome, reader };
  }

  async #post(
    exchange: Exchange,
    call: ClientCall | undefined,
  ): Promise<{ reader: Reader; isDirect: boolean }> {
    const { address, settings } = this.#setup;
    const maxBytes = maxBodyBytes(settings.maxMessageBytes + MAX_HANDSHAKE_BYTES);
    const chunks: Uint8Array[] = [];
    let reply: HttpReply;
    if (call) this.#monitor?.onRequest();
    try {
      reply = await this.#poster.post(exchange);
      let size = 0;
      for await (const chunk of reply.chunks) {
        this.#monitor?.onBytes();
        if ((size += chunk.length) > maxBytes) throw tooLarge(settings);
        chunks.push(chunk);
      }
    } catch (reason) {
      const failure = describeLoss(address, exchange.maySend, exchange.signal.reason ?? reason);
      throw exchange.maySend ? { ...failure, outcome: "unknown" } : failure;
    }
    // A browser or a proxy may have posted the call twice, and a refusal speaks for one post only.
    if (!reply.isDirect && call && call.method !== PING_METHOD) call.mayHaveRun = true;
    this.#monitor?.onAnswer(this.#exchanges.size > (call ? 1 : 0));
    const body = concat(chunks);
    const message = reply.status === 200 && unframeBody(body);
    if (!message) throw describeStatus(address, reply, body);
    const reader = new Reader();
    reader.limits = settings;
    return { reader: reader.open(message, 0, message.length, true), isDirect: reply.isDirect };
  }

  #retire(failure?: Failure): void {
    this.#isRetired = true;
    this.#monitor?.stop();
    this.#owner.onRetired(this, failure);
  }

  #close(): void {
    this.#poster.close();
    this.#owner.onClosed(this);
  }
}

function asFailure(thrown: unknown): Failure {
  return thrown instanceof Error
    ? codecFailure(thrown, "INTERNAL", "unknown")
    : (thrown as Failure);
}
