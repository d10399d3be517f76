/** What encoders and decoders throw for a value. The message starts with its path. */
import { brand } from "./brand.js";
import { describePath, type Key } from "./describe.js";

/** The value does not fit the schema. */
export class EncodeError extends TypeError {
  override name = "EncodeError";
  /** The keys on the way to the fault. */
  readonly path: readonly Key[];

  constructor(problem: string, path: readonly Key[] = [], options?: { cause?: unknown }) {
    super(withPath(problem, path), options);
    this.path = path.filter(isStep);
  }
}
brand(EncodeError, "EncodeError");

/** The bytes are not a value of the schema, or hold one that its type cannot. */
export class DecodeError extends Error {
  override name = "DecodeError";
  /** The keys on the way to the fault, as far as they are known. */
  readonly path: readonly Key[];

  constructor(problem: string, path: readonly Key[] = [], options?: { cause?: unknown }) {
    super(withPath(problem, path), options);
    this.path = path.filter(isStep);
  }
}
brand(DecodeError, "DecodeError");

/** Puts a key before the path of a `DecodeError`. Paths are built on the way out, so sound values pay nothing. */
export function failedAt(error: unknown, key: Key = ""): unknown {
  if (!(error instanceof DecodeError) || !isStep(key)) return error;
  return new DecodeError(problemOf(error), [key, ...error.path], "cause" in error ? error : {});
}

/** The message without the path. */
export function problemOf({ message, path }: EncodeError | DecodeError): string {
  return message.slice(withPath("", path).length);
}

const isStep = (key: Key): boolean => key !== "";

function withPath(problem: string, path: readonly Key[]): string {
  return path.some(isStep) ? `${describePath(path)}: ${problem}` : problem;
}
