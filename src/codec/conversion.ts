/** Carries a type that cannot be sent as one that can. */
import type { Key } from "./describe.js";
import { DecodeError } from "./errors.js";
import { CONVERTED } from "./heap-sizes.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

export interface Conversion<Value, Wire, LogicalType extends string = string> {
  /** Checks a value before it is sent, and finds its branch in a union. */
  readonly is: (value: unknown) => value is Value;
  readonly toWire: (value: Value) => Wire;
  /** Its argument comes from the peer. Throw to refuse it. */
  readonly fromWire: (wire: Wire) => Value;
  /** The schema carries it, and Avro input of this logical type gets the conversion's type. */
  readonly logicalType?: LogicalType;
}

/** Export the result from an input, and it holds wherever the run meets its type. */
export function defineConversion<Value, Wire, const LogicalType extends string = string>(
  conversion: Conversion<Value, Wire, LogicalType>,
): Conversion<Value, Wire, LogicalType> {
  return conversion;
}

export interface AnyConversion {
  is(value: unknown): boolean;
  toWire(value: never): unknown;
  fromWire(wire: never): unknown;
}

// What a conversion throws is only the `cause`, as the message may go to the peer.

/** @param expected Such as "a Decimal". */
export function toWire(
  writer: Writer,
  value: unknown,
  key: Key,
  conversion: AnyConversion,
  expected: string,
): unknown {
  try {
    if (conversion.is(value)) return conversion.toWire(value as never);
  } catch (cause) {
    writer.fail(value, key, `${expected} that its conversion accepts`, { cause });
  }
  return writer.fail(value, key, expected);
}

export function fromWire<Value>(
  reader: Reader,
  wire: unknown,
  key: Key | undefined,
  conversion: { fromWire(wire: never): Value },
  expected: string,
): Value {
  reader.allocate(CONVERTED);
  try {
    return conversion.fromWire(wire as never);
  } catch (cause) {
    throw new DecodeError(`cannot be converted to ${expected}`, [key ?? ""], { cause });
  }
}

/** Whether `fromWire` threw. By its name, as the error may be a copy from a thread. */
export function isFromConversion(error: unknown): boolean {
  return error instanceof Error && error.name === "DecodeError" && error.cause !== undefined;
}

/** In a union, `is` meets the other branches' values. One that it throws for is not its own. */
export function isConvertible(value: unknown, conversion: AnyConversion): boolean {
  try {
    return conversion.is(value);
  } catch {
    return false;
  }
}
