import { DecodeError } from "../codec/index.js";
import { checkBytes } from "./checks.js";

/** A header before a value's bytes: a fixed marker, and then what names the writer's schema. */
export interface Framing {
  readonly name: string;
  readonly marker: readonly number[];
  readonly headerBytes: number;
}

export function checkFraming(bytes: Uint8Array, { name, marker, headerBytes }: Framing): void {
  checkBytes(bytes);
  if (bytes.length >= headerBytes && marker.every((byte, at) => bytes[at] === byte)) return;
  const [expected, found] = [marker, bytes.slice(0, marker.length)].map(hex);
  const magic = marker.length === 1 ? "magic byte" : "marker";
  throw new DecodeError(
    found === expected || bytes.length === 0
      ? `not in ${name}: ${bytes.length} bytes are too few for the ${magic} and the schema's id`
      : `not in ${name}: it starts with 0x${found}, not the ${magic} 0x${expected}`,
  );
}

export function hex(bytes: Uint8Array | readonly number[]): string {
  return Buffer.from(bytes).toString("hex");
}
