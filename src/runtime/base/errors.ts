import { brand } from "../../codec/brand.js";
import type { Issue } from "../../codec/issues.js";
import { LimitError } from "../../codec/limits.js";

/** gRPC's status codes. */
// prettier-ignore
export const CODES = [
  "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS",
  "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE",
  "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
] as const;
export type Code = (typeof CODES)[number];

export const OUTCOMES = ["not-executed", "executed", "unknown"] as const;
/** Whether the handler ran. */
export type Outcome = (typeof OUTCOMES)[number];

interface ErrorDetails {
  readonly outcome?: Outcome;
  readonly cause?: unknown;
  readonly issues?: readonly Issue[] | undefined;
}

/** Any failure of a call, other than an error that its method declares. */
export class RpcError extends Error {
  override name = "RpcError";
  readonly code: Code;
  readonly outcome: Outcome;
  declare readonly issues?: readonly Issue[];

  /** Thrown by a handler or an interceptor, its code and message reach the caller. */
  constructor(code: Code, message: string, options: ErrorDetails = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.outcome = options.outcome ?? "unknown";
    if (options.issues) this.issues = options.issues;
  }
}
brand(RpcError, "RpcError");

/** What an `RpcError` says, without the microseconds that a stack trace costs. */
export interface Failure extends ErrorDetails {
  readonly code: Code;
  readonly message: string;
  readonly outcome: Outcome;
}

export function notExecuted(code: Code, message: string, cause?: unknown): Failure {
  return { code, message, outcome: "not-executed", cause };
}

/** A value that could not be encoded or decoded: `code`, unless it was only over a limit. */
export function codecFailure(cause: unknown, code: Code, outcome: Outcome): Failure {
  if (cause instanceof LimitError) code = "RESOURCE_EXHAUSTED";
  return { code, message: textOf(cause), outcome, cause };
}

export const CLOSING = notExecuted("UNAVAILABLE", "the server is closing");

/** For the streams of a call that is over, and was not aborted. */
export const CALL_ENDED: Failure = {
  code: "CANCELLED",
  message: "the call has ended",
  outcome: "executed",
};

const RAISED_BY_RUNTIME = Symbol.for("rpcgen.raisedByRuntime");

export function toError({ code, message, cause, ...details }: Failure): RpcError {
  const error = new RpcError(code, message, cause === undefined ? details : { ...details, cause });
  return Object.defineProperty(error, RAISED_BY_RUNTIME, { value: true });
}

/** What an error from `toError` says. Any other error is unexpected, and proves no outcome. */
export function failureOf(thrown: unknown): Failure {
  if (!(RAISED_BY_RUNTIME in Object(thrown))) return codecFailure(thrown, "INTERNAL", "unknown");
  const { code, message, outcome, cause } = thrown as RpcError;
  return { code, message, outcome, cause };
}

/** Tells an error that the user's code made for its caller from one that an onward call raised. */
export function isDeliberate(error: unknown): error is RpcError {
  return error instanceof RpcError && CODES.includes(error.code) && !(RAISED_BY_RUNTIME in error);
}

/** Never throws, whatever was thrown. */
export function textOf(thrown: unknown): string {
  try {
    // Node reports a name with several addresses as an AggregateError with no message.
    if (thrown instanceof AggregateError && !thrown.message) return textOf(thrown.errors[0]);
    return String(thrown instanceof Error ? thrown.message : thrown);
  } catch {
    return "a value that has no text";
  }
}
