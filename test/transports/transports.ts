/** Every way from a stub to a server. A new transport gets a row, and so the whole shared suite. */
import { connect } from "rpcgen/web";
import { LabProtocol } from "../../generated/testing/lab.js";
import { authority } from "../support/certificates.js";
import { listenHttp } from "../support/http.js";
import { relay } from "../support/relay.js";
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
 * `open` takes a server and a client's options, and gives a `stub` and, if there is a network, `cut`.
 * `isDuplex` says that items move while the call runs, in both directions.
 */
export const TRANSPORTS = [
  {
    name: "TCP",
    isDuplex: true,
    open: async (server, options) =>
      through("avro", (await server.listen()).port, fromService(options)),
  },
  {
    name: "TLS",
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
    isDuplex: false,
    open: async (server, options) => through("http", await httpPort(server), fromService(options)),
  },
  {
    name: "HTTPS",
    isDuplex: false,
    open: async (server, options) =>
      through("https", await httpPort(server, identity), fromService(options, { tls: { ca } })),
  },
  {
    name: "fetch",
    isDuplex: false,
    open: async (server, options) =>
      through("http", await httpPort(server), (url) => connect(LabProtocol, url, options)),
  },
];
