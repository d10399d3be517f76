/** What the commands share in reading their arguments. */
import type { ArgumentsCamelCase, Argv, CommandModule } from "yargs";

/** Ends the run with exit code 2. */
export class UsageError extends Error {}

/** Gives the handler's arguments the types of the builder's options. */
export function defineCommand<Arguments>(command: {
  command: string | string[];
  describe: string;
  builder(yargs: Argv): Argv<Arguments>;
  handler(argv: ArgumentsCamelCase<Arguments>): Promise<void>;
}): CommandModule<object, Arguments> {
  return command;
}

/** The paths that were given, if any. `rest` has those after "--", which yargs leaves in `_`. */
export function inputsOf(
  inputs: string[] = [],
  rest: (string | number)[] = [],
): string[] | undefined {
  const named = [...inputs, ...rest.map(String)];
  return named.length > 0 ? named : undefined;
}

export const inputsPositional = {
  type: "string",
  array: true,
  describe: "Files, folders or globs",
  defaultDescription: "idl",
} as const;

export const projectOption = {
  alias: "p",
  type: "string",
  coerce: single("project"),
  describe: "The tsconfig.json for TypeScript input",
} as const;

export const longOption = {
  choices: ["bigint", "number"],
  type: "string",
  coerce: single<"bigint" | "number">("long"),
  describe: "How a long of Avro input looks in JavaScript",
  defaultDescription: "bigint",
} as const;

export const importPathOption = {
  alias: "I",
  type: "string",
  array: true,
  requiresArg: true,
  describe: "A folder of Avro files to import or take names from; may be repeated",
} as const;

/** For `coerce`: yargs makes an array of an option that is given twice. */
export function single<T extends string>(name: string): (value: T | T[]) => T {
  return (value) => {
    if (Array.isArray(value)) throw new UsageError(`--${name} may be given only once`);
    if (!value) throw new UsageError(`--${name} needs a value`);
    return value;
  };
}
