import { LimitError } from "../../codec/limits.js";
import { notExecuted, textOf, type Failure } from "../base/errors.js";
import type { ClientCall } from "./call.js";

/** A way to one server. It reports to its owner, and never calls it from within its constructor. */
export interface Connection {
  /** The handshake is over and the window is open, so `send` may be called. */
  readonly hasRoom: boolean;
  /** The link has calls that wait for room. */
  onWaiting?(): void;
  /**
   * Makes an attempt, or throws an `RpcError` before anything is sent.
   * @param args To encode now; without them the call's payload is sent.
   */
  send(call: ClientCall, args?: unknown[]): void;
  /** The caller no longer waits for this call, which was sent here. */
  abandon(call: ClientCall): void;
  /** Takes no more calls, and closes once those that it has are answered. */
  drain(): void;
  /** Closes once what was written has gone out. */
  end(): void;
  destroy(): void;
}

export interface ConnectionOwner {
  /** `hasRoom` may have turned true, or calls were handed back. */
  onRoom(): void;
  /** The server has answered. */
  onReady(connection: Connection): void;
  /** It takes no more calls, though those that it has may still be answered. */
  onRetired(connection: Connection, failure?: Failure): void;
  onClosed(connection: Connection): void;
}

/** Opens a connection that reports to `owner`. */
export type Dial = (owner: ConnectionOwner) => Connection;

/** The codes of Node and OpenSSL for a certificate that one side would not accept. */
const CERTIFICATE_FAULT = /CERT|UNABLE_TO_|_ALERT_(UNKNOWN_CA|HANDSHAKE_FAILURE)/;

/** Why a connection ended, for the calls that were not yet sent. Only `UNAVAILABLE` is tried again. */
export function describeLoss(address: string, wasOpen: boolean, reason: unknown): Failure {
  const event = wasOpen ? `lost the connection to ${address}` : `cannot connect to ${address}`;
  const message = `${event}: ${reason ? textOf(reason).trim() : "the server closed it"}`;
  if (reason instanceof LimitError) return notExecuted("RESOURCE_EXHAUSTED", message, reason);
  const isUntrusted = CERTIFICATE_FAULT.test(String(Reflect.get(Object(reason), "code")));
  return notExecuted(isUntrusted ? "UNAUTHENTICATED" : "UNAVAILABLE", message, reason);
}

/** For a dial that threw, as for a TLS key that cannot be read. */
export function describeBadDial(address: string, cause: unknown): Failure {
  return notExecuted("INVALID_ARGUMENT", `cannot connect to ${address}: ${textOf(cause)}`, cause);
}
