import type { PluginBuild } from "esbuild";
import { searchFolder } from "../../compiler/paths.js";
import type { GenerateOptions } from "../../compiler/settings.js";
import { rebuilder } from "./rebuilder.js";
import { reportOf } from "./report.js";

export function esbuildSetup(options: GenerateOptions): (bundler: PluginBuild) => void {
  const rebuild = rebuilder(options);
  return (bundler) => {
    let toWatch: { watchFiles: string[]; watchDirs: string[] } | undefined;
    bundler.onStart(async () => {
      const result = await rebuild();
      const { files, folders } = result.watch;
      toWatch = { watchFiles: files, watchDirs: folders.flatMap(withSubfolders) };
      const { error, warning } = reportOf(result);
      return {
        errors: error ? [{ text: error }] : [],
        warnings: warning ? [{ text: warning }] : [],
      };
    });
    // Only a loader can name what to watch. This one does so once, and loads nothing.
    bundler.onLoad({ filter: /^/ }, () => {
      const result = toWatch;
      toWatch = undefined;
      return result;
    });
  };
}

/** esbuild watches a folder's own entries only. */
function withSubfolders(folder: string): string[] {
  return [folder, ...searchFolder(folder, "**/*", { onlyDirectories: true })];
}
