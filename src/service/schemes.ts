import type { ConnectionOptions } from "node:tls";
import { HttpMonitor } from "../features/balancer/http-monitor.js";
import type { Dial } from "../runtime/client/connection.js";
import { HttpConnection } from "../transports/http/connection.js";
import { nodeClient } from "../transports/http/node-client.js";
import { dialWebSocket } from "../transports/pipes/node-websocket.js";
import { SocketPipe } from "../transports/tcp/socket-pipe.js";
import { dialSocket } from "../transports/tcp/sockets.js";
import { dialPipe, httpSetup, type Dialing } from "./client-handshake.js";

/** What every scheme is given to dial one server. */
export interface NodeDialing extends Dialing {
  readonly tls?: ConnectionOptions | undefined;
  /** Whether the stub has other servers to turn to. */
  readonly hasOthers?: (() => boolean) | undefined;
}

const dialTcp = (dialing: NodeDialing): Dial => {
  const { address, settings, tls } = dialing;
  return dialPipe(dialing, () => new SocketPipe(dialSocket(address, settings, tls)));
};

const dialHttp = (dialing: NodeDialing): Dial => {
  const { address, settings, tls, hasOthers } = dialing;
  const setup = httpSetup(dialing);
  return (owner) => {
    const client = nodeClient(address, tls);
    if (!hasOthers) return new HttpConnection(client, owner, setup);
    return new HttpMonitor(client, owner, { ...setup, settings, hasOthers }).connection;
  };
};

const dialWs = (dialing: NodeDialing): Dial => {
  const { address, settings, tls, headers } = dialing;
  return dialPipe(dialing, () => dialWebSocket(address, { headers, tls }, settings));
};

/** How an address is dialled, unless it is the service's own. */
export const SCHEMES = {
  avro: dialTcp,
  avros: dialTcp,
  "avro+unix": dialTcp,
  http: dialHttp,
  https: dialHttp,
  ws: dialWs,
  wss: dialWs,
};
