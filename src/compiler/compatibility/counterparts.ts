import type { Location } from "../diagnostics.js";

/**
 * Finds what an old declaration has become among the new ones that share a key with it. Several
 * files may use one name, so the most alike path wins.
 */
export function indexBy<T extends { location: Location }>(
  items: readonly T[],
  keysOf: (item: T) => readonly string[],
): (key: string, old: Location) => T | undefined {
  const index = groupBy(items, keysOf);
  return (key, old) =>
    index
      .get(key)
      ?.reduce((best, item) =>
        sharedEnding(item.location, old) > sharedEnding(best.location, old) ? item : best,
      );
}

export function groupBy<T>(
  items: readonly T[],
  keysOf: (item: T) => readonly string[],
): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key)!.push(item);
    }
  }
  return groups;
}

function sharedEnding({ file: a }: Location, { file: b }: Location): number {
  let length = 0;
  while (length < a.path.length && a.path.at(~length) === b.path.at(~length)) length++;
  return length;
}
