/** A client's link over a pipe that is already open. */
import { notExecuted, type Failure } from "../runtime/base/errors.js";
import { nextMicrotask } from "../runtime/base/platform.js";
import { ignore } from "../runtime/client/channel.js";
import type { Connection, ConnectionOwner, Dial } from "../runtime/client/connection.js";
import { FramedConnection } from "../runtime/client/framed-connection.js";
import { Link, type LinkHost } from "../runtime/client/link.js";
import type { Pipe } from "../runtime/transport/pipe.js";
import { LASTING } from "../runtime/wire/capabilities.js";
import type { Address } from "../transports/address.js";
import { timeoutsFor } from "../transports/pipes/open-pipe.js";
import { pipeSetup, type Dialing } from "./client-handshake.js";

const PIPE_ADDRESS: Address = {
  text: "(a pipe)",
  scheme: "local",
  host: "",
  port: 0,
  endpoint: undefined,
};

/**
 * A link over one pipe. It shakes hands at once, so that its server sees no silent stranger. Once
 * the pipe has closed, calls fail with the reason.
 */
export function pipeLink(
  host: LinkHost,
  pipe: Pipe | Failure,
  identity: Omit<Dialing, "address">,
): Link {
  let unused = "code" in pipe ? undefined : pipe;
  let failure = "code" in pipe ? pipe : notExecuted("UNAVAILABLE", "the stub's pipe has closed");

  const dial: Dial = (owner) => {
    const open = unused;
    unused = undefined;
    if (open === undefined) return closedConnection(owner, failure);
    const timeouts = { ...timeoutsFor(open, {}, identity.settings), idleTimeoutMs: Infinity };
    const settings = { ...identity.settings, ...timeouts };
    const setup = pipeSetup({ ...identity, address: PIPE_ADDRESS, settings }, LASTING);
    const keepingFailure: ConnectionOwner = {
      onRoom: () => owner.onRoom(),
      onReady: (connection) => owner.onReady(connection),
      onClosed: (connection) => owner.onClosed(connection),
      onRetired(connection, reason) {
        if (reason !== undefined) failure = reason;
        owner.onRetired(connection, reason);
      },
    };
    return new FramedConnection(open, keepingFailure, setup);
  };
  const link = new Link(host, { protocol: identity.protocol, address: PIPE_ADDRESS, dial });
  link.dial();
  return link;
}

function closedConnection(owner: ConnectionOwner, failure: Failure): Connection {
  const closed = {
    hasRoom: false,
    send: ignore,
    abandon: ignore,
    drain: ignore,
    end: ignore,
    destroy: ignore,
  };
  nextMicrotask(() => {
    owner.onRetired(closed, failure);
    owner.onClosed(closed);
  });
  return closed;
}
