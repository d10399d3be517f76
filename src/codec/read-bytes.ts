import type { Read } from "./codec.js";
import type { Limits } from "./limits.js";
import { Reader } from "./reader.js";

/** Absent while it is in use: a conversion may decode something else from within. */
let idle: Reader | undefined;

/** Reads bytes that are exactly one value. */
export function readBytes<T>(
  limits: Limits,
  read: Read<T>,
  bytes: Uint8Array,
  key: string,
  ownsInput = false,
): T {
  const reader = idle ?? new Reader();
  idle = undefined;
  reader.limits = limits;
  try {
    const value = read(reader.open(bytes, 0, bytes.length, ownsInput), key);
    reader.finish();
    return value;
  } finally {
    reader.close();
    idle = reader;
  }
}
