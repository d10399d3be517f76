import type { Metadata } from "../../codec/metadata.js";
import { notExecuted, toError } from "../../runtime/base/errors.js";
import { runDetached } from "../../runtime/base/platform.js";
import type { ClientCall } from "../../runtime/client/call.js";
import type { Destination } from "../../runtime/client/link.js";
import type { Aborter } from "./aborter.js";

/** Headers that are asked for as a call is made, and that hold for all its attempts. */
const asked = new WeakMap<ClientCall, Promise<Metadata>>();

export type HeadersSource = Metadata | (() => Promise<Metadata>) | undefined;

/** For a `Destination`. */
export function askingHeaders(source: HeadersSource): Destination["onStart"] {
  if (typeof source !== "function") return undefined;
  return (call) => {
    const headers = source();
    headers.catch(() => {}); // the call may end before it is sent
    asked.set(call, headers);
  };
}

/**
 * A replica's probe belongs to no call, and asks anew. A function that needs a caller may throw
 * then. The probe goes without headers, as the replica is not at fault.
 */
export async function headersFor(
  call: ClientCall | undefined,
  ask: () => Promise<Metadata>,
): Promise<Metadata> {
  return (call && asked.get(call)) ?? runDetached(ask).catch(() => ({}));
}

/** The user's function may never answer, and must not hold an exchange that has been given up. */
export function until(aborter: Aborter, answer: Promise<Metadata>): Promise<Metadata> {
  return new Promise((resolve, reject) => {
    aborter.whenAborted(() =>
      reject(toError(notExecuted("UNAVAILABLE", "the request was aborted"))),
    );
    answer.then(resolve, reject);
  });
}
