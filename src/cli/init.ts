import { Diagnostics } from "../compiler/diagnostics.js";
import { printDiagnostics } from "./report.js";
import { defineCommand } from "./usage.js";

export const initCommand = defineCommand({
  command: "init",
  describe: "Write a small interface, a server, a client and a build script",
  builder: (yargs) => yargs.example("$0 init", "Set up this folder, overwriting nothing"),
  async handler() {
    const { writeStarter } = await import("./starter/write.js");
    const diagnostics = new Diagnostics();
    const commands = writeStarter(diagnostics, (line) => console.log(line));
    printDiagnostics(diagnostics.all);
    if (commands) console.log(["\nNext, run:", ...commands].join("\n  "));
    else process.exitCode = 1;
  },
});
