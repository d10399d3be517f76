import { FencedRpcEndpoint } from "rpcgen";
import { connectZooKeeper, createLocalCoordinator } from "rpcgen/zookeeper";
import { expect, test } from "vitest";
import { LabProtocol } from "../../../generated/testing/lab.js";
import { service } from "../../support/services.js";
import { conformance, contend } from "./conformance.js";

conformance(async (options) => createLocalCoordinator(options));

test("a service that does not listen can lead, and call its leader", async () => {
  const [coordinator, rpc] = [createLocalCoordinator(), service()];
  await coordinator.elect("lab", rpc, (fencingToken) =>
    Object.assign(new FencedRpcEndpoint(LabProtocol, { fencingToken }), { echo: (text) => text }),
  );
  expect(await rpc.connect(LabProtocol, coordinator.resolver("lab")).echo("hi")).toBe("hi");
});

test("tokens follow the clock, so that they grow across restarts", async () => {
  const before = BigInt(Date.now()) * 1000n;
  const { terms } = await contend(createLocalCoordinator(), "lab", "a");
  expect(terms[0].fencingToken).toBeGreaterThanOrEqual(before);
});

test.each([
  ["127.0.0.1", {}, "write host:port"],
  ["127.0.0.1:0", {}, "write host:port"],
  ["127.0.0.1:65536", {}, "write host:port"],
  ["::1:1", {}, "write host:port"],
  ["[:::]:1", {}, "write host:port"],
  ["127.0.0.1:1/app/", {}, "[/chroot]"],
  ["127.0.0.1:1/app,127.0.0.1:2", {}, "[/chroot]"],
  ["127.0.0.1:1", { root: "app/" }, "root must be a path"],
  ["127.0.0.1:1", { root: "/app/.." }, "root must be a path"],
  ["127.0.0.1:1", { sessionTimeoutMs: Infinity }, "sessionTimeoutMs must be from 1"],
  // The main install leaves the optional peer out.
  ["127.0.0.1:1", {}, "npm install zookeeper"],
])("connectZooKeeper(%j, %j) says what is wrong", async (hosts, options, message) => {
  await expect(connectZooKeeper(hosts, options)).rejects.toThrow(message);
});
