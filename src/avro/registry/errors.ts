import { brand } from "../../codec/brand.js";

export type RegistryErrorCode =
  | "UNAVAILABLE"
  | "DEADLINE_EXCEEDED"
  | "RESOURCE_EXHAUSTED"
  | "UNAUTHENTICATED"
  | "PERMISSION_DENIED"
  | "NOT_FOUND"
  | "FAILED_PRECONDITION";

/** The registry gave no answer, or a refusal. The message or value is not at fault. */
export class RegistryError extends Error {
  override name = "RegistryError";
  readonly code: RegistryErrorCode;
  /** The HTTP status, if there was an answer. */
  readonly status: number | undefined;
  /** The answer's `error_code`, such as 40401 for an unknown subject. */
  readonly errorCode: number | undefined;

  constructor(
    code: RegistryErrorCode,
    message: string,
    options: { status?: number; errorCode?: number | undefined; cause?: unknown } = {},
  ) {
    super(message, options);
    this.code = code;
    this.status = options.status;
    this.errorCode = options.errorCode;
  }
}
brand(RegistryError, "RegistryError");

/** Whether a registry says that it lacks something. A bare 404 may come from a wrong URL. */
export function isMissing(error: unknown): error is RegistryError {
  return error instanceof RegistryError && /^404\d\d$/.test(String(error.errorCode));
}
