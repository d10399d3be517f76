import { join } from "node:path";
import { connectZooKeeper } from "rpcgen/zookeeper";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { NimbusProtocol } from "../../generated/storm/nimbus.js";
import { Cluster, nimbusWith, ROOT } from "../examples/storm/cluster.js";
import { service } from "../support/services.js";
import { startZooKeeper } from "./zookeeper.js";

let zooKeeper;
beforeAll(async () => void (zooKeeper = await startZooKeeper()));
afterAll(() => zooKeeper?.remove());

/** Freezes the process just before the rename that would make the topology "late" alive. */
const FREEZE = `import fs from "node:fs";
  import { syncBuiltinESMExports } from "node:module";
  const { rename } = fs.promises;
  fs.promises.rename = (from, to) => {
    if (!to.includes("/stormdist/late-")) return rename(from, to);
    process.kill(process.pid, "SIGSTOP");
    try {
      fs.renameSync(from, to);
    } catch (error) {
      console.log("the late rename gave " + error.code);
      throw error;
    }
  };
  syncBuiltinESMExports();`;

test("a standby takes over, and a deposed leader cannot write", { timeout: 180_000 }, async () => {
  const cluster = new Cluster();
  const elected = ["--zookeeper", zooKeeper.hosts];
  const flags = [...elected, "--session-ms", "3000", "--timeout-ms", "60000"];
  const node = ["--import", `data:text/javascript,${encodeURIComponent(FREEZE)}`];
  const first = await cluster.startNimbus({ flags, node });
  const second = await cluster.startNimbus({ flags, port: "0", until: /standing by/ });
  cluster.startSupervisor({ to: elected });
  const coordinator = await connectZooKeeper(zooKeeper.hosts, { root: "/rpcgen-storm" });
  onTestFinished(() => coordinator.close());
  const nimbus = service({ retryForMs: 20_000 }).connect(
    NimbusProtocol,
    coordinator.resolver("nimbus"),
  );
  const id = await cluster.submit("t", { nimbus, workers: 2 });
  const pids = await cluster.atWork(2, nimbus);

  // The leader has made all its checks when it freezes, and it wakes after the election.
  const late = cluster.submit("late", { nimbus }).catch((error) => error);
  await second.says(/leading with/);
  first.child.kill("SIGCONT");
  expect(await first.says(/the late rename gave (\w+)/)).toBe("ENOENT");
  expect(await late).toBeInstanceOf(Error);
  await first.says(/no longer leading/);
  expect(cluster.nimbusFiles()).toEqual(nimbusWith(id));
  expect(await cluster.atWork(2, nimbus)).toEqual(pids);

  // It has become the standby, and takes over in turn from a leader that is killed.
  await second.kill();
  await first.says(/no longer leading[^]*leading with/);
  expect(await cluster.atWork(2, nimbus)).toEqual(pids);
  expect(await cluster.run(["kill", "t", ...elected])).toEqual({ code: 0, output: "killed t\n" });
  await cluster.isClean();
  const sample = join(ROOT, "examples/storm/sample");
  expect(await cluster.run(["submit", "u", sample, ...elected])).toMatchObject({ code: 0 });
  expect(await first.kill("SIGTERM")).toBe(0);
});
