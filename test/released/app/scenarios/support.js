import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

export async function collect(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

export async function until(check) {
  for (const end = Date.now() + 30_000; !(await check()); await sleep(5)) {
    assert(Date.now() < end, `it never came true: ${check}`);
  }
}

export const noted = (probe, log, line) =>
  until(async () => (await probe.notes(log)).includes(line));
