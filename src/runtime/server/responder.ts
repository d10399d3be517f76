import type { Write } from "../../codec/codec.js";
import { isFromConversion } from "../../codec/conversion.js";
import { defaultLimits } from "../../codec/limits.js";
import { findDeclared } from "../../codec/method.js";
import type { Writer } from "../../codec/writer.js";
import { CLOSING, codecFailure, isDeliberate, RpcError, textOf, toError } from "../base/errors.js";
import type { Failure } from "../base/errors.js";
import { NO_BYTES } from "../wire/bytes.js";
import { writeErrorEnvelope, writeFailure, writeResultEnvelope } from "../wire/envelope.js";
import type { Outbox } from "../wire/outbox.js";
import type { CallError } from "./calls/binding.js";
import type { ServerSettings } from "./calls/budgets.js";
import type { ServerCall } from "./calls/call.js";
import type { Replies } from "./calls/session.js";

/** Stage 5: encodes a call's reply into its connection's next batch, and finishes the call. */
export class Responder implements Replies {
  readonly #settings: ServerSettings;
  readonly #release: (call: ServerCall) => void;

  /** @param release Gives back what a finished call held in the queue. */
  constructor(settings: ServerSettings, release: (call: ServerCall) => void) {
    this.#settings = settings;
    this.#release = release;
  }

  sendResult(call: ServerCall, value: unknown, write: Write): void {
    if (call.isFinished) return;
    if (call.owesReply) {
      const writer = beginReply(call);
      writeResultEnvelope(writer);
      if (!this.#encode(call, writer, write, value, "result")) return;
      commitReply(call, writer, call.session.connection.unanswered.size === 1);
    }
    this.#finish(call);
  }

  /** A tell is answered as it starts, where it is answered at all. The call goes on. */
  acknowledge(call: ServerCall): void {
    if (call.owesReply) {
      const writer = beginReply(call);
      writeResultEnvelope(writer);
      commitReply(call, writer);
    }
    call.session.connection.release(call);
  }

  sendError(call: ServerCall, error: unknown): void {
    const { method } = call.route;
    const index = findDeclared(method, error);
    if (call.isFinished) {
      // A handler that heeds its signal throws, and that is no fault.
      const isExpected = index >= 0 || error instanceof RpcError || wrapsReason(error);
      return isExpected ? undefined : this.#report(call, error);
    }
    if (index < 0) {
      const failure = this.#describe(call, error);
      const isFault = failure.code === "INTERNAL" && !isDeliberate(failure.cause);
      if (isFault || !call.owesReply) this.#report(call, error);
      return call.owesReply ? this.sendFailure(call, failure) : this.#finish(call, failure);
    }
    if (!call.owesReply) this.#report(call, error);
    else {
      const writer = beginReply(call);
      writeErrorEnvelope(writer, index);
      if (!this.#encode(call, writer, method.errors[index]!.write, error, "error")) return;
      commitReply(call, writer);
    }
    this.#finish(call, { declared: error });
  }

  sendFailure(call: ServerCall, failure: Failure): void {
    if (call.isFinished) return;
    if (call.hasRun && failure.outcome === "not-executed")
      failure = { ...failure, outcome: "unknown" };
    const isLostTell = call.route.isTell && failure.outcome === "not-executed";
    if (isLostTell && !callerSeesFailure(call)) this.#report(call, toError(failure));
    else if (isFromConversion(failure.cause)) this.#report(call, failure.cause);
    if (call.owesReply) {
      const writer = beginReply(call);
      writeFailure(writer, failure);
      commitReply(call, writer);
    }
    this.#finish(call, failure);
  }

  sendBadValue(call: ServerCall, cause: unknown): void {
    const { code, message: detail } = codecFailure(cause, "INTERNAL", "executed");
    const problem = `the server cannot send its answer to ${call.route.method.name}`;
    // The encoder's message may quote the server's data.
    const isShown = code !== "INTERNAL" || this.#settings.exposeErrors;
    const message = isShown ? `${problem}: ${detail}` : problem;
    this.#report(call, cause);
    this.sendFailure(call, { code, message, outcome: "executed", cause });
  }

  /** Answers with the bytes that another call's `onReply` was given. */
  replay(call: ServerCall, reply: Uint8Array): void {
    if (call.isFinished) return;
    const writer = beginReply(call);
    writer.limits = { ...defaultLimits, maxMessageBytes: Infinity };
    writer.putRaw(reply);
    commitReply(call, writer);
    this.#finish(call);
  }

  /** Returns false if the value was bad, and the call has been failed for it. */
  #encode(call: ServerCall, writer: Writer, write: Write, value: unknown, key: string): boolean {
    try {
      write(writer, value, key);
      writer.finish();
      return true;
    } catch (cause) {
      call.session.connection.outbox.abort();
      this.sendBadValue(call, cause);
      return false;
    }
  }

  #finish(call: ServerCall, error?: CallError): void {
    if (call.isFinished) return;
    call.finish();
    this.#release(call);
    call.session.connection.release(call);
    call.session.binding.options.onCallEnd?.(call, error);
    call.bytes = NO_BYTES;
  }

  #describe(call: ServerCall, error: unknown): Failure {
    const outcome = call.hasRun ? "executed" : "not-executed";
    const own = wrapsReason(error) ? error.cause : error;
    if (isDeliberate(own))
      return { code: own.code, message: textOf(own), outcome, issues: own.issues, cause: own };
    // Hide a downstream call's code, except DEADLINE_EXCEEDED: that deadline is probably ours.
    const isLate = error instanceof RpcError && error.code === "DEADLINE_EXCEEDED";
    const vague = `${call.route.method.name} failed on the server`;
    const message = this.#settings.exposeErrors ? textOf(error) : vague;
    return { code: isLate ? "DEADLINE_EXCEEDED" : "INTERNAL", message, outcome, cause: error };
  }

  #report(call: ServerCall, error: unknown): void {
    call.asyncContext.runInAsyncScope(this.#settings.report, undefined, error, call.source);
  }
}

/** Answers a frame that is no call: a ping, or a handshake that is refused or incomplete. */
export function sendBareReply(
  outbox: Outbox,
  serial: number,
  handshake: Uint8Array | undefined,
  body: Failure | "ok" | undefined,
): void {
  const writer = beginFrame(outbox, serial, handshake);
  if (body === "ok") writeResultEnvelope(writer);
  else if (body !== undefined) writeFailure(writer, body);
  outbox.commitUnchecked();
}

function beginReply({ session, serial, envelope }: ServerCall): Writer {
  return beginFrame(session.connection.outbox, serial, envelope.handshake);
}

function beginFrame(outbox: Outbox, serial: number, handshake: Uint8Array | undefined): Writer {
  const writer = outbox.begin(serial);
  if (handshake === undefined) return writer;
  // A protocol's text does not count against the message's limit.
  writer.limits = defaultLimits;
  writer.putRaw(handshake);
  writer.limits = outbox.limits;
  return writer.open();
}

function commitReply(call: ServerCall, writer: Writer, isLast = false): void {
  const reply = call.onReply && writer.buffer.slice(writer.start, writer.position);
  call.markAnswered();
  call.session.connection.outbox.commitUnchecked(isLast);
  if (reply !== undefined) call.onReply!(reply);
}

/** A foreign client ignores a one-way call's reply, even one that carries a handshake. */
function callerSeesFailure({ owesReply, route, session }: ServerCall): boolean {
  const isRpcgen = session.capabilities.features !== 0;
  return owesReply && session.connection.isOpen && (isRpcgen || !route.isOneWay);
}

/** Node's functions wrap any signal's reason. Of an onward call's, only `closingSignal`'s is shown. */
function wrapsReason(error: unknown): error is Error {
  if (!(error instanceof Error)) return false;
  const isClosing = error instanceof RpcError && textOf(error.cause) === CLOSING.message;
  return error.name === "AbortError" || (isClosing && !isDeliberate(error));
}
