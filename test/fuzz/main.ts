/**
 * Sends damaged input to a server and to a client, on loopback. `npm run fuzz -- ROUNDS SEED`.
 * It fails on a crash, a hang, an unhandled rejection, a leak or too much memory.
 */
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { setImmediate as turn, setTimeout as sleep } from "node:timers/promises";
import { RpcError, RpcService } from "rpcgen";
import { BankProtocol } from "../../generated/bank.js";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { RawPeer } from "../support/raw-peer.js";
import { Random } from "../support/random-values.js";
import { clientInput, serverInput } from "./inputs.js";

const MAX_RESIDENT_BYTES = 512 * 2 ** 20;
const HANG_MS = 30_000;

const [rounds = 100_000, firstSeed = Date.now() % 1e9] = process.argv.slice(2).map(Number);
const tally = { closedByServer: 0, results: 0, failures: 0 };
let seed = firstSeed;
process.on("exit", (code) => code && console.error(`To repeat: npm run fuzz -- 1 ${seed}`));

/** Bad input must be refused by a check, and not by a slip that happened to be caught. */
function checkDeliberate(text: string) {
  const slip =
    /Cannot read prop|is not a function|is not iterable|call stack|Invalid (typed )?array/;
  if (slip.test(text)) process.nextTick(assert.fail, text);
}

function onError(error: Error) {
  if (error.message.startsWith("closed the connection")) tally.closedByServer++;
  checkDeliberate(error.message);
}

async function count(items: AsyncIterable<unknown>) {
  const all: unknown[] = [];
  for await (const item of items) all.push(item);
  return all.length;
}

const server = new RpcService({ onError });
server.serve(LabProtocol, {
  echo: (text) => text || Promise.reject(new Rejected("empty")),
  blob: (data) => data,
  note() {},
  read: (key) => turn(key),
  write: (key) => turn(key),
  download: (length) => Array(Math.min(Math.abs(length), 9)).fill(new Uint8Array(1000)),
  upload: count,
  chat: (lines) => lines,
});
server.serve(BankProtocol, {
  withdraw: (id, cents) => ({ id, cents }),
  audit() {},
  history: (id) => [{ id, cents: 0n }],
});
const { address, port } = await server.listen();
const rpc = new RpcService();
const bystander = rpc.connect(LabProtocol, address);
const impostor = createServer().listen(0, "127.0.0.1");
await once(impostor, "listening");

async function fuzzServer(random: Random) {
  const input = clientInput(random);
  const peer = await RawPeer.dial(port);
  const cut = random.below(input.length + 1);
  peer.send(input.subarray(0, cut));
  await turn();
  peer.send(input.subarray(cut));
  assert.equal(await bystander.echo("alive"), "alive");
  peer.socket.end();
  await peer.closed;
  for (const { body } of peer.frames) checkDeliberate(body.toString());
}

async function fuzzClient(random: Random) {
  const client = new RpcService({ onError, retryForMs: 0 });
  const stub = client.connect(
    LabProtocol,
    `avro://127.0.0.1:${(impostor.address() as AddressInfo).port}`,
  );
  const lines = (async function* () {
    yield "line";
  })();
  const calls = Promise.allSettled([
    stub.echo(""),
    stub.write(""),
    count(stub.download(1)),
    count(stub.chat(lines)),
  ]);
  const peer = new RawPeer((await once(impostor, "connection"))[0]);
  // A GO_AWAY may send calls to a second connection.
  const dismiss = (socket) => socket.destroy();
  impostor.on("connection", dismiss);
  const [greeting, rest] = serverInput(random);
  peer.send(greeting);
  await turn().then(turn);
  peer.socket.end(rest);
  for (const outcome of await calls) {
    if (outcome.status === "fulfilled" || outcome.reason instanceof Rejected) tally.results++;
    else {
      assert(outcome.reason instanceof RpcError, outcome.reason);
      checkDeliberate(outcome.reason.message);
      tally.failures++;
    }
  }
  await client.close({ graceMs: 0 });
  await turn().then(turn);
  impostor.off("connection", dismiss);
}

const hang = setTimeout(() => assert.fail("a round hangs"), HANG_MS);
for (; seed < firstSeed + rounds; seed++) {
  hang.refresh();
  await (seed % 4 === 0 ? fuzzClient : fuzzServer)(new Random(seed));
  assert(process.memoryUsage.rss() < MAX_RESIDENT_BYTES, "too much memory");
}

// A call or a byte that was never released ends in the hang's timer.
await rpc.close();
const held = ["queueLength", "runningCalls", "connections", "bufferedBytes"];
while (held.some((name) => server.stats()[name] !== 0)) await sleep(10);
const { methods, refusedCalls, refusedConnections } = server.stats();
const ran = Object.fromEntries(Object.entries(methods).map(([name, { calls }]) => [name, calls]));
await server.close();
impostor.close();
clearTimeout(hang);
const peakMiB = Math.round(process.resourceUsage().maxRSS / 1024);
console.log(
  JSON.stringify({
    rounds,
    firstSeed,
    peakMiB,
    refusedCalls,
    refusedConnections,
    ...tally,
    ...ran,
  }),
);
