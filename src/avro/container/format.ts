/**
 * A container file is the magic, a map of metadata and a random sync marker. Then come blocks: a
 * count of records, their compressed bytes after a length, and the marker again.
 */
import type { Limits } from "../../codec/limits.js";

export const MAGIC = "Obj\x01";
export const SYNC_BYTES = 16;

/** A block is held whole, as a message is. Beyond 1 GiB, buffers have limits of their own. */
export function maxBlockBytes(limits: Limits): number {
  return Math.floor(Math.min(limits.maxMessageBytes, 2 ** 30));
}
