#!/usr/bin/env node
import { createRequire } from "node:module";
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { breakingCommand } from "./breaking.js";
import { callCommand } from "./call.js";
import { catCommand } from "./cat.js";
import { addCompletion, isCompleting, withCommandNamed } from "./completion.js";
import { describeCommand } from "./describe.js";
import { generateCommand } from "./generate.js";
import { initCommand } from "./init.js";
import { openApiCommand } from "./openapi.js";
import { pingCommand } from "./ping.js";
import { schemaCommand } from "./schema.js";
import { UsageError } from "./usage.js";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

// A reader such as `head` may close the pipe early, and that is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

try {
  const args = hideBin(process.argv);
  const parser = yargs(withCommandNamed(args))
    .scriptName("rpcgen")
    .locale("en")
    .parserConfiguration({ "greedy-arrays": false, "dot-notation": false })
    .command(generateCommand)
    .command(initCommand)
    .command(schemaCommand)
    .command(openApiCommand)
    .command(breakingCommand)
    .command(catCommand)
    .command(describeCommand)
    .command(callCommand)
    .command(pingCommand)
    .strict()
    .version(version)
    .alias("help", "h")
    .exitProcess(false)
    .fail((message, error) => {
      if (isCompleting(args)) return; // half a command line is not wrong yet
      throw message ? new UsageError(message) : error;
    });
  await addCompletion(parser).parseAsync();
} catch (error) {
  const isUsage = error instanceof UsageError;
  const help = isUsage ? 'see "rpcgen --help"' : "this is a fault in rpcgen: please report it";
  const message = error instanceof Error ? error.message : String(error);
  process.stderr.write(`rpcgen: error: ${message}\n  help: ${help}\n`);
  process.exitCode = isUsage ? 2 : 1;
}
