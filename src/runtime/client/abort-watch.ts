/** One listener for each signal, however many calls share it: listeners are slow, and Node warns at 11. */
import type { ClientCall } from "./call.js";

const watchers = new WeakMap<AbortSignal, Set<ClientCall>>();

function onAbort(this: AbortSignal): void {
  for (const call of watchers.get(this) ?? []) call.abort();
}

export function watchSignal(signal: AbortSignal, call: ClientCall): void {
  let calls = watchers.get(signal);
  if (calls === undefined) watchers.set(signal, (calls = new Set()));
  if (calls.size === 0) signal.addEventListener("abort", onAbort);
  calls.add(call);
}

export function unwatchSignal(signal: AbortSignal, call: ClientCall): void {
  const calls = watchers.get(signal);
  if (!calls?.delete(call) || calls.size > 0) return;
  signal.removeEventListener("abort", onAbort);
  watchers.delete(signal);
}
