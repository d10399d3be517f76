import { dirname, resolve } from "node:path";
import { type FSWatcher, watch as watchPaths } from "chokidar";
import { type Build, build } from "../compiler/build.js";
import { ancestorsOf, statOf } from "../compiler/paths.js";
import type { GenerateOptions } from "../compiler/settings.js";
import { SETTLE_MS, WatchedPaths } from "../compiler/watched-paths.js";
import { printBuild } from "./report.js";

/** Generates now and after every change, until the process is ended. */
export async function watch(options: GenerateOptions): Promise<never> {
  const changes = new Changes();
  for (;;) {
    let result = await build(options);
    // A file that changed before it was watched would be missed, so look again once it is.
    while (await changes.follow(result)) result = merge(result, await build(options));
    printBuild(result);
    console.log("Watching for changes…");
    await changes.next();
  }
}

/** The second of two runs on the same input finds nothing to do, so the first is the one to report. */
function merge(first: Build, second: Build): Build {
  const isIdle = second.plan?.write.size === 0 && second.plan.remove.length === 0;
  return isIdle && first.plan ? { ...second, plan: first.plan } : second;
}

class Changes {
  #watcher: FSWatcher | undefined;
  readonly #paths = new WatchedPaths();
  #hasChanged = false;
  #wake = (): void => {};
  #timer: NodeJS.Timeout | undefined;

  /** Watches what a run depends on, and tells whether any of it was not watched before. */
  async follow(result: Build): Promise<boolean> {
    if (!this.#paths.add(result)) return false;
    await this.#restart();
    return true;
  }

  /** Resolves once there has been a change since the last call, and then a quiet moment. */
  async next(): Promise<void> {
    if (!this.#hasChanged) await new Promise<void>((wake) => (this.#wake = wake));
    this.#hasChanged = false;
  }

  /** Files are watched through their folders, so that they may be missing, replaced or deleted. */
  async #restart(): Promise<void> {
    const targets = this.#paths.all;
    const onTheWay = new Set(targets.flatMap(ancestorsOf));
    const anchors = new Set(targets.map((path) => ancestorsOf(dirname(path)).find(statOf)!));
    const roots = [...anchors].filter(
      (path) => !ancestorsOf(path).some((above) => above !== path && anchors.has(above)),
    );
    await this.#watcher?.close();
    const ignored = (path: string): boolean =>
      !onTheWay.has(resolve(path)) && !this.#paths.isSearched(resolve(path));
    const watcher = (this.#watcher = watchPaths(roots, { ignoreInitial: true, ignored }));
    watcher.on("error", (error) => console.error(`rpcgen: warning: ${(error as Error).message}`));
    watcher.on("all", (_event, path) => this.#paths.matters(resolve(path)) && this.#settle());
    await new Promise<void>((ready) => watcher.once("ready", ready));
  }

  #settle(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#hasChanged = true;
      this.#wake();
    }, SETTLE_MS);
  }
}
