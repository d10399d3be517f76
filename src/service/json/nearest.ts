import { describeValue, listChoices } from "../../codec/describe.js";

/** Comparing takes quadratic time, and nobody types a longer name. */
const MAX_LENGTH = 100;

/** The end of a message about a name that is none of these. */
export function offerNearest(name: string, known: readonly string[]): string {
  let nearest: string | undefined;
  let limit = name.length > MAX_LENGTH ? -1 : Math.max(2, name.length / 3);
  for (const candidate of limit < 0 ? [] : known) {
    const edits = editsBetween(name.toLowerCase(), candidate.toLowerCase());
    if (edits <= limit) [nearest, limit] = [candidate, edits - 1];
  }
  if (nearest !== undefined) return `did you mean ${describeValue(nearest)}?`;
  return known.length > 0 ? `expected ${listChoices(known.map(describeValue))}` : "there is none";
}

/** Levenshtein's distance. The compiler has a package for it, but a service loads none. */
function editsBetween(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(next[j]! + 1, row[j + 1]! + 1, row[j]! + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length]!;
}
