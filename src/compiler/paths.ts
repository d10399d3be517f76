import { readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, isAbsolute, relative, sep } from "node:path";

/** Whether a path is below a folder, and not the folder itself. */
export function isInside(path: string, folder: string): boolean {
  const below = relative(folder, path);
  return below !== "" && below.split(sep)[0] !== ".." && !isAbsolute(below);
}

/** A path below a folder, with forward slashes on every system. */
export function portableRelative(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/");
}

/** Nothing, where the path leads nowhere for any reason. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The path itself, then each folder above it. */
export function ancestorsOf(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestorsOf(dirname(path))];
}

/** The names in a folder. None, if it cannot be read. */
export function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The same for all paths to one file. */
export function identityOf(path: string): string {
  return statOf(path) ? realpathSync.native(path) : path;
}
