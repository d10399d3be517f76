/** Undeclared errors across threads. Structured clone loses their class, and fails on some. */
import { decodeIssues, encodeIssues } from "../../codec/issues.js";
import { LimitError } from "../../codec/limits.js";
import type { Metadata } from "../../codec/metadata.js";
import { isDeliberate, RpcError, textOf, toError } from "../../runtime/base/errors.js";
import type { Failure } from "../../runtime/base/errors.js";

export interface ThrownCopy {
  /** As far as the runtime tells them apart. */
  readonly type: "deliberate" | "onward" | "limit" | "error" | "value";
  readonly message: string;
  /** The name, the stack, and own properties that are primitive, such as `code`. */
  readonly properties: Readonly<Record<string, unknown>>;
  readonly cause: ThrownCopy | undefined;
  readonly issues?: Metadata;
}

const MAX_CAUSES = 8;
const PRIMITIVES = ["string", "number", "boolean", "bigint"];

export function copyThrown(thrown: unknown, depth = 0): ThrownCopy {
  const message = textOf(thrown);
  if (!(thrown instanceof Error)) {
    return { type: "value", message, properties: {}, cause: undefined };
  }
  const { name, stack, cause } = thrown;
  const entries = Object.entries({ ...thrown, name, stack });
  return {
    type: typeOf(thrown),
    issues: encodeIssues(thrown instanceof RpcError ? thrown.issues : undefined, Infinity),
    message,
    properties: Object.fromEntries(entries.filter(([, v]) => PRIMITIVES.includes(typeof v))),
    cause: cause === undefined || depth === MAX_CAUSES ? undefined : copyThrown(cause, depth + 1),
  };
}

export function restoreThrown(copy: ThrownCopy): unknown {
  if (copy.type === "value") return copy.message;
  const cause = copy.cause && { cause: restoreThrown(copy.cause) };
  return Object.assign(createError(copy), copy.properties, cause);
}

function typeOf(error: Error): ThrownCopy["type"] {
  if (error instanceof RpcError) return isDeliberate(error) ? "deliberate" : "onward";
  return error instanceof LimitError ? "limit" : "error";
}

function createError({ type, message, properties, issues = {} }: ThrownCopy): Error {
  const { code, outcome } = properties as Partial<Failure> as Failure;
  if (type === "deliberate") return new RpcError(code, message, { issues: decodeIssues(issues) });
  if (type === "onward") return toError({ code, message, outcome });
  return type === "limit" ? new LimitError(message) : new Error(message);
}
