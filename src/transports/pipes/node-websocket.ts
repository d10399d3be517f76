import type { ClientRequest, IncomingMessage } from "node:http";
import type { ConnectionOptions } from "node:tls";
import type { Limits } from "../../codec/limits.js";
import { notExecuted, toError } from "../../runtime/base/errors.js";
import type { Pipe } from "../../runtime/transport/pipe.js";
import { MAX_HANDSHAKE_BYTES } from "../../runtime/wire/handshake.js";
import type { Address } from "../address.js";
import type { HeadersSource } from "../http/call-headers.js";
import { codeOfStatus } from "../http/client.js";
import { unref } from "../tcp/sockets.js";
import { WebSocketPipe, type AnyWebSocket } from "./websocket-pipe.js";

const OWN_HEADERS = /^(connection|upgrade|sec-websocket-.*)$/i;

type WsSocket = AnyWebSocket & {
  on(type: "unexpected-response", listener: (_: unknown, response: IncomingMessage) => void): void;
};

/** Dials with the `ws` package, which unlike Node's own WebSocket takes headers and TLS options. */
export function dialWebSocket(
  address: Address,
  { headers, tls }: { headers: HeadersSource; tls: ConnectionOptions | undefined },
  limits: Limits,
): Pipe {
  const WebSocket = loadWs();
  const socket = new WebSocket(address.text, {
    ...tls,
    perMessageDeflate: false,
    maxPayload: Math.min(limits.maxMessageBytes + 2 * MAX_HANDSHAKE_BYTES, 2 ** 31 - 1),
    finishRequest(request: ClientRequest) {
      request.on("socket", unref);
      Promise.resolve(typeof headers === "function" ? headers() : headers)
        .then((all = {}) => Object.entries(all).filter(([name]) => !OWN_HEADERS.test(name)))
        .then((added) => request.setHeaders(new Map(added)).end())
        .catch((error: Error) => pipe.destroy(error));
    },
  });
  const pipe = new WebSocketPipe(socket);
  socket.on("unexpected-response", (_, { statusCode = 0 }) => {
    const message = `${address.text} answered a WebSocket's request with HTTP status ${statusCode}`;
    pipe.destroy(toError(notExecuted(codeOfStatus(statusCode), message, { status: statusCode })));
  });
  return pipe;
}

function loadWs(): new (url: string, options: object) => WsSocket {
  try {
    const { createRequire } = process.getBuiltinModule("node:module");
    return createRequire(import.meta.url)("ws") as ReturnType<typeof loadWs>;
  } catch (cause) {
    throw new Error('ws:// and wss:// need the package "ws": npm install ws', { cause });
  }
}
