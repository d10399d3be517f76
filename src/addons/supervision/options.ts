import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";

export const DEFAULT_START_TIMEOUT_MS = 30_000;

/** A relative path is refused, as it would depend on the folder that the program is started in. */
export function pathOf(module: URL | string): string {
  if (typeof module === "string" && isAbsolute(module)) return module;
  if (String(module).startsWith("file:")) return fileURLToPath(module);
  const example = 'new URL("./module.js", import.meta.url)';
  throw new TypeError(`expected a file's URL, such as ${example}, not "${String(module)}"`);
}

export function checkCount(value: unknown, name: string): void {
  if (!Number.isInteger(value) || (value as number) < 1) {
    throw new TypeError(`${name} must be a whole number, 1 or more, not ${String(value)}`);
  }
}
