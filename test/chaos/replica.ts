/** A server behind a relay of its own, which keeps its address while processes come and go. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { startRelay } from "./relay.js";

export async function startReplica(module: string, orders: object, seed: number) {
  const relay = await startRelay(seed);
  const spawn = () => {
    const child = fork(module, { execArgv: [] });
    const server = { child, isDoomed: false, loaded: once(child, "message") };
    const exited = once(child, "exit").then(([code, signal]) => {
      if (!server.isDoomed) throw new Error(`a server has ended by itself: ${signal ?? code}`);
    });
    return Object.assign(server, { exited });
  };
  const end = (server, signal) => {
    if (server === undefined) return;
    server.isDoomed = true;
    server.child.kill(signal);
    return server.exited;
  };
  // The successor has loaded already, so that an outage is short.
  let [current, next] = [undefined, spawn()];

  async function replace(signal?) {
    await next.loaded;
    // Another program may get the port once it is free.
    relay.targetPort = 0;
    await end(current, signal);
    [current, next] = [next, spawn()];
    current.child.send(orders);
    [relay.targetPort] = await once(current.child, "message");
  }

  async function stop() {
    relay.close();
    await Promise.all([end(current, "SIGKILL"), end(next, "SIGKILL")]);
  }

  await replace();
  return { relay, replace, stop };
}
