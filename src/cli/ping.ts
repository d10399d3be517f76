import { remoteOptions } from "./remote/options.js";
import { defineCommand } from "./usage.js";

export const pingCommand = defineCommand({
  command: "ping <address>",
  describe: "Exit with 0 if a server answers and takes calls",
  builder: (yargs) =>
    remoteOptions(yargs).example("$0 ping avro://127.0.0.1:4000 --timeout 2s", ""),
  async handler(argv) {
    const { SeveralEndpoints, withServer } = await import("./remote/server.js");
    await withServer(argv, async (server) => {
      const start = performance.now();
      await server.ping().catch((error: unknown) => {
        if (!(error instanceof SeveralEndpoints)) throw error;
      });
      console.log(`${argv.address} answered in ${Math.ceil(performance.now() - start)} ms`);
    });
  },
});
