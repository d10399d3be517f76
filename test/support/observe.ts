/** Ways to watch calls and streams. */
import { setTimeout as sleep } from "node:timers/promises";
import { RpcError } from "rpcgen";
import { expect, vi } from "vitest";

export const never = () => new Promise<never>(() => {});

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

export const whenAborted = (signal) =>
  new Promise((resolve) => signal.addEventListener("abort", () => resolve(signal.reason)));

/** The code and outcome of the `RpcError` that a call must end in. */
export async function fate(call: Promise<unknown>) {
  const error = await call.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(RpcError);
  return `${error.code} ${error.outcome}`;
}

export async function collect(source, items = []) {
  for await (const item of source) items.push(item);
  return items;
}

/** The value at which a count has stopped growing. */
export async function plateau(count: () => number) {
  for (let last = 0; ; last = count()) {
    await sleep(50);
    if (last > 0 && count() === last) return last;
  }
}
