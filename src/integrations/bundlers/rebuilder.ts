import { type Build, build } from "../../compiler/build.js";
import { isInputName } from "../../compiler/inputs.js";
import { searchFolder, statOf } from "../../compiler/paths.js";
import type { GenerateOptions } from "../../compiler/settings.js";

/**
 * A bundler that watches starts again for any file of the application, and TypeScript input takes
 * a second or more. So this gives the last run again, while its input and output are untouched.
 */
export function rebuilder(options: GenerateOptions): () => Promise<Build> {
  let last: { result: Build; input: string; output: string } | undefined;
  return async () => {
    // Taken before the run, so that a change during it is not missed.
    const input = last ? stampOf(inputsOf(last.result)) : "";
    const isCurrent = last?.input === input && last.output === stampOf(outputsOf(last.result));
    if (isCurrent && last?.result.plan) return last.result;
    const result = await build(options);
    last = { result, input, output: stampOf(outputsOf(result)) };
    return result;
  };
}

function inputsOf({ watch: { files, folders } }: Build): string[] {
  return [...files, ...folders.flatMap((it) => searchFolder(it, "**/*")).filter(isInputName)];
}

function outputsOf({ plan }: Build): string[] {
  return plan ? [...plan.write.keys(), ...plan.unchanged] : [];
}

function stampOf(paths: string[]): string {
  const lineOf = (path: string): string => {
    const stats = statOf(path);
    return `${path} ${stats?.ctimeMs} ${stats?.size}`;
  };
  return paths.map(lineOf).join("\n");
}
