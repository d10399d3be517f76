/** Gives a checkout what git does not keep, such as packages and build output, as it is today. */
import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { isInputName } from "../../inputs.js";
import { MANIFEST } from "../../manifest.js";
import { ancestorsOf, entriesOf, identityOf, isAtOrInside, statOf } from "../../paths.js";
import type { Mirror } from "./mirror.js";
import type { Repository } from "./repository.js";

/** Whether the compiler may come upon this file by searching or resolving, and not by its name. */
export function isSourceName(path: string): boolean {
  return isInputName(path) || /\.json$/i.test(path) || basename(path) === MANIFEST;
}

/** @param repositories The outermost comes first. @param folders Those that the commit has. */
export function borrowUntracked(
  mirror: Mirror,
  repositories: readonly Repository[],
  folders: Iterable<string>,
): void {
  const { top } = repositories[0]!;
  for (const folder of folders) borrowPackages(mirror, join(folder, "node_modules"), top);
  for (const path of repositories.flatMap((repository) => repository.ignoredPaths())) {
    if (isSourceName(path) || statOf(path)?.isDirectory()) mirror.borrow(path);
  }
  for (const folder of ancestorsOf(top).slice(1)) {
    for (const name of entriesOf(folder)) {
      if (/^(node_modules|package\.json|tsconfig.*\.json)$/.test(name)) {
        mirror.borrow(join(folder, name));
      }
    }
  }
}

/** One by one, as a package of the repository's own workspace must be the commit's version. */
function borrowPackages(mirror: Mirror, folder: string, top: string): void {
  const names = entriesOf(folder);
  if (names.length === 0 || !mirror.isFree(mirror.pathOf(folder))) return;
  mkdirSync(mirror.pathOf(folder));
  for (const name of names) {
    const path = join(folder, name);
    const real = identityOf(path);
    const isOwn = isAtOrInside(real, top) && statOf(mirror.pathOf(real));
    if (name.startsWith("@")) borrowPackages(mirror, path, top);
    else mirror.borrow(path, isOwn ? mirror.pathOf(real) : real);
  }
}
