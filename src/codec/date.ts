/** Avro's `date`, days since 1970, as ISO 8601 text. */
import type { Key } from "./describe.js";
import { joinedStringSize } from "./heap-sizes.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

const DAY_MILLIS = 86_400_000;
// The calendar repeats every 400 years, which lets `Date` work on years beyond its own range.
const CYCLE_YEARS = 400;
const CYCLE_DAYS = 146_097;

export function writeDate(writer: Writer, value: unknown, key: Key): void {
  const days = typeof value === "string" ? parseDate(value) : NaN;
  // `Date` takes February 30th for a day in March, so the text must come back unchanged.
  if ((days | 0) !== days || formatDate(days) !== value) {
    writer.fail(value, key, 'a date such as "2026-01-31"');
  }
  writer.putInt(days);
}

export function readDate(reader: Reader): string {
  const text = formatDate(reader.int());
  reader.allocate(joinedStringSize(text.length));
  return text;
}

/** Years outside 0 to 9999 have a sign and at least six digits, as in `Date.toISOString`. */
export function formatDate(days: number): string {
  const cycles = Math.floor(days / CYCLE_DAYS);
  const date = new Date((days - cycles * CYCLE_DAYS) * DAY_MILLIS);
  const year = date.getUTCFullYear() + cycles * CYCLE_YEARS;
  const yearText =
    year >= 0 && year <= 9999 ? pad(year, 4) : (year < 0 ? "-" : "+") + pad(Math.abs(year), 6);
  return `${yearText}-${pad(date.getUTCMonth() + 1, 2)}-${pad(date.getUTCDate(), 2)}`;
}

/** Whether the calendar has this day. `Date` takes February 30th for a day in March. */
export function isDay(text: string): boolean {
  return formatDate(Date.parse(text) / DAY_MILLIS) === text;
}

function parseDate(text: string): number {
  const match = /^([+-]?\d{4,7})-(\d\d)-(\d\d)$/.exec(text);
  if (match === null) return NaN;
  const year = Number(match[1]);
  const cycles = Math.floor((year - 2000) / CYCLE_YEARS);
  const millis = Date.UTC(year - cycles * CYCLE_YEARS, Number(match[2]) - 1, Number(match[3]));
  return millis / DAY_MILLIS + cycles * CYCLE_DAYS;
}

function pad(number: number, digits: number): string {
  return String(number).padStart(digits, "0");
}
