/** What generated readers count towards `maxDecodedBytes`: the objects that `Reader` cannot see. */
import * as heap from "../../codec/heap-sizes.js";
import type { Branch, Field, RecordType, Type } from "../model/types.js";

/** The statement, or none for 0. */
export function allocate(bytes: number): string[] {
  return bytes > 0 ? [`reader.allocate(${bytes});`] : [];
}

/** Optional properties are counted as they are found, and rest items as a list. */
export function allocateRecord({ view, fields }: RecordType): string[] {
  if (view.as === "constant" || view.as === "wrapper") return [];
  const present = fields.filter(({ presence }) => view.as === "tuple" || !isAdded(presence));
  const boxes = present.reduce((sum, { type }) => sum + boxSize(type), 0);
  const slots = present.length * heap.SLOT;
  if (view.as === "error") return allocate(heap.ERROR + 2 * slots + boxes);
  // `reader.constant` counts an empty one.
  if (fields.length === 0) return [];
  if (view.as === "tuple") {
    const hasOnlyNumbers = fields.every(({ type }) => boxSize(type) > 0);
    return allocate(heap.ARRAY + slots + (hasOnlyNumbers ? 0 : boxes));
  }
  const split = fields.findIndex(({ presence }) => isAdded(presence));
  if (split === 0) return allocate(Math.max(heap.EMPTY_OBJECT, heap.OBJECT + slots) + boxes);
  const isWide = (split < 0 ? fields.length : split) >= heap.MIN_DICTIONARY_FIELDS;
  if (!isWide) return allocate(heap.OBJECT + slots + boxes);
  return [...allocate(heap.OBJECT + boxes), `reader.allocateFields(${present.length});`];
}

export function branchSize({ type, tag }: Branch): number {
  return boxSize(type) + (tag ? heap.OBJECT + 2 * heap.SLOT : 0);
}

/** What a value takes beyond its slot, in any place but an array of numbers. */
export function boxSize(type: Type): number {
  if (type.kind === "record" && type.view.as === "wrapper") return boxSize(type.fields[0]!.type);
  return type.kind === "double" || type.kind === "float" ? heap.BOXED_NUMBER : 0;
}

/** A lower bound on the bytes counted for any value of the type. Looks `levels` records deep. */
export function leastSize(type: Type, levels = 2): number {
  if (type.kind === "array" || type.kind === "map") return heap.EMPTY_ARRAY;
  if (type.kind === "union" || type.kind === "enum" || type.kind === "converted") return 0;
  if (type.kind === "record") {
    if (type.view.as !== "object" || levels === 0) return 0;
    if (type.fields.length === 0) return heap.EMPTY_OBJECT;
    return type.fields
      .filter(({ presence }) => !isAdded(presence))
      .map((field) => heap.SLOT + boxSize(field.type) + leastSize(field.type, levels - 1))
      .reduce((sum, bytes) => sum + bytes, heap.OBJECT);
  }
  const { kind, view } = type;
  if (view?.as === "timestamp") return heap.DATE;
  if (view) return 0;
  if (kind === "bytes" || kind === "fixed") return heap.BYTES_VIEW + heap.BYTES_BUFFER;
  return kind === "long" ? heap.BIGINT : 0;
}

function isAdded(presence: Field["presence"]): boolean {
  return presence === "optional" || presence === "rest";
}
