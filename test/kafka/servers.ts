/** A real broker and a real registry on loopback, and the other peers that install.sh downloads. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll } from "vitest";
import { root } from "../cli/project.js";
import { find, run } from "../interop/tools.js";
import { vacantAddress } from "../support/relay.js";
import { scratchFolder } from "../support/scratch.js";

const INSTALLED = join(root, ".tmp/kafka");
if (!existsSync(join(INSTALLED, "installed"))) throw new Error("Run test/kafka/install.sh");

const JVM = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
const CLASSES = [...JVM, "-cp", `${INSTALLED}/jars/*:${INSTALLED}/classes`];
const START_MS = 100_000;

const children = [];
afterAll(() => Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit"))));

export const java = (...args) => run("java", [...CLASSES, ...args]);

/** Runs a function of peer.py. */
export async function python(name, options) {
  const args = [join(root, "test/kafka/peer.py"), join(INSTALLED, "python"), name];
  return JSON.parse(await run("python3", args, { input: JSON.stringify(options) }));
}

/** Returns once the server has logged `ready`. */
async function start(args, ready: RegExp) {
  const child = spawn(find("java"), args, { cwd: scratchFolder(tmpdir(), "rpcgen-kafka-") });
  children.push(child);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  for (const end = performance.now() + START_MS; !ready.test(output); await sleep(100)) {
    if (child.exitCode !== null || performance.now() > end) {
      throw new Error(`${args.at(-1)} did not start:\n${output.slice(-4000)}`);
    }
  }
  return output;
}

/** Gives its address. */
export async function startBroker(): Promise<string> {
  const folder = scratchFolder(tmpdir(), "rpcgen-kafka-");
  const vacant = await Promise.all([vacantAddress(), vacantAddress()]);
  const [broker, controller] = vacant.map(({ port }) => `127.0.0.1:${port}`);
  const config = join(folder, "server.properties");
  writeFileSync(
    config,
    `process.roles=broker,controller
    node.id=1
    controller.quorum.voters=1@${controller}
    controller.listener.names=CONTROLLER
    listeners=PLAINTEXT://${broker},CONTROLLER://${controller}
    log.dirs=${folder}/data
    log.cleaner.enable=false
    offsets.topic.replication.factor=1
    offsets.topic.num.partitions=1
    group.initial.rebalance.delay.ms=0`,
  );
  await java("kafka.tools.StorageTool", "format", "-t", "cnBjZ2VuLXRlc3RzLTAwMQ", "-c", config);
  await start([...CLASSES, "kafka.Kafka", config], /Kafka Server started/);
  return broker;
}

/** Gives the URL of its Confluent API. */
export async function startRegistry(): Promise<string> {
  const jar = join(INSTALLED, "registry/apicurio-registry-app-2.3.1.Final-runner.jar");
  const flags = ["-Dquarkus.http.host=127.0.0.1", "-Dquarkus.http.port=0"];
  const listening = /Listening on: (http:\/\/127\.0\.0\.1:\d+)\s/;
  const [, url] = listening.exec(await start([...JVM, ...flags, "-jar", jar], listening));
  return `${url}/apis/ccompat/v6`;
}
