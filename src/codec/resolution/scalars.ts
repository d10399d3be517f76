/** Steps for the types that hold no others. */
import { putUnits, unitsOf } from "../decimal.js";
import { LimitError } from "../limits.js";
import { describeSchema, logicalOf, type Schema } from "./schema.js";
import type { Step, Transcript } from "./transcript.js";

/** Arithmetic on longer decimals would take more than linear time. */
const MAX_DECIMAL_DIGITS = 1000;

export const keepText: Step = ({ reader }) => reader.advance(reader.length());

const keepVarint: Step = ({ reader }) => {
  for (let size = 1; reader.input[reader.advance(1)]! >= 0x80; size++) {
    if (size === 10) reader.fail("a long takes more than 10 bytes");
  }
};

/** Steps over a value that the reader takes as it is. */
export function keep(schema: Schema): Step {
  const { kind } = schema;
  if (kind === "string" || kind === "bytes") return keepText;
  if (kind === "int" || kind === "long") return keepVarint;
  const size = kind === "fixed" ? schema.size : { boolean: 1, float: 4, double: 8 }[kind as string];
  return ({ reader }) => reader.advance(size ?? 0);
}

/** The step for a promotion; `undefined` if the bytes need neither change nor check. */
export function promote({ kind: from }: Schema, { kind: to }: Schema): Step | undefined {
  if (from === to) return undefined;
  if (to === "string") return checkText;
  if (to !== "float" && to !== "double") return undefined;
  return (transcript) => {
    const { reader } = transcript;
    const start = reader.position;
    const value = reader[from as "int" | "long" | "float"]();
    if (to === "double") transcript.replace(start).putDouble(Number(value));
    else transcript.replace(start).putFloat(Number(roundToOdd(value)));
  };
}

/** A long passes through a double on its way to a float. This keeps it from being rounded twice. */
function roundToOdd(value: number | bigint): number | bigint {
  if (typeof value === "number" || Number.isSafeInteger(Number(value))) return value;
  return value & 0x7ffn ? (value & ~0x7ffn) | 0x800n : value;
}

/** The decoder would refuse these bytes too, but could not name the field. */
function checkText(transcript: Transcript): void {
  const { reader } = transcript;
  const start = reader.position;
  keepText(transcript);
  reader.position = start;
  try {
    reader.string();
  } catch (error) {
    if (error instanceof LimitError) throw error;
    transcript.fail("written as bytes that are not UTF-8, expected string");
  }
}

/** Converts between two units of time or two decimals, and fails a value that would change. */
export function rescale(writer: Schema, reader: Schema): Step {
  const from = logicalOf(writer)!;
  const to = logicalOf(reader)!;
  const problem = `this ${describeSchema(writer)} does not fit ${describeSchema(reader)} exactly`;
  if (Math.max(from.scale, to.precision) > MAX_DECIMAL_DIGITS) return failOnDigits;
  const factor = 10n ** BigInt(Math.abs(to.scale - from.scale));
  const isCoarser = to.scale < from.scale;
  const limit = to.precision
    ? 10n ** BigInt(to.precision)
    : reader.kind === "int"
      ? 2n ** 31n
      : 2n ** 63n;
  const size = writer.kind === "fixed" ? writer.size : undefined;
  return (transcript) => {
    const input = transcript.reader;
    const start = input.position;
    const stored = to.precision ? readUnits(transcript, size) : input.long();
    const value = isCoarser ? stored / factor : stored * factor;
    if ((isCoarser && value * factor !== stored) || value >= limit || value <= -limit) {
      transcript.fail(problem);
    }
    const output = transcript.replace(start);
    if (!to.precision) return output.putLong(value);
    const length = size ?? (value.toString(16).length >> 1) + 1;
    if (size === undefined) output.putInt(length);
    transcript.spend(length >> 3);
    putUnits(output, value, length);
  };
}

function readUnits(transcript: Transcript, size = transcript.reader.length()): bigint {
  const { reader } = transcript;
  const start = reader.advance(size);
  if (size > MAX_DECIMAL_DIGITS) failOnDigits(transcript);
  return unitsOf(reader.input.subarray(start, start + size));
}

function failOnDigits(transcript: Transcript): never {
  return transcript.fail(`decimals convert up to ${MAX_DECIMAL_DIGITS} digits`);
}
