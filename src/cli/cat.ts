import { printFailure } from "./report.js";
import { defineCommand } from "./usage.js";

export const catCommand = defineCommand({
  command: "cat <file>",
  describe: "Print the records of an Avro container file as JSON lines",
  builder: (yargs) =>
    yargs
      .positional("file", { type: "string", demandOption: true, describe: "A file, or -" })
      .option("schema", { type: "boolean", describe: "Print only the file's schema" })
      .example("$0 cat orders.avro", "Print a record a line")
      .example("$0 cat a.avro --schema > a.avsc", "Make an input of its schema"),
  async handler({ file, schema }) {
    const { printFileSchema, printRecords } = await import("./print-file.js");
    try {
      // yargs gives "" for "-".
      await (schema ? printFileSchema : printRecords)(/^-?$/.test(file) ? process.stdin : file);
    } catch (error) {
      printFailure((error as Error).message);
    }
  },
});
