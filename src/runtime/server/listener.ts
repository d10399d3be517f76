/** The first stage: accepts TCP and TLS connections. */
import { createServer, type AddressInfo, type Server as NetServer, type Socket } from "node:net";
import type { TlsOptions } from "node:tls";
import { formatAddress, withoutBrackets } from "../address.js";
import { MAX_TIMER_MS } from "../platform.js";
import { checkNames } from "../options.js";
import { report } from "../report.js";
import { SocketTransport } from "../transport/socket-transport.js";
import { originOf, socketOptions } from "../transport/sockets.js";
import type { Server } from "./server.js";

export interface ListenOptions {
  /** By default loopback, so that nothing is exposed unasked. */
  readonly host?: string | undefined;
  /** By default any free one. */
  readonly port?: number | undefined;
  /** `host` or `host:port` as others reach this server, for the addresses of its endpoints. */
  readonly advertise?: string | undefined;
  /** As for `tls.createServer`. With `ca` and `requestCert: true`, clients need a certificate. */
  readonly tls?: TlsOptions | undefined;
}

export interface Listening {
  readonly host: string;
  readonly port: number;
  /** For `connect`, such as `avro://127.0.0.1:4000`. */
  readonly address: string;
}

/** Node's default is 511, which a burst of connections overflows. */
const BACKLOG = 4096;

export class Listener {
  /** Also those that have not finished their TLS handshake. */
  readonly sockets = new Set<Socket>();
  readonly #server: Server;
  readonly #ports: NetServer[] = [];

  constructor(server: Server) {
    this.#server = server;
  }

  async listen(options: ListenOptions): Promise<Listening> {
    checkNames(options, ["host", "port", "advertise", "tls"], "listen");
    const { host: given = "127.0.0.1", port = 0, tls, advertise } = options;
    const host = withoutBrackets(given);
    const scheme = tls ? "avros" : "avro";
    const advertised = advertise === undefined ? undefined : parseAdvertised(advertise);
    const listener = tls ? this.#createSecure(tls) : this.#createPlain();
    await new Promise<void>((resolve, reject) => {
      listener.once("error", reject).listen({ host, port, backlog: BACKLOG }, resolve);
    });
    listener.on("error", (error) => report(this.#server.settings, error, {}));
    if (this.#server.isDraining) {
      listener.close();
      throw new Error("the service is closed");
    }
    this.#ports.push(listener);
    const bound = listener.address() as AddressInfo;
    const isWildcard = bound.address === "0.0.0.0" || bound.address === "::";
    const name =
      advertised?.host ?? (isWildcard ? process.getBuiltinModule("node:os").hostname() : host);
    const address = formatAddress(scheme, name, advertised?.port ?? bound.port);
    return { host: bound.address, port: bound.port, address };
  }

  stopAccepting(): void {
    for (const listener of this.#ports.splice(0)) listener.close();
  }

  destroySockets(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  #createPlain(): NetServer {
    return createServer(socketOptions(this.#server.settings), (socket) => {
      if (this.#admit(socket)) this.#accept(socket);
      else this.#server.counters.refusedConnections++;
    });
  }

  #createSecure(tls: TlsOptions): NetServer {
    const { settings, counters } = this.#server;
    const handshakeTimeout = Math.min(settings.handshakeTimeoutMs, MAX_TIMER_MS);
    return process
      .getBuiltinModule("node:tls")
      .createServer({ ...socketOptions(settings), handshakeTimeout, ...tls })
      .on("connection", (socket: Socket) => this.#admit(socket))
      .on("secureConnection", (socket) => this.#accept(socket))
      .on("tlsClientError", (_error, socket) => {
        counters.refusedConnections++; // also for one that was not admitted
        socket.destroy();
      });
  }

  #admit(socket: Socket): boolean {
    if (this.sockets.size >= this.#server.settings.maxConnections) {
      socket.destroy();
      return false;
    }
    this.sockets.add(socket.once("close", () => this.sockets.delete(socket)));
    return true;
  }

  #accept(socket: Socket): void {
    const { settings, counters } = this.#server;
    const entrance = { origin: originOf(socket, undefined), isPersistent: true };
    this.#server.accept(new SocketTransport(socket, settings, counters), entrance);
  }
}

function parseAdvertised(text: string): { host: string; port: number | undefined } {
  const isBareIpv6 = /^[^[]*:.*:/.test(text) && !text.includes("/");
  const url = `avro://${isBareIpv6 ? `[${text}]` : text.replace(/^avros?:\/\//, "")}`;
  const { hostname, port, pathname } = URL.canParse(url) ? new URL(url) : ({} as Partial<URL>);
  if (!hostname || pathname)
    throw new TypeError(`advertise must be host or host:port, not "${text}"`);
  return { host: withoutBrackets(hostname), port: port ? Number(port) : undefined };
}
