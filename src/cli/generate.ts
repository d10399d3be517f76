import { existsSync } from "node:fs";
import { printBuild } from "./report.js";
import {
  defineCommand,
  importPathOption,
  inputsOf,
  inputsPositional,
  longOption,
  projectOption,
  single,
  UsageError,
} from "./usage.js";

export const generateCommand = defineCommand({
  command: ["generate [inputs..]", "$0"],
  describe: "Generate stubs and codecs from TypeScript or Avro",
  builder: (yargs) =>
    yargs
      .positional("inputs", inputsPositional)
      .options({
        out: {
          alias: "o",
          type: "string",
          coerce: single("out"),
          describe: "The folder to write to",
          defaultDescription: "generated",
        },
        "import-path": importPathOption,
        long: longOption,
        project: projectOption,
        "import-extension": {
          choices: [".js", ".ts", "none"],
          type: "string",
          coerce: single<".js" | ".ts" | "none">("import-extension"),
          describe: "What relative imports in generated code end in",
        },
        check: { type: "boolean", describe: "Write nothing, and fail if the output is stale" },
        watch: {
          alias: "w",
          type: "boolean",
          describe: "Generate again whenever an input changes",
        },
      })
      .example("$0", "Generate from idl into generated")
      .example("$0 generate schemas -o src/rpc", "Choose the input and the output")
      .example("$0 generate --watch", "Keep the output up to date")
      .example("$0 generate --check", "Fail in CI if the output is stale")
      .check(({ check, watch }) => !(check && watch) || "--check and --watch exclude each other"),
  async handler(argv) {
    const { out, long, project, importExtension, check, importPath: importPaths } = argv;
    const isNamed = argv._[0] === "generate";
    const inputs = inputsOf(argv.inputs, argv._.slice(isNamed ? 1 : 0));
    if (!isNamed && !out) refuseUnknownCommand(inputs?.[0]);
    const options = { inputs, out, importPaths, long, project, importExtension, check };
    if (argv.watch) return (await import("./watch.js")).watch(options);
    const { build } = await import("../compiler/build.js");
    const result = await build(options);
    printBuild(result);
    if (!result.plan) process.exitCode = 1;
  },
});

/** This command's name may be left out, so a misspelt command would pass for a missing input. */
function refuseUnknownCommand(word: string | undefined): void {
  if (word && /^[a-z-]+$/i.test(word) && !existsSync(word)) {
    throw new UsageError(`"${word}" is neither a command nor an input`);
  }
}
