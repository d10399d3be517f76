import type { Metadata } from "../../codec/metadata.js";

/** An object, a `Headers`, a `Map` or pairs. */
export type HeadersOption = Metadata | Headers | Iterable<readonly [string, string]>;

const NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** Returns a copy, or throws a `TypeError` that quotes no value, as values are often secrets. */
export function checkHeaders(given: HeadersOption): Metadata {
  const headers = new Map<string, string>();
  for (const pair of pairsOf(given)) {
    if (!Array.isArray(pair) || pair.length !== 2) throw wrongKind();
    const [name, values] = pair as unknown[];
    if (typeof name !== "string" || !NAME.test(name)) {
      throw new TypeError("headers: a name is not a valid HTTP token");
    }
    for (const value of [values].flat()) {
      const isScalar = ["string", "number", "bigint", "boolean"].includes(typeof value);
      if (!isScalar) throw new TypeError(`headers: "${name}" is not a string`);
      const text = String(value).trim();
      if (!VALUE.test(text)) throw new TypeError(`headers: "${name}" has an invalid character`);
      const separator = name.toLowerCase() === "cookie" ? "; " : ", ";
      headers.set(name, headers.has(name) ? headers.get(name)! + separator + text : text);
    }
  }
  return Object.fromEntries(headers);
}

export function isHeaderValue(text: string): boolean {
  return VALUE.test(text);
}

function pairsOf(given: unknown): Iterable<unknown> {
  if (typeof given !== "object" || given === null) throw wrongKind();
  if (Symbol.iterator in given) return given as Iterable<unknown>;
  const pairs = Object.entries(given);
  // Such as a promise. A plain object may come from another realm, as under Jest.
  const isInstance = Object.getPrototypeOf(Object.getPrototypeOf(given) ?? given) !== null;
  if (isInstance && pairs.length === 0) throw wrongKind();
  return pairs;
}

function wrongKind(): TypeError {
  return new TypeError("headers must be an object, a Headers, a Map or pairs of name and value");
}
