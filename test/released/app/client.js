/** Runs the scenarios that its parent names, each with a service of its own. */
import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import * as node from "rpcgen";
import * as web from "rpcgen/web";
import { ProbeProtocol } from "./out/generated/probe.js";
import { Escaped, ZooProtocol } from "./out/generated/zoo.js";
import { Refused } from "./out/idl/probe.js";
import { scenariosFor } from "./scenarios/index.js";

async function play({ name, transport, ports }) {
  const scheme = transport === "tcp" ? "avro" : "http";
  const lost = [];
  const rpc = new node.RpcService({ onError: (error) => lost.push(error) });
  const { RpcError, withOptions } = transport === "web" ? web : node;

  function connect({ protocol = ProbeProtocol, port = ports[scheme], id = "Probe", ...more } = {}) {
    const address = `${scheme}://127.0.0.1:${port}/${id}`;
    const options = { credentials: { token: "right" }, ...more };
    return (transport === "web" ? web : rpc).connect(protocol, address, options);
  }

  try {
    await scenariosFor(transport)[name]({
      ...{ rpc, connect, lost, RpcError, withOptions, Refused, Escaped },
      isTcp: transport === "tcp",
      isWeb: transport === "web",
      port: ports[scheme],
      probe: connect(),
      zoo: connect({ protocol: ZooProtocol, id: "Zoo" }),
      log: randomUUID(),
    });
  } finally {
    await rpc.close({ graceMs: 0 });
  }
}

process.on("disconnect", () => process.exit());
process.on("message", (job) =>
  play(job).then(
    () => process.send({ name: job.name, result: "passed" }),
    (error) => process.send({ name: job.name, result: inspect(error) }),
  ),
);
process.send("ready");
