/** One run: callers, and servers behind relays that are killed and replaced again and again. */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcService } from "rpcgen";
import { LabProtocol } from "../../generated/testing/lab.js";
import { makeCall } from "./calls.js";
import type { Call, Ledger, Tells } from "./ledger.js";
import { seeded } from "./random.js";
import { startReplica } from "./replica.js";

export interface Storm {
  scheme: "avro" | "ws" | "http";
  replicas: number;
  calls: number;
  callsPerKill: number;
  seed: number;
  /** Its servers have no retry cache, drop an item of each stream, and take a cut upload as whole. */
  isControl: boolean;
  /** The server's, bundled. */
  module: string;
  ledgerFile: string;
  onProgress(): void;
}

const CLIENTS = 4;
const CALLERS_PER_CLIENT = { avro: 48, ws: 48, http: 12 };
/** Services that make a few calls and close. With so few tells, each report of a loss is checked. */
const VISITORS = 4;
const TIMEOUT_MS = 10_000;
/** A call that is still pending this long after the last one began will never settle. */
export const PATIENCE_MS = 3 * TIMEOUT_MS;

const mix = (shares) => Object.entries(shares).flatMap(([kind, n]) => Array(n).fill(kind));
const KINDS = mix({ write: 30, echo: 6, read: 3, note: 8, download: 1, upload: 1, chat: 1 });
const VISITOR_KINDS = mix({ note: 5, write: 1 });

export async function storm(options: Storm) {
  const { scheme, isControl, ledgerFile, module, seed } = options;
  const replicas = await Promise.all(
    Array.from({ length: options.replicas }, (_, index) =>
      startReplica(module, { ledgerFile, scheme, isControl }, seed * 7 + index),
    ),
  );
  const { calls, tells, kills, drains } = await drive(replicas, options);
  await sleep(300); // for the requests that the relays still hold
  await Promise.all(replicas.map((replica) => replica.stop()));

  const lines = readFileSync(ledgerFile, "utf8").split("\n").slice(0, -1);
  const entries = lines.map((line) => [parseInt(line), line.split(" ")[1]]);
  const ledger: Ledger = {
    calls,
    tells,
    entries,
    kills,
    idempotent: isControl ? undefined : "read",
  };
  const total = (name) => replicas.reduce((sum, { relay }) => sum + relay[name], 0);
  const [cuts, splits, delays] = ["cuts", "splits", "delays"].map(total);
  return { ledger, faults: { cuts, splits, delays, kills, drains } };
}

async function drive(replicas, options: Storm) {
  const random = seeded(-options.seed);
  const draw = (choices) => choices[Math.floor(random() * choices.length)];
  const addresses = replicas.map(({ relay }) => `${options.scheme}://127.0.0.1:${relay.port}`);
  const calls: Call[] = [];
  const tells: Tells[] = [];
  const killer = startKiller(replicas, options.callsPerKill, draw);
  let giveUp;
  const patience = setTimeout(() => giveUp(), PATIENCE_MS);

  /** A service with so many callers, each of which makes up to `limit` calls. */
  async function client(callers, kinds, limit) {
    const own: Tells = { ids: [], outcomes: [] };
    tells.push(own);
    const onError = (error, { method }) =>
      method === "Lab.note" && own.outcomes.push(error.outcome);
    const rpc = new RpcService({ timeoutMs: TIMEOUT_MS, onError });
    const stub = rpc.connect(LabProtocol, addresses.length > 1 ? addresses : addresses[0]);
    const caller = async () => {
      for (let count = 0; count < limit && calls.length < options.calls; count++) {
        await next(stub, draw(kinds), own);
      }
    };
    await Promise.all(Array.from({ length: callers }, caller));
    await rpc.close({ graceMs: draw([0, 5, TIMEOUT_MS, TIMEOUT_MS]) });
  }

  async function next(stub, kind, own: Tells) {
    // At-most-once calls are not resent to a server with no cache, so their twin stands in.
    const call = {
      kind: options.isControl && kind === "write" ? "read" : kind,
      verdict: "pending",
    };
    const id = calls.push(call) - 1;
    killer.onCall(id);
    patience.refresh();
    options.onProgress();
    call.verdict = await makeCall(stub, call, id, random);
    if (call.verdict === "told") own.ids.push(id);
    // Calls that fail at once would use the run up during one outage.
    if (call.verdict === "unknown") await sleep(20);
  }

  async function visitor() {
    while (calls.length < options.calls) await client(1, VISITOR_KINDS, draw([1, 1, 3, 12]));
  }

  const callers = CALLERS_PER_CLIENT[options.scheme];
  const done = Promise.all([
    ...Array.from({ length: CLIENTS }, () => client(callers, KINDS, Infinity)),
    ...Array.from({ length: VISITORS }, visitor),
  ]);
  await Promise.race([done, new Promise((resolve) => (giveUp = resolve))]);
  clearTimeout(patience);
  return { calls, tells, ...(await killer.finish()) };
}

/** Ends one server at a time. Every third one may drain. */
function startKiller(replicas, callsPerKill, draw) {
  const ended = { kills: 0, drains: 0 };
  let restarts = Promise.resolve();
  return {
    onCall(id) {
      if (id % callsPerKill !== callsPerKill / 2) return;
      const drains = Math.floor(id / callsPerKill) % 3 === 2;
      const replica = draw(replicas);
      ended[drains ? "drains" : "kills"]++;
      restarts = restarts.then(() => replica.replace(drains ? "SIGTERM" : "SIGKILL"));
    },
    finish: () => restarts.then(() => ended),
  };
}
