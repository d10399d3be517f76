/** A loopback relay that splits and delays what it carries, and in the end cuts every connection. */
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { seeded } from "./random.js";

const MEAN_BYTES_TO_CUT = 30_000;

/** Node fails to reset a socket that is ending, never closes its handle, and then cannot exit. */
function reset(socket) {
  if (socket.writableEnded || socket.connecting) socket.destroy();
  else socket.resetAndDestroy();
}

export async function startRelay(seed: number) {
  const sockets = new Set();
  const relay = { port: 0, targetPort: 0, connections: 0, cuts: 0, splits: 0, delays: 0, close };

  const server = createServer({ noDelay: true }, (near) => {
    if (relay.targetPort === 0) return void near.destroy();
    const far = connect({ host: "127.0.0.1", port: relay.targetPort, noDelay: true });
    const stream = seed * 100_003 + 2 * relay.connections++;
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    void carry(near, far, seeded(stream));
    void carry(far, near, seeded(stream + 1));
  });

  async function carry(from, to, random) {
    let bytesLeft = Math.ceil(-Math.log(1 - random()) * MEAN_BYTES_TO_CUT);
    try {
      for await (const chunk of from) {
        await forward(chunk.subarray(0, bytesLeft), to, random);
        if (chunk.length >= bytesLeft)
          return await cut(from, to, chunk.subarray(bytesLeft), random);
        bytesLeft -= chunk.length;
      }
    } catch {
      // The other direction was cut, or the server was killed.
    } finally {
      to.destroySoon();
    }
  }

  async function forward(bytes, to, random) {
    if (random() < 0.05) {
      relay.delays++;
      await sleep(random() * 10);
    }
    while (bytes.length > 1 && random() < 0.3) {
      const length = Math.ceil(random() ** 3 * (bytes.length - 1));
      relay.splits++;
      to.write(bytes.subarray(0, length));
      bytes = bytes.subarray(length);
      await nextTurn();
    }
    to.write(bytes);
  }

  /** Both sides are reset, or the last bytes arrive long after their sender has given up. */
  async function cut(from, to, rest, random) {
    relay.cuts++;
    if (random() < 0.5) return void [from, to].forEach(reset);
    from.destroy();
    await sleep(50 + random() * 200);
    to.write(rest);
  }

  function close() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }

  await once(server.listen(0, "127.0.0.1"), "listening");
  relay.port = server.address().port;
  return relay;
}
