/** Why a value is not valid, and how a reply's metadata carries that. */

export interface Issue {
  /** The parameter's name, then the keys within it. */
  readonly path: readonly (string | number)[];
  readonly message: string;
}

const KEY = "rpcgen.issues";
const MAX_LENGTH = 2 ** 16;

/** Leaves out the last issues until their text fits. */
export function encodeIssues(
  all: readonly Issue[] | undefined,
  room: number,
): Record<string, string> {
  const issues = Array.isArray(all) ? all.slice(0, 100).filter(isIssue) : [];
  for (; issues.length > 0; issues.pop()) {
    const text = JSON.stringify(issues.map(({ path, message }) => ({ path, message })));
    if (text.length <= Math.min(room, MAX_LENGTH)) return { [KEY]: text };
  }
  return {};
}

/** What is not a list of issues is ignored, as the failure stands without it. */
export function decodeIssues(metadata: Readonly<Record<string, string>>): Issue[] | undefined {
  const text = metadata[KEY];
  if (text === undefined || text.length > MAX_LENGTH) return undefined;
  try {
    return (JSON.parse(text) as unknown[]).filter(isIssue);
  } catch {
    return undefined;
  }
}

function isIssue(value: unknown): value is Issue {
  const { path, message } = Object(value) as Partial<Issue>;
  const isKey = (key: unknown): boolean => typeof key === "string" || typeof key === "number";
  return typeof message === "string" && Array.isArray(path) && path.every(isKey);
}
