/** How much of V8's heap the calls of a service may take. */
import { watchHeap } from "../codec/heap-meter.js";
import { performance } from "../runtime/base/platform.js";

const MIB = 2 ** 20;
/** What a program that does little else needs for itself. */
const PROGRAM_BYTES = 8 * MIB;
const BUDGET_SHARE = 0.75;
/** From here on V8 may abort the process before the next check. */
const FULL_SHARE = 0.88;
/** A forced collection blocks the event loop, so it may take at most a fifth of the time. */
const PAUSE_PER_COLLECTION = 4;

let oldSpaceBytes: number | undefined;
let nextCollectionAt = 0;

/** The default of `maxDecodedBytes`. It also arms the codec's check of the real heap. */
export function heapBudget(): number {
  oldSpaceBytes ??= findOldSpaceLimit();
  watchHeap(isHeapFull);
  return Math.floor(Math.max(oldSpaceBytes * BUDGET_SHARE - PROGRAM_BYTES, oldSpaceBytes / 4));
}

/** V8's own figure includes the young generation, which is small unless the old one was cut down. */
function findOldSpaceLimit(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  const given = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1];
  const limit = process.getBuiltinModule("node:v8").getHeapStatistics().heap_size_limit;
  return Math.min(Number(given) * MIB || Infinity, 0.9 * limit);
}

/** Garbage counts as used, so only a collection can tell. */
function isHeapFull(): boolean {
  const v8 = process.getBuiltinModule("node:v8");
  const looksFull = (): boolean =>
    v8.getHeapStatistics().used_heap_size > oldSpaceBytes! * FULL_SHARE;
  if (!looksFull()) return false;
  const start = performance.now();
  if (start < nextCollectionAt) return true;
  collectGarbage();
  nextCollectionAt = start + (performance.now() - start) * (1 + PAUSE_PER_COLLECTION);
  return looksFull();
}

let gc: (() => void) | undefined;

function collectGarbage(): void {
  if (gc === undefined) {
    const { setFlagsFromString } = process.getBuiltinModule("node:v8");
    setFlagsFromString("--expose-gc");
    gc = process.getBuiltinModule("node:vm").runInNewContext("gc") as () => void;
    if (globalThis.gc === undefined) setFlagsFromString("--no-expose-gc");
  }
  gc();
}
