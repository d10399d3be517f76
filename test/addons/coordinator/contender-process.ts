/** A process that contends to lead, and tells its parent all that its endpoint does. */
import { setTimeout as sleep } from "node:timers/promises";
import { FencedRpcEndpoint, RpcService } from "rpcgen";
import { connectZooKeeper } from "rpcgen/zookeeper";
import { LabProtocol } from "../../../generated/testing/lab.js";

const [hosts, name, sessionTimeoutMs] = process.argv.slice(2);

class Leader extends FencedRpcEndpoint<typeof LabProtocol> {
  onStart() {
    process.send({ kind: "start", token: this.fencingToken, address: this.getAddress() });
  }

  onStop() {
    if (process.connected) process.send({ kind: "stop", token: this.fencingToken });
  }

  read() {
    return `${this.fencingToken}`;
  }

  async write(key) {
    process.send({ kind: "write", token: this.fencingToken, key });
    if (key === "freeze") {
      // Paused in the middle of a handler, whose timer is then the first to be due.
      const pause = sleep(1);
      process.kill(process.pid, "SIGSTOP");
      await pause;
    }
    return `${this.fencingToken}`;
  }
}

const rpc = new RpcService();
await rpc.listen();
const coordinator = await connectZooKeeper(hosts, {
  sessionTimeoutMs: +sessionTimeoutMs,
  onError() {},
});
await coordinator.elect(name, rpc, (fencingToken) => new Leader(LabProtocol, { fencingToken }));
process.send({ kind: "joined" });
process.once("disconnect", () => coordinator.close().then(() => rpc.close()));
