import { defaultLimits, tooLarge } from "../../codec/limits.js";
import type { Metadata } from "../../codec/metadata.js";
import { Reader } from "../../codec/reader.js";
import { writeBytes } from "../../codec/writer-pool.js";
import type { Writer } from "../../codec/writer.js";
import { failureOf, toError, type Failure } from "../../runtime/base/errors.js";
import {
  allocateBytes,
  copyContext,
  currentContext,
  nextMicrotask,
  startTimer,
  stopTimer,
} from "../../runtime/base/platform.js";
import type { ClientCall } from "../../runtime/client/call.js";
import { describeLoss } from "../../runtime/client/connection.js";
import type { Connection, ConnectionOwner } from "../../runtime/client/connection.js";
import {
  rejectedProtocol,
  type ClientHandshake,
  type Disclosure,
  type HandshakeReply,
} from "../../runtime/client/handshake.js";
import type { LinkSettings } from "../../runtime/client/link.js";
import { fillWith } from "../../runtime/wire/bytes.js";
import {
  EnvelopeWriter,
  PING_MESSAGE,
  PING_METHOD,
  STREAMS_RESULT,
} from "../../runtime/wire/envelope.js";
import { MAX_HANDSHAKE_BYTES } from "../../runtime/wire/handshake.js";
import { CallWindow } from "../../runtime/wire/window.js";
import { gatherUpload } from "../gather-upload.js";
import { Aborter } from "./aborter.js";
import { headersFor, until, type HeadersSource } from "./call-headers.js";
import {
  frameBody,
  isOwnBuffer,
  maxBodyBytes,
  STREAM_CONTENT_TYPE,
  unframeBody,
} from "./framing.js";
import { RepeatedHandshake } from "./repeated-handshake.js";
import { describeStatus, type HttpClient, type HttpReply, type HttpRequest } from "./client.js";
import { readStreamedReply, type StreamReading } from "./streamed-reply.js";

const MAX_EXCHANGES = 128;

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

export interface HttpSetup {
  /** For messages. */
  readonly address: string;
  readonly settings: LinkSettings;
  readonly handshake: ClientHandshake;
  readonly credentials?: Metadata | (() => Promise<Metadata>) | undefined;
  readonly headers: HeadersSource;
  readonly beforeSend?: (call: ClientCall) => void;
}

/** Calls as HTTP exchanges, each with a handshake of its own. */
export class HttpConnection implements Connection {
  readonly #client: HttpClient;
  readonly #owner: ConnectionOwner;
  readonly #setup: HttpSetup;
  /** By each call's serial. A `Map`'s old tables would keep them all until a full collection. */
  readonly #exchanges = new CallWindow<{ readonly size: 0; readonly aborter: Aborter }>();
  readonly #handshake: RepeatedHandshake;
  readonly #envelopes = new EnvelopeWriter();
  /** Exchanges overtake each other, so nothing follows a tell until the server has it. */
  #tell: ClientCall | undefined = undefined;
  /** The server's last answer showed that it does what the handshake needs of it. */
  #meetsNeeds = false;
  /** Calls with a streamed result. They may never end, so they hold no other call up. */
  #streamCount = 0;
  #isRetired = false;
  readonly #monitor: Monitor | undefined;

  constructor(client: HttpClient, owner: ConnectionOwner, setup: HttpSetup, monitor?: Monitor) {
    this.#client = client;
    this.#owner = owner;
    this.#setup = setup;
    this.#handshake = new RepeatedHandshake(setup.handshake);
    this.#monitor = monitor;
  }

  get hasRoom(): boolean {
    if (this.#monitor?.isOpening) return false;
    return this.#tell === undefined && this.#openCount < MAX_EXCHANGES;
  }

  get #openCount(): number {
    return this.#exchanges.size - this.#streamCount;
  }

  send(call: ClientCall, args?: unknown[]): void {
    if (call.upload !== undefined) return gatherUpload(call);
    if (args !== undefined) call.encodePayload(args);
    call.flags = call.download === undefined ? 0 : STREAMS_RESULT;
    this.#setup.beforeSend?.(call);
    const aborter = new Aborter();
    call.beginAttempt(this);
    if (call.method.kind === "tell") this.#tell = call;
    this.#exchanges.add((call.serial = this.#exchanges.nextIndex), { size: 0, aborter });
    // The user's `fetch` runs for this call, whichever call made room for it.
    const context = copyContext((call.asyncContext ??= currentContext()));
    void context.runInAsyncScope(() => this.#attempt(call, aborter));
  }

  abandon(call: ClientCall): void {
    this.#exchanges.get(call.serial)?.aborter.abort();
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
    for (const { aborter } of this.#exchanges.toArray()) aborter.abort(reason);
  }

  /** Takes no more calls. Those that it has may still be answered. */
  eject(failure: Failure): void {
    this.#retire(failure);
    if (this.#exchanges.size === 0) this.#close();
    this.#owner.onRoom();
  }

  async #attempt(call: ClientCall, aborter: Aborter): Promise<void> {
    const { serial } = call;
    // Every later call waits behind a tell, so its exchange is bounded though it has no deadline.
    const isEndless = this.#tell === call && call.expiry === Infinity;
    const timer = isEndless
      ? startTimer(() => call.expire(), this.#setup.settings.timeoutMs)
      : undefined;
    const streams = call.download === undefined ? 0 : 1;
    this.#streamCount += streams;
    try {
      await this.#call(call, aborter);
    } catch (thrown) {
      const failure = failureOf(thrown);
      if (failure.code !== "UNAVAILABLE" || call.isSettled) call.fail(failure);
      else {
        if (failure.outcome === "not-executed") call.endAttempt("not-executed", false);
        if (call.mayHaveRun && call.method.retry !== "idempotent") call.fail(failure);
        else call.link.retry(call, failure);
        this.#retire(failure);
      }
    }
    stopTimer(timer);
    this.#streamCount -= streams;
    this.#exchanges.take(serial);
    if (this.#tell === call) this.#tell = undefined;
    if (this.#isRetired && this.#exchanges.size === 0) this.#close();
    this.#owner.onRoom();
  }

  async #call(call: ClientCall, aborter: Aborter): Promise<void> {
    const isPing = call.method === PING_METHOD;
    if (isPing || (!this.#meetsNeeds && this.#setup.handshake.options.needs)) {
      const { capabilities } = await this.probe(aborter, call);
      // Python's server fails on a ping, so a foreign server's handshake must do.
      if (isPing && capabilities.features === 0) return call.succeed(undefined);
    }
    const write = (writer: Writer): void => this.#envelopes.write(writer, call, call.method);
    const message = [writeBytes(defaultLimits, write, undefined), call.viewPayload()];
    let { reply, reader } = await this.#exchange(message, aborter, "hash", call);
    if (!reply.isAccepted) {
      reply.server.planFor(call.method); // throws if the server lacks the method
      ({ reply, reader } = await this.#exchange(message, aborter, "text", call));
    }
    if (!reply.isAccepted) throw toError(rejectedProtocol(reader));
    this.#owner.onReady(this);
    const { settings } = this.#setup;
    if (reader.end - reader.position > settings.maxMessageBytes) throw tooLarge(settings);
    reply.server.settle(call, reader);
  }

  /**
   * Learns the server's capabilities from a handshake that it cannot accept, so that nothing runs.
   * @param call The one that waits for the answer, and whose headers the probe has.
   */
  async probe(aborter: Aborter, call?: ClientCall): Promise<HandshakeReply> {
    try {
      return (await this.#exchange([PING_MESSAGE], aborter, "nothing", call)).reply;
    } catch (thrown) {
      throw toError({ ...failureOf(thrown), outcome: "not-executed" });
    }
  }

  /** The reader stands after the handshake. */
  async #exchange(
    message: Uint8Array[],
    aborter: Aborter,
    shows: Disclosure,
    call?: ClientCall,
  ): Promise<{ reply: HandshakeReply; reader: Reader }> {
    let { credentials, headers } = this.#setup;
    if (typeof headers === "function") headers = await until(aborter, headersFor(call, headers));
    if (typeof credentials === "function") credentials = await until(aborter, credentials());
    const { bytes, read } = this.#handshake.request(shows, credentials);
    const body = frameBody([bytes, ...message]);
    const { reader, isDirect } = await this.#post(
      { body, aborter, headers, maySend: true },
      shows === "nothing" ? undefined : call,
      read,
    );
    const reply = read(reader);
    const { isAccepted, capabilities, mismatch } = reply;
    if (this.#monitor) this.#monitor.isDirect = isDirect && capabilities.features !== 0;
    // The address may pass to another server between any two exchanges.
    this.#meetsNeeds = mismatch === undefined;
    if (mismatch) throw toError(isAccepted ? { ...mismatch, outcome: "unknown" } : mismatch);
    return { reply, reader };
  }

  async #post(
    request: HttpRequest,
    call: ClientCall | undefined,
    onHead: StreamReading["onHead"],
  ): Promise<{ reader: Reader; isDirect: boolean }> {
    const { address, settings } = this.#setup;
    let reply: HttpReply;
    let body: Uint8Array;
    let isStreamed: boolean;
    if (call) this.#monitor?.onRequest();
    try {
      reply = await this.#client.post(request);
      isStreamed =
        !!call?.download && reply.status === 200 && reply.contentType === STREAM_CONTENT_TYPE;
      body = isStreamed
        ? await readStreamedReply(reply.chunks, { call: call!, aborter: request.aborter, onHead })
        : await this.#readWhole(reply);
    } catch (reason) {
      const failure = describeLoss(address, request.maySend, request.aborter.reason ?? reason);
      throw toError(request.maySend ? { ...failure, outcome: "unknown" } : failure);
    }
    // A browser or a proxy may have posted the call twice, and a refusal speaks for one post only.
    if (!reply.isDirect && call && call.method !== PING_METHOD) call.markMayHaveRun();
    this.#monitor?.onAnswer(this.#openCount > (call && !call.download ? 1 : 0));
    const message = isStreamed ? body : reply.status === 200 && unframeBody(body);
    if (!message) throw toError(describeStatus(address, reply, body));
    const reader = new Reader();
    reader.limits = settings;
    return {
      reader: reader.open(message, 0, message.length, isOwnBuffer(body)),
      isDirect: reply.isDirect,
    };
  }

  async #readWhole(reply: HttpReply): Promise<Uint8Array> {
    const { settings } = this.#setup;
    const maxBytes = maxBodyBytes(settings.maxMessageBytes + MAX_HANDSHAKE_BYTES);
    const chunks: Uint8Array[] = [];
    let size = 0;
    await reply.forEachChunk((chunk) => {
      this.#monitor?.onBytes();
      if ((size += chunk.length) > maxBytes) throw tooLarge(settings);
      chunks.push(chunk);
    });
    return fillWith(allocateBytes(size), chunks);
  }

  #retire(failure?: Failure): void {
    this.#isRetired = true;
    this.#monitor?.stop();
    this.#owner.onRetired(this, failure);
  }

  #close(): void {
    this.#client.close();
    this.#owner.onClosed(this);
  }
}
