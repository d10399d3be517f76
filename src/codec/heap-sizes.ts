/** Bytes of heap that values take, as measured in V8 on 64-bit Node. */

/** A field or an item. It holds a small integer, a boolean, or a pointer. */
export const SLOT = 8;
/** A record or a map, without its fields. */
export const OBJECT = 24;
/** `{}` comes with room for four fields. */
export const EMPTY_OBJECT = OBJECT + 4 * SLOT;
/** An array or a tuple, without its items. */
export const ARRAY = 48;
export const EMPTY_ARRAY = 32;
/** A number that is no small integer, anywhere but in an array of numbers. */
export const BOXED_NUMBER = 16;
export const BIGINT = 24;
export const DATE = 96;
/** A guess at what a conversion returns, beyond its wire value. */
export const CONVERTED = 192;
/** With its stack trace, and without its fields. */
export const ERROR = 480;
/** A `Uint8Array`, and the `ArrayBuffer` that it may have to itself. */
export const BYTES_VIEW = 104;
export const BYTES_BUFFER = 96;
/** What a `Set` or a `Map` takes beyond an array, with room for four entries. */
export const EMPTY_SET = 104;
export const EMPTY_MAP = 136;
export const SET_ENTRY = 20;
export const MAP_ENTRY = 28;
/** From this many fields on, an object from JSON is a hash table, and one from a literal may be. */
export const MIN_DICTIONARY_FIELDS = 128;
/** What a run of keys takes that no other object has, and each key in its list. */
export const HIDDEN_CLASS = 112;
export const CLASS_KEY = 24;
/** An array that outgrows its room gets half as much again, and 16 slots more. */
export const GROWN_SLOT = 12;
export const SPARE_SLOTS = 16 * SLOT;

/** An object's hash table has three slots for each entry, and is at most two thirds full. */
export function dictionarySize(entries: number): number {
  const capacity = 1 << (32 - Math.clz32(Math.max(entries + (entries >> 1), 4) - 1));
  return (7 + 3 * capacity) * SLOT;
}

/**
 * The fields of a wide literal. V8 keeps up to 1,020 in slots before version 14, which is known by
 * a method that came with it.
 */
export function wideFieldsSize(fields: number): number {
  const isDictionary = fields > 1020 || "toBase64" in Uint8Array.prototype;
  return isDictionary ? dictionarySize(fields) : fields * SLOT;
}

/** Strings of one character are shared. */
export function oneByteStringSize(length: number): number {
  return length < 2 ? 0 : (length + 23) & ~7;
}

/** @param byteCount Its length in UTF-8. */
export function stringSize(text: string, byteCount: number): number {
  const { length } = text;
  return oneByteStringSize(length === byteCount || isLatin1(text) ? length : 2 * length);
}

function isLatin1(text: string): boolean {
  // To start a regular expression takes as long as a loop over this many characters.
  if (text.length > 32) return !/[^\0-\xff]/.test(text);
  for (let at = 0; at < text.length; at++) if (text.charCodeAt(at) > 0xff) return false;
  return true;
}

/** From 13 characters on, a string that was joined from parts keeps them. */
export function joinedStringSize(length: number): number {
  return oneByteStringSize(length) + (length < 13 ? 0 : 64);
}
