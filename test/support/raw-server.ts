import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { RawPeer } from "./raw-peer.js";

/** A server whose first connection the test answers by hand. */
export async function rawServer() {
  const server = createServer((socket) => sockets.push(socket)).listen(0, "127.0.0.1");
  const sockets: { destroy(): void }[] = [];
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const accepted = once(server, "connection").then(([socket]) => new RawPeer(socket));
  await once(server, "listening");
  return { accepted, address: `avro://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
