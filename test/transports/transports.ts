/** Every way from a stub to a server. A new transport gets a row, and so the whole shared suite. */
import { Duplex, PassThrough } from "node:stream";
import * as web from "rpcgen/web";
import { onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { LabProtocol } from "../../generated/testing/lab.js";
import { authority } from "../support/certificates.js";
import { listenFetch, listenHttp, listenWebSocket } from "../support/http.js";
import { relay } from "../support/relay.js";
import { socketPath } from "../support/scratch.js";
import { service } from "../support/services.js";

const { ca, issue } = await authority();
const identity = await issue();

/** Puts a network that can be cut before the port. */
async function through(scheme: string, port: number, dial) {
  const network = await relay(port);
  return { stub: dial(network.address.replace("avro", scheme)), cut: network.cut };
}

const fromService = (options, extra?) => (address) =>
  service(options).connect(LabProtocol, address, extra);
const httpPort = async (server, tls?) =>
  (await listenHttp(server.httpHandler, { tls })).http.address().port;

/**
 * `open` takes a server and a client's options, and gives a `stub`, and with `canCut` a `cut`.
 * `isDuplex` says that an upload's items move while the call runs.
 */
export const TRANSPORTS = [
  {
    name: "TCP",
    canCut: true,
    isDuplex: true,
    open: async (server, options) =>
      through("avro", (await server.listen()).port, fromService(options)),
  },
  {
    name: "TLS",
    canCut: true,
    isDuplex: true,
    open: async (server, options) =>
      through(
        "avros",
        (await server.listen({ tls: identity })).port,
        fromService(options, { tls: { ca } }),
      ),
  },
  {
    name: "memory",
    isDuplex: true,
    open: async (server) => ({
      stub: server.connect(LabProtocol, (await server.listen()).address),
    }),
  },
  {
    name: "HTTP",
    canCut: true,
    isDuplex: false,
    open: async (server, options) => through("http", await httpPort(server), fromService(options)),
  },
  {
    name: "HTTPS",
    canCut: true,
    isDuplex: false,
    open: async (server, options) =>
      through("https", await httpPort(server, identity), fromService(options, { tls: { ca } })),
  },
  {
    name: "fetch",
    canCut: true,
    isDuplex: false,
    open: async (server, options) =>
      through("http", await httpPort(server), (url) => web.connect(LabProtocol, url, options)),
  },
  {
    name: "fetchHandler",
    canCut: true,
    isDuplex: false,
    open: async (server, options) =>
      through("http", await listenFetch(server.fetchHandler), fromService(options)),
  },
  {
    name: "a Unix socket",
    isDuplex: true,
    open: async (server, options) => ({
      stub: fromService(options)((await server.listen({ path: socketPath() })).address),
    }),
  },
  {
    name: "WebSocket",
    canCut: true,
    isDuplex: true,
    open: async (server, options) =>
      through("ws", (await listenWebSocket(server)).port, fromService(options)),
  },
  {
    name: "WebSocket with TLS",
    canCut: true,
    isDuplex: true,
    open: async (server, options) =>
      through(
        "wss",
        (await listenWebSocket(server, { tls: identity })).port,
        fromService(options, { tls: { ca } }),
      ),
  },
  {
    name: "rpcgen/web's WebSocket",
    canCut: true,
    isDuplex: true,
    async open(server, options) {
      // Node has the standard one from version 22 on.
      vi.stubGlobal("WebSocket", globalThis.WebSocket ?? WebSocket);
      onTestFinished(() => void vi.unstubAllGlobals());
      return through("ws", (await listenWebSocket(server)).port, (url) =>
        web.connect(LabProtocol, url, options),
      );
    },
  },
  {
    name: "a MessagePort",
    isDuplex: true,
    async open(server, options) {
      const { port1, port2 } = new MessageChannel();
      server.accept(port1);
      return { stub: fromService(options)(port2) };
    },
  },
  {
    name: "a Duplex",
    isDuplex: true,
    async open(server, options) {
      const [up, down] = [new PassThrough(), new PassThrough()];
      server.accept(Duplex.from({ readable: up, writable: down }));
      return { stub: fromService(options)(Duplex.from({ readable: down, writable: up })) };
    },
  },
];
