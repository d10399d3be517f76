import { PARTY_NAMES, type Finding, type Mode } from "../compiler/compatibility/findings.js";
import type { Diagnostic } from "../compiler/diagnostics.js";
import { displayPath } from "../compiler/format-diagnostics.js";
import { positionOf } from "../compiler/positions.js";
import { printDiagnostics } from "./report.js";
import {
  defineCommand,
  importPathOption,
  inputsOf,
  inputsPositional,
  projectOption,
  single,
  UsageError,
} from "./usage.js";

export const breakingCommand = defineCommand({
  command: "breaking [inputs..]",
  describe: "List the changes that break old clients or old servers",
  builder: (yargs) =>
    yargs
      .positional("inputs", inputsPositional)
      .options({
        against: {
          type: "string",
          demandOption: true,
          coerce: single("against"),
          describe: "The old version: a folder, or a git branch, tag or commit",
        },
        mode: {
          choices: ["backward", "forward", "full"],
          type: "string",
          coerce: single<Mode>("mode"),
          describe: "Count only one direction: backward is new code reading what old code wrote",
          defaultDescription: "full",
        },
        format: {
          choices: ["text", "json"],
          type: "string",
          coerce: single("format"),
          describe: "How to print the changes",
          defaultDescription: "text",
        },
        "import-path": importPathOption,
        project: projectOption,
      })
      .example("$0 breaking --against main", "Compare idl with a git branch")
      .example("$0 breaking v2 --against v1", "Compare two folders"),
  async handler({ against, mode, format, project, importPath: importPaths, ...argv }) {
    const { checkAgainst } = await import("../compiler/compatibility/check.js");
    const { GitError } = await import("../compiler/compatibility/git/repository.js");
    const options = { inputs: inputsOf(argv.inputs, argv._.slice(1)), importPaths, project };
    const { errors, findings } = await checkAgainst(against, options, mode).catch(
      (error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        throw new UsageError(
          `--against ${JSON.stringify(against)} is no folder, and ${error.message}`,
        );
      },
    );
    const breaks = findings.filter(({ severity }) => severity === "error").length;
    if (errors.length > 0) printDiagnostics(errors);
    else if (format === "json") {
      const report = { breaking: breaks > 0, changes: findings.map(toJson) };
      console.log(JSON.stringify(report, undefined, 2));
    } else {
      printDiagnostics(findings.map(toDiagnostic));
      console.log(
        `${count(breaks, "breaking change")}, ${count(findings.length - breaks, "warning")}`,
      );
    }
    if (errors.length + breaks > 0) process.exitCode = 1;
  },
});

function toDiagnostic({ severity, location, message, help, affects }: Finding): Diagnostic {
  if (affects.length === 0) return { severity, location, help, message };
  const parties = affects.map((party) => PARTY_NAMES[party]).join(", and ");
  const verb = severity === "error" ? "breaks" : "affects";
  return { severity, location, help, message: `${message}; this ${verb} ${parties}` };
}

function toJson({ severity, location, message, help, affects }: Finding): object {
  const { line, column } = positionOf(location);
  const file = displayPath(location.file.path, process.cwd());
  return { severity, file, line, column, message, affects, help };
}

function count(number: number, noun: string): string {
  return `${number || "no"} ${noun}${number === 1 ? "" : "s"}`;
}
