/** Ordering, grouping and caching, for the whole compiler. */

/** By code unit, so that no locale changes the output. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** The key's value, which is made if there is none yet. */
export function getOrAdd<K, V>(
  map: Pick<Map<K, V>, "get" | "has"> & { set(key: K, value: V): unknown },
  key: K,
  make: () => NoInfer<V>,
): V {
  const known = map.get(key);
  if (known !== undefined || map.has(key)) return known as V;
  const value = make();
  map.set(key, value);
  return value;
}

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  getOrAdd(lists, key, () => []).push(value);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

export function once<T extends object>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}

/** The starts and all that can be reached from them, nearest first. Takes no stack. */
export function reachable<T>(starts: Iterable<T>, next: (node: T) => Iterable<T>): Set<T> {
  const nodes = new Set(starts);
  for (const node of nodes) for (const other of next(node)) nodes.add(other);
  return nodes;
}
