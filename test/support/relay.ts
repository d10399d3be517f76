/** A network between a client and a server, which a test can break. */
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { lab } from "./services.js";

/** Listens on loopback until the test ends. `sockets` are those that are open. */
export async function listenRaw(onSocket) {
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    onSocket(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(() => void (server.close(), cut()));
  const { port } = server.address();
  return { address: `avro://127.0.0.1:${port}`, sockets, cut };
}

/** An address that refuses connections, and the port to bring it to life on. */
export async function vacantAddress() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return { address: `avro://127.0.0.1:${port}`, port };
}

export async function relay(port: number) {
  const pairs = new Set<{ near; far }>();
  const control = {
    /** Where new connections go. */
    port,
    /** When each connection came. */
    dials: [] as number[],
    /** On the connections that are open, bytes in that direction wait until `release`. */
    holdRequests: () => pairs.forEach(({ near }) => near.unpipe()),
    holdReplies: () => pairs.forEach(({ far }) => far.unpipe()),
    release: () => pairs.forEach(({ near, far }) => near.unpipe().pipe(far.unpipe()).pipe(near)),
  };
  const listening = await listenRaw((near) => {
    const far = connect({ host: "127.0.0.1", port: control.port, noDelay: true });
    const pair = { near, far };
    control.dials.push(performance.now());
    pairs.add(pair);
    far.on("error", () => near.destroy());
    near.on("close", () => (pairs.delete(pair), far.destroy()));
    near.pipe(far).pipe(near);
  });
  return Object.assign(control, listening);
}

/** As `lab`, with a stub that is connected already, through `network`. */
export async function relayedLab(handlers, options = {}) {
  const parts = await lab(handlers, options);
  const network = await relay(parts.port);
  const stub = parts.client.connect(LabProtocol, network.address);
  await parts.client.ping(stub);
  return { ...parts, network, stub };
}
