import type { CommandModule } from "yargs";
import { printDiagnostics } from "./report.js";
import { importPathOption, inputsPositional, longOption, projectOption } from "./usage.js";

interface Arguments {
  inputs: string[] | undefined;
  "import-path": string[] | undefined;
  long: "bigint" | "number" | undefined;
  project: string | undefined;
}

export const openApiCommand: CommandModule<object, Arguments> = {
  command: "openapi [inputs..]",
  describe: "Print the OpenAPI document of the protocols' JSON calls",
  builder: (yargs) =>
    yargs
      .positional("inputs", inputsPositional)
      .options({ "import-path": importPathOption, long: longOption, project: projectOption })
      .example("$0 openapi idl > openapi.json", "Describe every protocol in a folder"),
  async handler({ inputs: named, importPath: importPaths, long, project }) {
    const { printOpenApi } = await import("../compiler/openapi/index.js");
    const inputs = named?.length ? named : undefined;
    const { text, diagnostics } = await printOpenApi({ inputs, importPaths, long, project });
    printDiagnostics(diagnostics);
    if (text === undefined) process.exitCode = 1;
    else process.stdout.write(`${text}\n`);
  },
};
