/** The last stage: encodes a call's reply into its connection's batch, and finishes the call. */
import type { Write } from "../../codec/codec.js";
import { defaultLimits } from "../../codec/limits.js";
import type { Method } from "../../codec/method.js";
import type { Writer } from "../../codec/writer.js";
import { report } from "../report.js";
import {
  codecFailure,
  isDeliberate,
  RpcError,
  textOf,
  toError,
  type Failure,
} from "../rpc-error.js";
import { writeErrorEnvelope, writeFailure, writeResultEnvelope } from "../wire/envelope.js";
import type { Outbox } from "../wire/outbox.js";
import type { ServerCall } from "./call.js";

const MAX_MESSAGE_LENGTH = 4096;

export function sendResult(call: ServerCall, value: unknown, write: Write): void {
  if (call.isFinished) return;
  if (call.owesReply) {
    const writer = begin(call);
    try {
      writeResultEnvelope(writer);
      write(writer, value, "result");
      writer.finish();
    } catch (cause) {
      call.connection.outbox.abort();
      return sendBadValue(call, cause);
    }
    commit(call, writer, call.connection.unansweredCount === 1);
  }
  call.finish();
}

/** A tell is answered as it starts, where it is answered at all. The call goes on. */
export function acknowledge(call: ServerCall): void {
  if (call.owesReply) {
    const writer = begin(call);
    writeResultEnvelope(writer);
    commit(call, writer);
  }
  call.connection.release(call);
}

/** For whatever a handler or an interceptor threw. */
export function sendError(call: ServerCall, error: unknown): void {
  if (call.isFinished) {
    // A handler that heeds its signal throws, and that is no fault.
    if (!isCancellation(error) && findDeclared(call.route.method, error) < 0)
      reportError(call, error);
    return;
  }
  if (!call.owesReply) {
    reportError(call, error);
    call.route.stats.errors++;
    return call.finish();
  }
  const index = findDeclared(call.route.method, error);
  if (index < 0) return sendFailure(call, describeThrown(call, error));
  const writer = begin(call);
  try {
    writeErrorEnvelope(writer, index);
    call.route.method.errors[index]!.write(writer, error, "error");
    writer.finish();
  } catch (cause) {
    call.connection.outbox.abort();
    return sendBadValue(call, cause);
  }
  call.route.stats.errors++;
  commit(call, writer);
  call.finish();
}

export function sendFailure(call: ServerCall, failure: Failure): void {
  if (call.isFinished) return;
  const { connection } = call;
  if (call.startedAt >= 0) call.route.stats.errors++;
  if (failure.outcome === "not-executed") connection.server.counters.refusedCalls++;
  if (call.route.isTell && !call.hasRun && !hearsOfLoss(call)) reportError(call, toError(failure));
  if (call.owesReply) {
    const writer = begin(call);
    writeShortFailure(writer, failure);
    commit(call, writer);
  }
  call.finish();
}

/** A foreign client ignores the reply to a one-way call, also where it waits for one. */
function hearsOfLoss({ owesReply, connection, route, session }: ServerCall): boolean {
  return owesReply && connection.isOpen && (session.terms.features !== 0 || !route.isOneWay);
}

/** The handler gave a value that is not of its type, or is too large. */
export function sendBadValue(call: ServerCall, cause: unknown): void {
  const { code, message } = codecFailure(cause, "INTERNAL", "executed");
  const isShown = code !== "INTERNAL" || call.connection.server.settings.exposeErrors;
  // The encoder's message may quote the server's data.
  const problem = `the server cannot send its answer to ${call.route.method.name}`;
  reportError(call, cause);
  sendFailure(call, {
    code,
    message: isShown ? `${problem}: ${message}` : problem,
    outcome: "executed",
  });
}

/** Repeats the reply that an earlier attempt got. */
export function replay(call: ServerCall, reply: Uint8Array): void {
  if (call.isFinished) return;
  const writer = begin(call);
  writer.limits = { ...defaultLimits, maxMessageBytes: Infinity };
  writer.putRaw(reply);
  commit(call, writer);
  call.finish();
}

/** Answers a frame that is no call: a ping, or a handshake that is refused or incomplete. */
export function sendBareReply(
  outbox: Outbox,
  serial: number,
  parts: { greeting: Uint8Array | undefined; body: Failure | "success" | "none" },
): void {
  const writer = beginFrame(outbox, serial, parts.greeting);
  if (parts.body === "success") writeResultEnvelope(writer);
  else if (parts.body !== "none") writeShortFailure(writer, parts.body);
  outbox.commitUnchecked();
}

function begin(call: ServerCall): Writer {
  return beginFrame(call.connection.outbox, call.serial, call.greeting);
}

function beginFrame(outbox: Outbox, serial: number, greeting: Uint8Array | undefined): Writer {
  const writer = outbox.begin(serial);
  if (greeting === undefined) return writer;
  // A protocol's text does not count against the message's limit.
  writer.limits = defaultLimits;
  writer.putRaw(greeting);
  writer.limits = outbox.limits;
  return writer.open();
}

function commit(call: ServerCall, writer: Writer, isLast = false): void {
  const reply = call.cacheEntry && writer.buffer.slice(writer.start, writer.position);
  call.owesReply = false;
  call.connection.outbox.commitUnchecked(isLast);
  if (reply !== undefined) call.cacheEntry!.settle(reply);
}

/** Cuts the message to fit the caller's limit, as a frame above it would close the connection. */
function writeShortFailure(writer: Writer, failure: Failure): void {
  const room = Math.min(Math.max(writer.limits.maxMessageBytes / 3 - 40, 100), MAX_MESSAGE_LENGTH);
  writer.limits = defaultLimits;
  writeFailure(writer, { ...failure, message: failure.message.slice(0, room) });
}

/** The index of the most derived class that the method declares and `error` is an instance of. */
export function findDeclared({ errors }: Method, error: unknown): number {
  if (typeof error !== "object") return -1;
  for (let link: unknown = error; link !== null; link = Object.getPrototypeOf(link)) {
    const index = errors.findIndex(({ type }) => type.prototype === link);
    if (index >= 0) return index;
  }
  return -1;
}

function describeThrown(call: ServerCall, error: unknown): Failure {
  const outcome = call.hasRun ? "executed" : "not-executed";
  if (isDeliberate(error)) return { code: error.code, message: textOf(error), outcome };
  // An onward call's code is about that call, unless it ended for sharing this one's deadline.
  const isLate = error instanceof RpcError && error.code === "DEADLINE_EXCEEDED";
  if (!isLate) reportError(call, error);
  const { exposeErrors } = call.connection.server.settings;
  const message = exposeErrors ? textOf(error) : `${call.route.method.name} failed on the server`;
  return { code: isLate ? "DEADLINE_EXCEEDED" : "INTERNAL", message, outcome };
}

function isCancellation(error: unknown): boolean {
  return error instanceof RpcError || (error instanceof Error && error.name === "AbortError");
}

function reportError(call: ServerCall, error: unknown): void {
  const source = { method: call.label, peer: call.session.peer };
  call.asyncContext.runInAsyncScope(
    report,
    undefined,
    call.connection.server.settings,
    error,
    source,
  );
}
