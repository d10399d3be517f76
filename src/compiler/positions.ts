import { dirname, relative } from "node:path";
import { getOrAdd } from "./collections.js";
import type { Location, SourceFile } from "./diagnostics.js";

interface Position {
  /** From 1. */
  line: number;
  /** From 1, in UTF-16 units, as editors count. */
  column: number;
  /** The whole line, without its line break. */
  text: string;
}

type Placed = { location: Location };

const lineStarts = new WeakMap<SourceFile, number[]>();

export function positionOf({ file, start }: Location): Position {
  const starts = getOrAdd(lineStarts, file, () => [
    0,
    ...Array.from(file.text.matchAll(/\r\n?|\n/g), (match) => match.index + match[0].length),
  ]);
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (starts[middle]! <= start) low = middle;
    else high = middle - 1;
  }
  let end = starts[low + 1] ?? file.text.length;
  while (end > starts[low]! && "\r\n".includes(file.text[end - 1]!)) end--;
  const text = file.text.slice(starts[low], end);
  return { line: low + 1, column: start - starts[low]! + 1, text };
}

/** `file:line` of one thing, for a diagnostic that stands at another. */
export function describePlace({ location }: Placed, from: Placed): string {
  const path = relative(dirname(from.location.file.path), location.file.path);
  return `${path}:${positionOf(location).line}`;
}
