import { pairsOption, remoteOptions } from "./remote/options.js";
import { defineCommand, single, UsageError } from "./usage.js";

export const callCommand = defineCommand({
  command: "call <address> <method> [json]",
  describe: "Call a method of a running server, and print the result as JSON",
  builder: (yargs) =>
    remoteOptions(yargs)
      .positional("method", { type: "string", demandOption: true, describe: "The method's name" })
      .positional("json", {
        type: "string",
        describe: "An object of named parameters",
        defaultDescription: "standard input",
      })
      .options({
        metadata: pairsOption("metadata", "KEY=VALUE for the handler's context"),
        "fencing-token": { type: "string", coerce: parseToken, describe: "For a fenced endpoint" },
      })
      .example(`$0 call avro://127.0.0.1:4000 withdraw '{"id":"a","cents":5}'`, "")
      .example("$0 call avro://127.0.0.1:4000 withdraw --timeout 5s < request.json", ""),
  async handler(argv) {
    const { withServer } = await import("./remote/server.js");
    const { callMethod } = await import("./remote/call-method.js");
    await withServer(argv, (server) => callMethod(server, argv));
  },
});

function parseToken(given: string | string[]): bigint {
  const text = single<string>("fencing-token")(given);
  if (!/^-?\d+$/.test(text)) throw new UsageError("--fencing-token takes an integer");
  return BigInt(text);
}
