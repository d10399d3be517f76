import { Diagnostics } from "../compiler/diagnostics.js";
import { printDocument } from "./report.js";
import {
  defineCommand,
  importPathOption,
  inputsOf,
  inputsPositional,
  longOption,
  projectOption,
} from "./usage.js";

export const openApiCommand = defineCommand({
  command: "openapi [inputs..]",
  describe: "Print the OpenAPI document of the protocols' JSON calls",
  builder: (yargs) =>
    yargs
      .positional("inputs", inputsPositional)
      .options({ "import-path": importPathOption, long: longOption, project: projectOption })
      .example("$0 openapi idl > openapi.json", "Describe every protocol in a folder"),
  async handler({ inputs, importPath: importPaths, long, project }) {
    const { printOpenApi } = await import("../compiler/openapi/index.js");
    const diagnostics = new Diagnostics();
    const options = { inputs: inputsOf(inputs), importPaths, long, project };
    printDocument(await printOpenApi(options, diagnostics), diagnostics);
  },
});
