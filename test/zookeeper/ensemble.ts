/** Three real ZooKeeper servers, which reach each other through relays that a test can cut. */
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { vacantAddress } from "../support/relay.js";
import { createZooKeeper } from "./zookeeper.js";

const IDS = [1, 2, 3];
/** As with ZooKeeper's defaults, a leader that is cut off takes a good while to give up: 7 s. */
const TIMING = { tickTime: 500, initLimit: 20, syncLimit: 14 };

class Network {
  #isLost: (from: number, to: number) => boolean = () => false;
  readonly #listeners = [];
  /** Each direction of each connection. */
  readonly #flows = new Set<{ from; to; source; sink }>();

  /** Gives a port on which server `from` reaches that port of server `to`. */
  async relay(from: number, to: number, port: number) {
    const listener = createServer({ noDelay: true }, async (near) => {
      near.on("error", () => {});
      const isCut = this.#isLost(from, to) || this.#isLost(to, from);
      const far = isCut ? undefined : await dial(port);
      if (far === undefined || near.destroyed) return void (near.destroy(), far?.destroy());
      this.#pass({ from, to, source: near, sink: far });
      this.#pass({ from: to, to: from, source: far, sink: near });
    });
    this.#listeners.push(listener);
    await once(listener.listen(0, "127.0.0.1"), "listening");
    return listener.address().port;
  }

  /** From now on nothing arrives in those directions, not even a close. */
  lose(isLost: (from: number, to: number) => boolean) {
    this.#isLost = isLost;
  }

  /** The others see their connections to that server close. */
  hangUpOn(id: number) {
    for (const { from, sink } of this.#flows) if (from === id) sink.destroy();
  }

  heal() {
    for (const flow of this.#flows) if (this.#isLost(flow.from, flow.to)) this.#drop(flow);
    this.#isLost = () => false;
  }

  close() {
    for (const listener of this.#listeners) listener.close();
    for (const flow of this.#flows) this.#drop(flow);
  }

  #pass(flow) {
    const { from, to, source, sink } = flow;
    this.#flows.add(flow);
    source.on("data", (chunk) => this.#isLost(from, to) || sink.write(chunk));
    source.on("close", () => this.#isLost(from, to) || this.#drop(flow));
  }

  #drop(flow) {
    this.#flows.delete(flow);
    flow.source.destroy();
    flow.sink.destroy();
  }
}

/** A follower tries again if its new leader does not listen yet, but the relay has hidden that. */
async function dial(port: number) {
  for (let tries = 0; tries < 20; tries++) {
    const socket = connect({ host: "127.0.0.1", port, noDelay: true }).on("error", () => {});
    if (await once(socket, "connect").catch(() => false)) return socket;
    await sleep(50);
  }
}

export async function createEnsemble() {
  const network = new Network();
  // For each server, the port for followers and the port for elections.
  const ports = {};
  for (const id of IDS) ports[id] = [(await vacantAddress()).port, (await vacantAddress()).port];
  const servers = [];
  for (const id of IDS) {
    const settings = { ...TIMING };
    for (const peer of IDS) {
      const route = (port) => (peer === id ? port : network.relay(id, peer, port));
      const [quorum, election] = await Promise.all(ports[peer].map(route));
      settings[`server.${peer}`] = `127.0.0.1:${quorum}:${election}`;
    }
    servers.push({ id, ...(await createZooKeeper(settings, id)) });
  }

  /** Waits until all three serve. */
  async function roles() {
    let modes;
    const ask = async () => {
      modes = await Promise.all(servers.map((server) => server.mode()));
      return modes.toSorted();
    };
    await expect.poll(ask, { interval: 100 }).toEqual(["follower", "follower", "leader"]);
    const leader = servers[modes.indexOf("leader")];
    return { leader, followers: servers.filter((server) => server !== leader) };
  }

  return {
    network,
    roles,
    start: () => Promise.all(servers.map((server) => server.start())),
    remove: () => (network.close(), Promise.all(servers.map((server) => server.remove()))),
  };
}
