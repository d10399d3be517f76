import type { Write } from "../../../codec/codec.js";
import type { Peer } from "../../../codec/method.js";
import type { Reader } from "../../../codec/reader.js";
import type { Failure } from "../../base/errors.js";
import type { Sink } from "../../streams/pump.js";
import type { Capabilities } from "../../wire/capabilities.js";
import type { Binding } from "./binding.js";
import type { Account } from "./budgets.js";
import type { ServerCall } from "./call.js";
import type { ServerConnection } from "./connection.js";
import type { Lane } from "./lane.js";
import type { Routes } from "./routes.js";

/** Decides whether a session's calls may start. */
export interface Guard {
  /** Refuses the call, or returns "taken" if the guard itself sees to its reply. */
  admit(call: ServerCall, now: number): Failure | "taken" | undefined;
  /** Gets the control frames of kinds that the core does not know. */
  onControl?(kind: number, reader: Reader, session: Session): void;
}

/** Sends the items of a streamed result. */
export interface ItemEncoder extends Pick<Sink, "item"> {
  /** Writes the array that the reply holds. */
  readonly writeRest: Write;
  /** The call has finished. */
  close?(): void;
}

/** What a router gives a caller. */
export interface SessionParts {
  readonly binding: Binding;
  readonly routes: Routes;
  readonly lane: Lane;
  /** Other connections have calls in the lane too, so a slow reader must not block it. */
  readonly isLaneShared: boolean;
  readonly account: Account;
  readonly guards: readonly Guard[];
  /** For a caller that takes no control frames. */
  readonly plainItemEncoder: (call: ServerCall) => ItemEncoder;
  /** Memory that several connections pay for together, such as a protocol that they sent. */
  readonly shared: { readonly cost: number; connections: number };
  /** The connection has closed, and the handlers of its calls have ended. */
  readonly onEnd: () => void;
}

/** What a handshake settled. */
export interface Session extends SessionParts {
  readonly connection: ServerConnection;
  readonly replies: Replies;
  readonly peer: Peer;
  readonly capabilities: Capabilities;
  /** Its connection, and its calls whose handlers have not ended. */
  refCount: number;
}

export function releaseSession(session: Session): void {
  if (--session.refCount === 0) session.onEnd();
}

/** The ways to answer a call. Each finishes it, and none answers a call that is finished. */
export interface Replies {
  sendResult(call: ServerCall, value: unknown, write: Write): void;
  /** For whatever a handler, or code around it, threw. */
  sendError(call: ServerCall, error: unknown): void;
  /** The handler gave a value that is not of its type, or is too large. */
  sendBadValue(call: ServerCall, cause: unknown): void;
  sendFailure(call: ServerCall, failure: Failure): void;
}
