/** Avro's `decimal`, a big-endian two's-complement count of units, as text such as "12.50". */
import type { Key } from "./describe.js";
import { joinedStringSize } from "./heap-sizes.js";
import type { Output } from "./output.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

export interface DecimalFormat {
  readonly precision: number;
  readonly scale: number;
  /** Of the `fixed` that holds it. Absent for `bytes`. */
  readonly size?: number;
}

/** Not every writer keeps to the precision, so only what is far beyond it is refused. */
const SPARE_BYTES = 32;

/** Never rounds: a value with more digits than the format holds is refused. */
export function writeDecimal(
  writer: Writer,
  value: unknown,
  key: Key,
  format: DecimalFormat,
): void {
  const { precision, scale } = format;
  const units = typeof value === "string" ? parseUnits(value, format) : undefined;
  if (units === undefined) {
    const digits = `${precision - scale} digits before the point and ${scale} after`;
    writer.fail(value, key, `a decimal string with at most ${digits}`);
  }
  const needed = ((units < 0n ? ~units : units).toString(2).length >> 3) + 1;
  const size = format.size ?? needed;
  if (needed > size) writer.fail(value, key, `a decimal that fits ${size} bytes`);
  if (format.size === undefined) writer.putInt(size);
  putUnits(writer, units, size);
}

/** @param size In bytes. The units must fit. */
export function putUnits(output: Output, units: bigint, size: number): void {
  const hex = BigInt.asUintN(8 * size, units)
    .toString(16)
    .padStart(2 * size, "0");
  for (let at = 0; at < hex.length; at += 2) output.putByte(parseInt(hex.slice(at, at + 2), 16));
}

export function readDecimal(reader: Reader, { precision, scale, size }: DecimalFormat): string {
  const length = size ?? reader.length();
  if (size === undefined && length > precision + SPARE_BYTES) {
    reader.fail(`a decimal of ${precision} digits takes ${length} bytes`);
  }
  const start = reader.advance(length);
  const text = formatDecimal(reader.input.subarray(start, start + length), scale);
  reader.allocate(joinedStringSize(text.length));
  return text;
}

export function unitsOf(bytes: Uint8Array): bigint {
  let hex = "0x0";
  for (const byte of bytes) hex += byte.toString(16).padStart(2, "0");
  return BigInt.asIntN(8 * bytes.length, BigInt(hex));
}

export function formatDecimal(bytes: Uint8Array, scale: number): string {
  const units = unitsOf(bytes);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const point = digits.length - scale;
  const fraction = scale > 0 ? `.${digits.slice(point)}` : "";
  return (units < 0n ? "-" : "") + digits.slice(0, point) + fraction;
}

function parseUnits(text: string, { precision, scale }: DecimalFormat): bigint | undefined {
  const match = /^(-?)(\d+)(?:\.(\d+))?$/.exec(text);
  if (match === null) return undefined;
  const [, sign, whole = "", fraction = ""] = match;
  if (/[^0]/.test(fraction.slice(scale))) return undefined;
  const digits = (whole + fraction.slice(0, scale).padEnd(scale, "0")).replace(/^0+/, "");
  return digits.length > precision ? undefined : BigInt(`${sign}0${digits}`);
}
