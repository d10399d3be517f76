import { readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { globSync, type GlobOptions } from "tinyglobby";

/** Whether a path is below a folder, and not the folder itself. */
export function isInside(path: string, folder: string): boolean {
  const below = relative(folder, path);
  return below !== "" && below.split(sep)[0] !== ".." && !isAbsolute(below);
}

export function isAtOrInside(path: string, folder: string): boolean {
  return path === folder || isInside(path, folder);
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

/** The absolute paths that match, outside of packages. */
export function searchFolder(
  cwd: string,
  glob: string | string[],
  options?: GlobOptions,
): string[] {
  const found = globSync(glob, { cwd, absolute: true, ignore: "**/node_modules", ...options });
  return found.map((path) => resolve(path));
}

/** With line feeds. Nothing, where there is no file. */
export function textOf(path: string): string | undefined {
  return statOf(path)?.isFile() ? withLineFeeds(readFileSync(path, "utf8")) : undefined;
}

/** Git may change line breaks on checkout, and that must make no difference. */
export function withLineFeeds(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** The same for all paths to one file. */
export function identityOf(path: string): string {
  return statOf(path) ? realpathSync.native(path) : path;
}
