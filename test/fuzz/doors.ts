/** The ways into a server. Each has a stub that must go on working, and opens pipes for bad input. */
import { once } from "node:events";
import { createServer } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { Duplex, PassThrough } from "node:stream";
import type { RpcService } from "rpcgen";
import { WebSocket, WebSocketServer } from "ws";
import type { Random } from "../support/random-values.js";

export interface RawPipe {
  send(bytes: Buffer): void;
  /** Sends what the transport itself must refuse. */
  misuse?(random: Random): void;
  end(): void;
  closed: Promise<unknown>;
}

export interface Door {
  /** What `connect` takes. */
  target: string | MessagePort | Duplex;
  open(onData: (bytes: Uint8Array) => void): Promise<RawPipe>;
}

const whenClosed = (emitter) =>
  new Promise((resolve) => emitter.on("error", () => {}).on("close", resolve));

function rawStream(stream: Duplex, onData): RawPipe {
  stream.on("data", onData);
  return {
    send: (bytes) => stream.write(bytes),
    end: () => stream.end(),
    closed: whenClosed(stream),
  };
}

async function socketDoor(server: RpcService, path?: string): Promise<Door> {
  const { address, port } = await server.listen(path ? { path } : {});
  async function open(onData) {
    const socket = connect(path ? { path } : { port, host: "127.0.0.1", noDelay: true });
    await once(socket, "connect");
    return rawStream(socket, onData);
  }
  return { target: address, open };
}

async function webSocketDoor(server: RpcService): Promise<Door> {
  const http = createServer().listen(0, "127.0.0.1").unref();
  new WebSocketServer({ server: http }).on("connection", (socket, request) =>
    server.accept(socket, { request }),
  );
  await once(http, "listening");
  const target = `ws://127.0.0.1:${(http.address() as AddressInfo).port}`;
  async function open(onData): Promise<RawPipe> {
    const socket = new WebSocket(target).on("message", onData);
    const [[upgrade]] = await Promise.all([once(socket, "upgrade"), once(socket, "open")]);
    // A frame with no mask, and one of a kind that does not exist.
    const badFrames = [Buffer.of(0x82, 1, 0), Buffer.of(0x87, 0x80, 0, 0, 0, 0)];
    return {
      send: (bytes) => socket.send(bytes),
      misuse(random) {
        if (random.below(2) === 0) socket.send(random.text());
        else upgrade.socket.write(random.pick(badFrames));
      },
      end: () => socket.close(),
      closed: whenClosed(socket),
    };
  }
  return { target, open };
}

function portDoor(server: RpcService): Door {
  function accepted() {
    const { port1, port2 } = new MessageChannel();
    server.accept(port1);
    return port2;
  }
  async function open(onData): Promise<RawPipe> {
    const port = accepted().on("message", onData);
    const notBytes = [null, undefined, 7, "text", [1], { length: 0 }, new Float64Array(1)];
    return {
      send: (bytes) => port.postMessage(new Uint8Array(bytes)),
      misuse: (random) => port.postMessage(random.pick(notBytes)),
      end: () => port.close(),
      closed: whenClosed(port),
    };
  }
  return { target: accepted(), open };
}

function duplexDoor(server: RpcService): Door {
  function accepted() {
    const [up, down] = [new PassThrough(), new PassThrough()];
    server.accept(Duplex.from({ readable: up, writable: down }));
    return Duplex.from({ readable: down, writable: up });
  }
  return { target: accepted(), open: async (onData) => rawStream(accepted(), onData) };
}

export async function openDoors(server: RpcService, socketPath: string) {
  return {
    tcp: await socketDoor(server),
    unix: await socketDoor(server, socketPath),
    webSocket: await webSocketDoor(server),
    port: portDoor(server),
    duplex: duplexDoor(server),
  };
}
