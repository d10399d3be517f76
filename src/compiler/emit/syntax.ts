/** The one place where users' text becomes TypeScript: names, literals and comments. */
import { isJsonObject, type Json } from "../../codec/json.js";
import type { Literal } from "../model/guards.js";
import type { Documented } from "../model/types.js";
import { array, object, type Code } from "./code.js";

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

const KEYWORDS = words(`
  arguments await break case catch class const continue debugger default delete do else enum eval
  export extends false finally for function if implements import in instanceof interface let new
  null package private protected public return static super switch this throw true try typeof
  undefined var void while with yield`);

const RESERVED_FOR_TYPES = words(`
  any as asserts bigint boolean infer intrinsic keyof never number object readonly string symbol
  type unique unknown globalThis Infinity NaN exports require __esModule __proto__`);

/**
 * No class may have these names. The variables of generated functions would hide it, and a module
 * that exports `then` cannot be awaited. CommonJS declares `module`.
 */
export const LOCAL_NAMES = words(`
  module args channel context entries field fields handlers index item items key left name reader record
  then tuple value writer`);

export function isIdentifier(text: string): boolean {
  return /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(text);
}

export function isKeyword(name: string): boolean {
  return KEYWORDS.has(name);
}

/** Whether the name can be neither a type's nor a class's. */
export function isReserved(name: string): boolean {
  return KEYWORDS.has(name) || RESERVED_FOR_TYPES.has(name);
}

/** Keeps what is an identifier already. `order-event` becomes `OrderEvent`. */
export function identifier(text: string): string {
  if (isIdentifier(text)) return text;
  const joined = text
    .split(/[^\p{ID_Continue}$]+/u)
    .map(upperFirst)
    .join("");
  return isIdentifier(joined) ? joined : `_${joined}`;
}

export function upperFirst(text: string): string {
  return text.replace(/^[a-z]/, (letter) => letter.toUpperCase());
}

export function lowerFirst(text: string): string {
  return text.replace(/^[A-Z]+?(?=[A-Z][a-z]|[^A-Z]|$)/, (letters) => letters.toLowerCase());
}

export function quote(text: string): string {
  return escapeInvisible(JSON.stringify(text));
}

/** For a sentence, in single quotes where that saves escapes. */
export function quoteSentence(text: string): string {
  if (!text.includes('"') || /['\\]/.test(text)) return quote(text);
  return `'${quote(text).slice(1, -1).replaceAll('\\"', '"')}'`;
}

/** Covers all that ends a line, and the marks that reorder text on the screen. */
export function escapeInvisible(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u180e\u200b]|[^\S ]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

export function literal(value: Literal): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

export function jsonLiteral(value: Json): Code {
  if (typeof value !== "object" || value === null) return literal(value);
  if (!isJsonObject(value)) return array(value.map(jsonLiteral));
  return object(Object.entries(value).map(([key, item]) => member(key, jsonLiteral(item))));
}

/** In a type or a class. */
export function propertyName(key: string): string {
  return isIdentifier(key) ? key : quote(key);
}

/** In an object literal, where a plain `__proto__` would set the prototype. */
export function member(key: string, value: Code): Code {
  return [key === "__proto__" ? `[${quote(key)}]` : propertyName(key), ": ", value];
}

export function access(target: string, key: string): string {
  return isIdentifier(key) ? `${target}.${key}` : `${target}[${quote(key)}]`;
}

export function isInherited(key: string): boolean {
  return key in Object.prototype;
}

/** The lines of a JSDoc comment, or none. */
export function docComment({ doc = "", deprecated }: Documented, tags: string[] = []): string[] {
  const isSaid = deprecated === undefined || /(^|\s)@deprecated\b/.test(doc);
  const notice = isSaid ? [] : [`@deprecated ${deprecated}`];
  const text = [doc.trim(), ...tags, ...notice].join("\n").trim();
  if (text === "") return [];
  const lines = text.split(/\r\n|[\n\r\u2028\u2029]/).map((line) =>
    escapeInvisible(line.replace(/\s/g, " ").trimEnd())
      .replaceAll("*/", "*\\/")
      // TypeScript obeys these even in a doc comment.
      .replace(/@(?=ts-|jsx)/g, "\\@"),
  );
  if (lines.length === 1) return [`/** ${lines[0]} */`];
  return ["/**", ...lines.map((line) => ` * ${line}`.trimEnd()), " */"];
}
