/** The server and the callers of the suites `load` and `memory`. Each run ends by a count or a time. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcService } from "rpcgen";
import { closedLoop } from "../lib/closed-loop.js";
import { dialLoad } from "../lib/load-service.js";
import { loadWorkload } from "../workloads.js";

export { serveLoad as serve } from "../lib/load-service.js";

const [heartbeat] = loadWorkload("small").values;
const WORK_MS = 1;
const held = [];
let stub;

export async function connect(port) {
  stub = dialLoad(port);
  await stub.echo(heartbeat);
}

export const work = (inflight, ms) => closedLoop(() => stub.work(WORK_MS), { inflight, ms });

/** Connections of one caller. Stubs with other credentials share none. */
export async function spread(port, count) {
  const rpc = new RpcService();
  for (let at = 0; at < count; at++)
    held.push(dialLoad(port, rpc, { credentials: { at: `${at}` } }));
  await callHeld();
}

export function workSpread(ms) {
  let turn = 0;
  return closedLoop(() => held[turn++ % held.length].work(WORK_MS), { inflight: held.length, ms });
}

/** Offers calls at a fixed rate, whatever becomes of them. Gives the totals at the end of each part. */
export async function offer({ perSecond, ms, parts }) {
  const totals = { offered: 0, completed: 0, refused: 0, failed: 0 };
  const onDone = () => totals.completed++;
  const onError = ({ code, outcome }) =>
    totals[code === "RESOURCE_EXHAUSTED" && outcome === "not-executed" ? "refused" : "failed"]++;
  const readings = [];
  const start = performance.now();
  while (readings.length < parts) {
    await sleep(2);
    const elapsed = performance.now() - start;
    for (; totals.offered < (perSecond * elapsed) / 1000; totals.offered++) {
      stub.work(WORK_MS).then(onDone, onError);
    }
    if (elapsed >= (ms * (readings.length + 1)) / parts) readings.push({ ...totals, elapsed });
  }
  return readings;
}

export async function echo(count) {
  let left = count;
  const lane = async () => {
    while (left-- > 0) await stub.echo(heartbeat);
  };
  await Promise.all(Array.from({ length: 128 }, lane));
}

/** Opens connections, makes a call on each, and keeps them. */
export async function hold(port, count) {
  while (held.length < count) {
    const stubs = Array.from({ length: Math.min(250, count - held.length) }, () => dialLoad(port));
    await Promise.all(stubs.map((each) => each.echo(heartbeat)));
    held.push(...stubs);
  }
}

export const callHeld = async () =>
  (await Promise.all(held.map((each) => each.echo(heartbeat)))).length;

/** Stalls at first, then pauses after every few chunks. Gives the bytes that it read. */
export async function readSlowly({ count, size, stallMs }) {
  let index = 0;
  for await (const chunk of stub.chunks(count, size)) {
    assert(chunk.length === size && chunk[size - 1] === index % 256);
    if (index % 4 === 0) await sleep(index === 0 ? stallMs : 1);
    index++;
  }
  return index * size;
}

let peakRss = 0;

/** Starts to watch the resident size, and gives the present one. */
export function watchRss() {
  setInterval(() => (peakRss = Math.max(peakRss, process.memoryUsage.rss())), 5).unref();
  return process.memoryUsage.rss();
}

export const readPeakRss = () => peakRss;
