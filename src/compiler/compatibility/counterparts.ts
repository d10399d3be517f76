import { append } from "../collections.js";
import type { Location } from "../diagnostics.js";

/**
 * Finds what an old declaration has become among the new ones that share a key with it. Several
 * files may use one name, so the most alike path wins.
 */
export function indexBy<T extends { location: Location }>(
  items: readonly T[],
  keysOf: (item: T) => readonly string[],
): (key: string, old: Location) => T | undefined {
  const index = new Map<string, T[]>();
  for (const item of items) for (const key of keysOf(item)) append(index, key, item);
  return (key, old) =>
    index
      .get(key)
      ?.reduce((best, item) =>
        sharedEnding(item.location, old) > sharedEnding(best.location, old) ? item : best,
      );
}

function sharedEnding({ file: a }: Location, { file: b }: Location): number {
  let length = 0;
  while (length < a.path.length && a.path.at(~length) === b.path.at(~length)) length++;
  return length;
}
