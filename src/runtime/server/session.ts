import type { Peer } from "../../codec/method.js";
import type { Failure } from "../rpc-error.js";
import type { Terms } from "../wire/terms.js";
import type { Binding } from "./binding.js";
import type { CallerProtocol } from "./caller-protocols.js";
import type { Lane } from "./lane.js";
import type { Routes } from "./routes.js";
import type { Account } from "./shares.js";

/** What a handshake settled. */
export interface Session {
  readonly binding: Binding;
  readonly protocol: CallerProtocol;
  readonly routes: Routes;
  readonly lane: Lane;
  readonly account: Account;
  readonly peer: Peer;
  readonly terms: Terms;
  /** The caller is rpcgen, over a connection. */
  readonly hasControl: boolean;
  readonly isSelf: boolean;
  /** Set where the caller's fencing token is not the endpoint's. */
  readonly fencedOut: Failure | undefined;
  /** Its connection, and the calls whose handlers have not ended, which may outlive that. */
  users: number;
  readonly onUnused: () => void;
}

export function leaveSession(session: Session): void {
  if (--session.users === 0) session.onUnused();
}
