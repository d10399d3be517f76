/**
 * Long lists repeat their strings: names, categories, hosts. With one copy of each, the value takes
 * less memory, and the garbage collector has less to move.
 */
import { takeShort, type Cursor } from "./text.js";

/** In a shorter list there is too little to gain. */
export const MIN_REPEATING_ITEMS = 256;

const SLOT_BITS = 8;
/** A miss costs one credit, and a hit earns what it saves. With none left, the search ends. */
const MAX_CREDIT = 128;
const HIT_CREDIT = 4;

/** What `shareStrings` needs of a `Reader`. */
interface Source extends Cursor {
  takeString: unknown;
  anyString(): string;
}

/** Reads the strings of one message, and remembers the latest by a hash of their bytes. */
export function shareStrings(view: DataView): (reader: Source) => string | undefined {
  /** For each slot, the position of a string and then the string. A list of numbers needs none. */
  let table: (string | number | undefined)[] | undefined;
  let credit = MAX_CREDIT;
  return (reader) => {
    const { position, end } = reader;
    const first = position + 4 <= end ? view.getInt32(position, true) : 0;
    const size = 1 + ((first & 0xff) >> 1);
    if (--credit === 0) reader.takeString = takeShort;
    // Its length must be one byte, and with that it must fill a word.
    if (first & 0x81 || size < 4 || position + size > end) return takeShort(reader);
    const last = view.getInt32(position + size - 4, true);
    const slot = 2 * (Math.imul(Math.imul(first, 31) ^ last, 0x9e3779b1) >>> (32 - SLOT_BITS));
    const slots = (table ??= new Array<undefined>(2 << SLOT_BITS));
    const earlier = slots[slot] as number | undefined;
    if (earlier !== undefined && isSame(view, earlier, position, size)) {
      credit = Math.min(credit + HIT_CREDIT, MAX_CREDIT);
      reader.position = position + size;
      return slots[slot + 1] as string;
    }
    const text = (slots[slot + 1] = takeShort(reader) ?? reader.anyString());
    slots[slot] = position;
    return text;
  };
}

/** The first word has the length, so no word is read beyond either string. */
function isSame(view: DataView, one: number, other: number, size: number): boolean {
  for (let at = 0; at < size - 4; at += 4) {
    if (view.getInt32(one + at, true) !== view.getInt32(other + at, true)) return false;
  }
  return view.getInt32(one + size - 4, true) === view.getInt32(other + size - 4, true);
}
