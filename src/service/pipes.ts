/** A service's open pipes: those that it serves, and those that it calls over. */
import type { IncomingMessage } from "node:http";
import { notExecuted, type Failure } from "../runtime/base/errors.js";
import { nextMicrotask } from "../runtime/base/platform.js";
import { ignore } from "../runtime/client/channel.js";
import type { Connection, ConnectionOwner, Dial } from "../runtime/client/connection.js";
import { Link, type LinkHost } from "../runtime/client/link.js";
import type { Pipe } from "../runtime/transport/pipe.js";
import type { Timeouts } from "../runtime/transport/watchdog.js";
import { LASTING } from "../runtime/wire/capabilities.js";
import type { Address } from "../transports/address.js";
import { originOfRequest } from "../transports/http/fetch-exchange.js";
import type { AllowedOrigins } from "../transports/http/page-origin.js";
import { originOf, type Origin } from "../transports/origin.js";
import type { PipeOptions } from "../transports/pipes/types.js";
import { dialPipe, type ClientIdentity } from "./client-handshake.js";

export const PIPE_OPTIONS = ["request", "dialled"];

type Identity = Omit<ClientIdentity, "address" | "settings">;

const PIPE_ADDRESS: Address = {
  text: "(a pipe)",
  scheme: "local",
  host: "",
  port: 0,
  endpoint: undefined,
};

/** What is known of the pipe's peer, or `undefined` for a page that is not allowed. */
export function admitPeer({ request }: PipeOptions, origins: AllowedOrigins): Origin | undefined {
  if (request === undefined)
    return { address: "pipe", port: 0, certificate: undefined, headers: undefined };
  const { socket, headers, url } = request as IncomingMessage;
  if (socket) return origins.admit(originOf(socket, headers), "encrypted" in socket);
  const isFetchRequest = typeof (headers as Partial<Headers>).get === "function";
  const origin = isFetchRequest
    ? originOfRequest(request as Request)
    : { address: "", port: 0, certificate: undefined, headers };
  return origins.admit(origin, /^(https|wss):/.test(url ?? ""));
}

/**
 * A link over one pipe. It shakes hands at once, so that its server sees no silent stranger. Once
 * the pipe has closed, calls fail with the reason.
 */
export function pipeLink(
  host: LinkHost,
  pipe: Pipe | Failure,
  identity: Identity,
  timeouts: Timeouts,
): Link {
  const settings = {
    ...host.settings,
    ...timeouts,
    handshakeTimeoutMs: Infinity,
    idleTimeoutMs: Infinity,
  };
  const dialing = { ...identity, address: PIPE_ADDRESS, settings };
  let unused = "code" in pipe ? undefined : pipe;
  let failure = "code" in pipe ? pipe : notExecuted("UNAVAILABLE", "the stub's pipe has closed");

  const dial: Dial = (owner) => {
    const open = unused;
    unused = undefined;
    if (open === undefined) return closedConnection(owner, failure);
    return dialPipe(
      dialing,
      () => open,
      LASTING,
    )({
      onRoom: () => owner.onRoom(),
      onReady: (connection) => owner.onReady(connection),
      onClosed: (connection) => owner.onClosed(connection),
      onRetired(connection, reason) {
        if (reason !== undefined) failure = reason;
        owner.onRetired(connection, reason);
      },
    });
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
