import {
  createServer,
  type AddressInfo,
  type ListenOptions as NetListenOptions,
  type Server as NetServer,
  type Socket,
} from "node:net";
import type { TlsOptions } from "node:tls";
import { MAX_TIMER_MS } from "../../runtime/base/platform.js";
import type { Report } from "../../runtime/base/report.js";
import type { Timeouts } from "../../runtime/transport/watchdog.js";
import { formatAddress, formatUnixAddress, withoutBrackets } from "../address.js";
import { originOf, type Accept, type Traffic } from "../origin.js";
import { SocketPipe } from "./socket-pipe.js";
import { socketOptions, withLentReads } from "./sockets.js";
import { checkSocketPath, listenOnPath } from "./unix-socket.js";

export interface ListenOptions {
  /** By default loopback, so that nothing is exposed unasked. */
  readonly host?: string | undefined;
  /** By default any free one. */
  readonly port?: number | undefined;
  /** A Unix socket, or a named pipe on Windows, in place of a host and a port. */
  readonly path?: string | undefined;
  /** `host` or `host:port` as others reach this server, for the addresses of its endpoints. */
  readonly advertise?: string | undefined;
  /** As for `tls.createServer`. With `ca` and `requestCert: true`, clients need a certificate. */
  readonly tls?: TlsOptions | undefined;
}

export interface Listening {
  /** For a Unix socket, its path, and the port is 0. */
  readonly host: string;
  readonly port: number;
  /** For `connect`, such as `avro://127.0.0.1:4000`. */
  readonly address: string;
}

/** Node's default is 511, which a burst of connections overflows. */
const BACKLOG = 4096;

export interface PortsSetup extends Timeouts {
  /** Whether the service has `maxConnections`. */
  readonly isFull: () => boolean;
  readonly counters: Traffic & { refusedConnections: number };
  readonly report: Report;
  readonly accept: Accept;
}

/** The TCP and TLS ports, and the Unix sockets, that a service listens on. */
export class Ports {
  /** Also those that have not finished their TLS handshake. */
  readonly sockets = new Set<Socket>();
  readonly #setup: PortsSetup;
  readonly #ports: NetServer[] = [];
  #isClosed = false;

  constructor(setup: PortsSetup) {
    this.#setup = setup;
  }

  async listen(options: ListenOptions): Promise<Listening> {
    if (options.path !== undefined) return this.#listenOnPath(options);
    const { host: given = "127.0.0.1", port = 0, tls, advertise } = options;
    const host = withoutBrackets(given);
    const scheme = tls ? "avros" : "avro";
    const advertised = advertise === undefined ? undefined : parseAdvertised(advertise);
    const listener = tls ? this.#createSecure(tls) : this.#createPlain();
    await this.#bind(listener, { host, port });
    const bound = listener.address() as AddressInfo;
    const isWildcard = bound.address === "0.0.0.0" || bound.address === "::";
    const name =
      advertised?.host ?? (isWildcard ? process.getBuiltinModule("node:os").hostname() : host);
    const address = formatAddress(scheme, name, advertised?.port ?? bound.port);
    return { host: bound.address, port: bound.port, address };
  }

  stopAccepting(): void {
    this.#isClosed = true;
    for (const listener of this.#ports.splice(0)) listener.close();
  }

  destroySockets(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  async #listenOnPath({ path: given, ...others }: ListenOptions): Promise<Listening> {
    const [other] = Object.entries(others).find(([, value]) => value !== undefined) ?? [];
    if (other !== undefined) throw new TypeError(`listen takes no ${other} with a path`);
    const path = checkSocketPath(given);
    await listenOnPath(path, () => this.#bind(this.#createPlain(), { path, exclusive: true }));
    return { host: path, port: 0, address: formatUnixAddress(path) };
  }

  async #bind(listener: NetServer, place: NetListenOptions): Promise<void> {
    await new Promise<void>((resolve, reject) => {
      listener.once("error", reject).listen({ ...place, backlog: BACKLOG }, resolve);
    });
    listener.on("error", (error) => this.#setup.report(error, {}));
    if (this.#isClosed) {
      listener.close();
      throw new Error("the service is closed");
    }
    this.#ports.push(listener);
  }

  #createPlain(): NetServer {
    return createServer({ ...socketOptions(this.#setup), pauseOnConnect: true }, (accepted) => {
      const socket = withLentReads(accepted);
      if (this.#admit(socket)) this.#accept(socket);
      else this.#setup.counters.refusedConnections++;
    });
  }

  #createSecure(tls: TlsOptions): NetServer {
    const { handshakeTimeoutMs, counters } = this.#setup;
    const handshakeTimeout = Math.min(handshakeTimeoutMs, MAX_TIMER_MS);
    return process
      .getBuiltinModule("node:tls")
      .createServer({ ...socketOptions(this.#setup), handshakeTimeout, ...tls })
      .on("connection", (socket: Socket) => this.#admit(socket))
      .on("secureConnection", (socket) => this.#accept(socket))
      .on("tlsClientError", (_error, socket) => {
        counters.refusedConnections++; // also for one that was not admitted
        socket.destroy();
      });
  }

  #admit(socket: Socket): boolean {
    if (this.#setup.isFull()) {
      socket.destroy();
      return false;
    }
    this.sockets.add(socket.once("close", () => this.sockets.delete(socket)));
    return true;
  }

  #accept(socket: Socket): void {
    const { accept, counters } = this.#setup;
    accept(new SocketPipe(socket, counters), {
      ...originOf(socket, undefined),
      isPersistent: true,
    });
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
