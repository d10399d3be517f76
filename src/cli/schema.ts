import { Diagnostics } from "../compiler/diagnostics.js";
import { printDocument } from "./report.js";
import { defineCommand, importPathOption } from "./usage.js";

export const schemaCommand = defineCommand({
  command: "schema <file>",
  describe: "Print a file's Avro JSON, with its imports resolved",
  builder: (yargs) =>
    yargs
      .positional("file", { type: "string", demandOption: true, describe: "An input file" })
      .option("import-path", importPathOption)
      .example("$0 schema idl/bank.avdl", "Print a protocol")
      .example("$0 schema order.avsc -I shared", "Take missing names from a folder"),
  async handler({ file, importPath: importPaths }) {
    const { printSchema } = await import("../compiler/print-schema.js");
    const diagnostics = new Diagnostics();
    printDocument(await printSchema(file, importPaths, diagnostics), diagnostics);
  },
});
