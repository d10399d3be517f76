import type { ConnectionOptions } from "node:tls";
import { onceTickets } from "../features/at-most-once/client.js";
import { RETRY_CACHE } from "../features/at-most-once/ticket.js";
import { HttpMonitor } from "../features/balancer/http-monitor.js";
import type { Dial } from "../runtime/client/connection.js";
import { FramedConnection } from "../runtime/client/framed-connection.js";
import type { LinkSettings } from "../runtime/client/link.js";
import type { Pipe } from "../runtime/transport/pipe.js";
import type { Timeouts } from "../runtime/transport/watchdog.js";
import { CONTROL, ROUTING } from "../runtime/wire/capabilities.js";
import type { Metadata } from "../runtime/wire/metadata.js";
import { gatherUpload } from "../transports/gather-upload.js";
import { HttpConnection } from "../transports/http/connection.js";
import { nodeClient } from "../transports/http/node-client.js";
import { SocketPipe } from "../transports/tcp/socket-pipe.js";
import { dialSocket } from "../transports/tcp/sockets.js";
import { handshakeFor, type ClientIdentity } from "./client-handshake.js";

/** What every scheme is given to dial one server. */
export interface Dialing extends ClientIdentity {
  readonly settings: LinkSettings & Timeouts;
  readonly tls?: ConnectionOptions | undefined;
  readonly headers?: Metadata | undefined;
  /** Whether the stub has other servers to turn to. */
  readonly hasOthers?: (() => boolean) | undefined;
}

const dialTcp = (dialing: Dialing): Dial => {
  const { address, settings, tls } = dialing;
  return dialPipe(dialing, () => new SocketPipe(dialSocket(address, settings, tls)));
};

const dialHttp = (dialing: Dialing): Dial => {
  const { address, settings, tls, headers, hasOthers } = dialing;
  const setup = { address: address.text, settings, handshake: handshakeFor(dialing, ROUTING) };
  return (owner) => {
    const client = nodeClient(address, { headers, tls });
    if (hasOthers) return new HttpMonitor(client, owner, { ...setup, hasOthers }).connection;
    return new HttpConnection(client, owner, setup);
  };
};

/** How an address is dialled, unless it is the service's own. */
export const SCHEMES = { avro: dialTcp, avros: dialTcp, http: dialHttp, https: dialHttp };

/** For any transport that is a `Pipe`. */
export function dialPipe(dialing: Dialing, open: () => Pipe): Dial {
  const { address, settings } = dialing;
  const handshake = handshakeFor(dialing, CONTROL | RETRY_CACHE | ROUTING);
  const setup = {
    address: address.text,
    settings,
    handshake,
    gather: gatherUpload,
    ticketsFor: onceTickets,
  };
  return (owner) => new FramedConnection(open(), owner, setup);
}
