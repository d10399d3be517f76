/** A real ZooKeeper on loopback, from Debian's `zookeeper` package or `ZOOKEEPER_CLASSPATH`. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { vacantAddress } from "../support/relay.js";

const CLASSPATH = process.env.ZOOKEEPER_CLASSPATH ?? "/usr/share/java/zookeeper.jar";
const MAIN = "org.apache.zookeeper.server.quorum.QuorumPeerMain";
const START_MS = 60_000;
/** A child inherits the client's sockets, which harms this process: see docs/machines.md. */
const WITHOUT_INHERITED = `for fd in /dev/fd/*; do
  fd=\${fd##*/}
  if ((fd > 2)); then exec {fd}>&-; fi
done
exec "$@"`;

export async function startZooKeeper(overrides = {}) {
  const server = await createZooKeeper(overrides);
  await server.start();
  return server;
}

/** @param id Its number in an ensemble, whose servers are among the overrides. */
export async function createZooKeeper(overrides = {}, id?: number) {
  const directory = mkdtempSync(join(tmpdir(), "rpcgen-zookeeper-"));
  const { port } = await vacantAddress();
  const hosts = `127.0.0.1:${port}`;
  const config = join(directory, "zoo.cfg");
  if (id !== undefined) writeFileSync(join(directory, "myid"), `${id}`);
  const settings = {
    dataDir: directory,
    clientPortAddress: "127.0.0.1",
    clientPort: port,
    // Sessions expire on a tick.
    tickTime: 200,
    maxSessionTimeout: 60_000,
    maxClientCnxns: 0,
    // Only processes are killed, so what they wrote is kept without this.
    forceSync: "no",
    "admin.enableServer": false,
    ...overrides,
  };
  writeFileSync(
    config,
    Object.entries(settings)
      .map(([key, value]) => `${key}=${value}\n`)
      .join(""),
  );
  let child;

  async function start() {
    const flags = ["-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
    child = spawn("bash", [
      "-c",
      WITHOUT_INHERITED,
      "bash",
      "java",
      ...flags,
      "-cp",
      CLASSPATH,
      MAIN,
      config,
    ]);
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (text) => (output += text));
    child.on("error", (error) => (output += error.message));
    const end = performance.now() + START_MS;
    while ((await modeOf(port)) === undefined) {
      if (child.exitCode === null && performance.now() < end) await sleep(50);
      else {
        child.kill("SIGKILL");
        throw new Error(`ZooKeeper did not start (apt-get install zookeeper):\n${output}`);
      }
    }
  }

  async function kill() {
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  async function remove() {
    await kill();
    rmSync(directory, { recursive: true });
  }

  /** Runs `work` with a plain client, as an operator would. */
  async function operate(work) {
    const ZooKeeper = createRequire(import.meta.url)("zookeeper");
    const client = new ZooKeeper({ connect: hosts, timeout: 10_000 }).init({});
    await once(client, "connect");
    try {
      return await work(client);
    } finally {
      await new Promise(setImmediate);
      client.close();
    }
  }

  const signal = (name) => child.kill(name);
  return { hosts, port, start, kill, signal, remove, operate, mode: () => modeOf(port) };
}

/** "standalone", "leader" or "follower", and absent while it does not serve. */
async function modeOf(port: number) {
  const socket = connect(port, "127.0.0.1").setTimeout(1000, () => socket.destroy());
  socket.write("srvr");
  const reply = (await socket.toArray().catch(() => [])).join("");
  return /Mode: (\w+)/.exec(reply)?.[1];
}
