export const NO_BYTES: Uint8Array = new Uint8Array(0);

export function int32At(bytes: Uint8Array, at: number): number {
  return (bytes[at]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + 2]! << 8) | bytes[at + 3]!;
}

export function concat(parts: readonly Uint8Array[]): Uint8Array {
  return fillWith(new Uint8Array(parts.reduce((size, { length }) => size + length, 0)), parts);
}

/** Copies the parts into `whole`, and returns it. */
export function fillWith(whole: Uint8Array, parts: readonly Uint8Array[], at = 0): Uint8Array {
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
