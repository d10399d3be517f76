import { stringifyJson } from "../codec/json.js";
import { remoteOptions } from "./remote/options.js";
import { printRemoteText } from "./report.js";
import { defineCommand } from "./usage.js";

export const describeCommand = defineCommand({
  command: "describe <address>",
  describe: "Print a running server's methods, each with a sample call",
  builder: (yargs) =>
    remoteOptions(yargs)
      .option("json", { type: "boolean", describe: "Print the protocol as an .avpr" })
      .example("$0 describe avro://127.0.0.1:4000", "")
      .example("$0 describe http://127.0.0.1:8080/rpc --json > idl/bank.avpr", ""),
  async handler(argv) {
    const { withServer } = await import("./remote/server.js");
    const { describeProtocol } = await import("./remote/description.js");
    await withServer(argv, async (server) => {
      const protocol = await server.fetchProtocol();
      const command = ["rpcgen", "call", argv.address];
      printRemoteText(
        argv.json ? stringifyJson(protocol.json, "  ") : describeProtocol(protocol, command),
      );
    });
  },
});
