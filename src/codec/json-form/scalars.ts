/** The JSON of the types that hold no others. Each `parse` gives `undefined` for what it cannot read. */
import { isDay } from "../date.js";
import { describeChoices } from "../describe.js";
import type { Form } from "./form.js";

const TIME =
  /^((?:[+-]\d\d)?\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:\.(\d+))?(Z|[+-]\d\d)(?::?(\d\d))?$/i;
/** Arguments for one call of `fromCharCode`. */
const PIECE_BYTES = 8192;

/** -0 is among them, as `JSON.stringify` drops its sign. */
export const SPECIAL_NUMBERS = ["NaN", "Infinity", "-Infinity", "-0"];

export function formatNumber(value: number): number | string {
  if (!Number.isFinite(value)) return String(value);
  return Object.is(value, -0) ? "-0" : value;
}

export function parseNumber(json: unknown): number | undefined {
  if (typeof json === "number") return json;
  return SPECIAL_NUMBERS.includes(json as string) ? Number(json) : undefined;
}

/** For the looks "bigint" and "unsigned". */
export function parseBigint({ look }: Form, json: unknown): bigint | undefined {
  const [digits, wrap] =
    look === "unsigned" ? [/^\d{1,20}$/, BigInt.asUintN] : [/^-?\d{1,19}$/, BigInt.asIntN];
  const isExact = typeof json === "string" ? digits.test(json) : Number.isSafeInteger(json);
  const value = isExact ? BigInt(json as string | number) : undefined;
  return value !== undefined && wrap(64, value) === value ? value : undefined;
}

/** It needs an offset, without which it would depend on the server's zone. Gives milliseconds. */
export function parseTime(json: unknown): number | undefined {
  const match = typeof json === "string" ? TIME.exec(json) : null;
  if (match === null) return undefined;
  const [, day, time, fraction, hours = "", minutes = "00"] = match;
  const zone = hours.length === 1 ? "Z" : `${hours}:${minutes}`;
  const millis = Date.parse(`${day}T${time}${fraction ? `.${fraction.slice(0, 3)}` : ""}${zone}`);
  return isDay(day!) && !Number.isNaN(millis) ? millis : undefined;
}

export function formatBytes(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + PIECE_BYTES));
  }
  return btoa(text);
}

/** In either alphabet, with or without padding. */
export function parseBytes(json: unknown): Uint8Array | undefined {
  if (typeof json !== "string") return undefined;
  try {
    const text = atob(json.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
  } catch {
    return undefined;
  }
}

/** The JSON of an enum's value, or a literal's. */
export function formatChoice(value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  return typeof value === "number" ? formatNumber(value) : value;
}

/** The place among the form's `choices` of the one that the JSON stands for, or -1. */
export function findChoice({ choices }: Form, json: unknown): number {
  const index = choices!.indexOf(json);
  if (index >= 0 || (typeof json !== "string" && typeof json !== "number")) return index;
  return choices!.findIndex(
    (choice) => typeof choice !== "string" && formatChoice(choice) === `${json}`,
  );
}

const EXPECTED: Partial<Record<Form["look"], string>> = {
  absent: "nothing",
  boolean: "a boolean",
  int: "a 32-bit integer",
  number: "an integer within 2^53",
  bigint: 'a 64-bit integer in a string, such as "12"',
  unsigned: 'an unsigned 64-bit integer in a string, such as "12"',
  float: "a number",
  double: "a number",
  string: "a string",
  bytes: "bytes in base64",
  date: 'a date such as "2026-01-31"',
  timestamp: 'a time with an offset, such as "2026-01-31T12:00:00Z"',
  decimal: 'a decimal in a string, such as "12.50"',
  array: "an array",
  tuple: "an array",
  map: "an object",
  object: "an object",
};

/** For an error's message. */
export function expected(form: Form): string {
  if (form.choices) return describeChoices(form.choices.map(formatChoice));
  if (form.look === "bytes" && form.kind === "fixed") return `${form.size} bytes in base64`;
  return form.look === "wrapper"
    ? expected(form.fields[0]!.type)
    : (EXPECTED[form.look] ?? form.look);
}
