/** `credentials` and `headers` that are functions, and so may change. */
import type { Metadata } from "../codec/metadata.js";
import { notExecuted, textOf, toError } from "../runtime/base/errors.js";
import { runDetached } from "../runtime/base/platform.js";
import { MAX_CREDENTIAL_BYTES } from "../runtime/wire/handshake.js";
import { checkHeaders, type HeadersOption } from "../transports/http/headers.js";
import { checkMetadata } from "./call-options.js";

export type Changing<T> = T | (() => T | Promise<T>);

/** @internal */
export type Ask = () => Promise<Metadata>;

/** @internal */
export function checkCredentials(given: Changing<Metadata> | undefined): Metadata | Ask {
  if (typeof given !== "function") return copyCredentials(given ?? {});
  // A connection serves many callers, so its credentials are none of theirs.
  return () => runDetached(() => asking("credentials", given, copyCredentials));
}

function copyCredentials(given: Metadata): Metadata {
  const copy = checkMetadata(given, "credentials");
  if (new TextEncoder().encode(Object.entries(copy).join()).length > MAX_CREDENTIAL_BYTES) {
    throw new TypeError(`credentials: more than ${MAX_CREDENTIAL_BYTES} bytes`);
  }
  return copy;
}

/** @internal */
export function checkHeadersOption(
  given: Changing<HeadersOption> | undefined,
): Metadata | Ask | undefined {
  if (typeof given === "function") return () => asking("headers", given, checkHeaders);
  return given === undefined ? undefined : checkHeaders(given ?? {});
}

/** Calls the user's function at once. If it fails, so does whatever needed its answer. */
async function asking<T>(
  name: string,
  ask: () => T | Promise<T>,
  check: (answer: T) => Metadata,
): Promise<Metadata> {
  try {
    const answer = ask();
    // A plain answer is copied now, as its object may change before the next microtask.
    return check(answer instanceof Promise || "then" in Object(answer) ? await answer : answer);
  } catch (cause) {
    throw toError(
      notExecuted("UNAUTHENTICATED", `the ${name} function failed: ${textOf(cause)}`, cause),
    );
  }
}
