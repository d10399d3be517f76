/** One listener for each signal, however many calls share it: listeners are slow, and Node warns at 11. */
import { entryOf, List, type Entry } from "../base/list.js";

export type Watch = Entry<{ abort(): void }>;

/** Lists, as a `Set` that calls keep entering and leaving would cost a quarter of a small call. */
const watches = new WeakMap<AbortSignal, List<Watch>>();

function onAbort(this: AbortSignal): void {
  for (const { value } of watches.get(this)!.toArray()) value.abort();
}

export function watchSignal(signal: AbortSignal, call: Watch["value"]): Watch {
  let all = watches.get(signal);
  if (all === undefined) watches.set(signal, (all = new List()));
  if (all.size === 0) signal.addEventListener("abort", onAbort);
  const watch = entryOf(call);
  all.push(watch);
  return watch;
}

export function unwatchSignal(signal: AbortSignal, watch: Watch): void {
  if (watch.list!.size === 1) signal.removeEventListener("abort", onAbort);
  watch.list!.remove(watch);
}
