/**
 * Sends damaged input to a server over each transport, and to a client, on loopback.
 * `npm run fuzz -- ROUNDS SEED`.
 * It fails on a crash, a hang, an unhandled rejection, a leak or too much memory.
 */
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as turn, setTimeout as sleep } from "node:timers/promises";
import { RpcError, RpcService } from "rpcgen";
import * as web from "rpcgen/web";
import { BankProtocol } from "../../generated/bank.js";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { RawPeer } from "../support/raw-peer.js";
import { Random } from "../support/random-values.js";
import { openDoors, type Door } from "./doors.js";
import { clientInput, requestBody, serverInput, streamedResponse } from "./inputs.js";

const MAX_RESIDENT_BYTES = 512 * 2 ** 20;
const HANG_MS = 30_000;

const [rounds = 100_000, firstSeed = Date.now() % 1e9] = process.argv.slice(2).map(Number);
const tally = {
  closedByServer: 0,
  misuses: 0,
  results: 0,
  failures: 0,
  wholeStreams: 0,
  brokenStreams: 0,
};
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
const folder = mkdtempSync(join(tmpdir(), "rpcgen-fuzz-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
const doors = await openDoors(server, join(folder, "rpc.sock"));
const rpc = new RpcService({ retryForMs: 0 });
const impostor = createServer().listen(0, "127.0.0.1");
const httpImpostor = createHttpServer().listen(0, "127.0.0.1");
await Promise.all([once(impostor, "listening"), once(httpImpostor, "listening")]);

function cutInTwo(random: Random, input: Buffer) {
  const cut = random.below(input.length + 1);
  return [input.subarray(0, cut), input.subarray(cut)];
}

function pipeFuzzer({ target, open }: Door) {
  const bystander = rpc.connect(LabProtocol, target);
  return async (random: Random) => {
    const [first, second] = cutInTwo(random, clientInput(random));
    const output: Uint8Array[] = [];
    const pipe = await open((bytes) => output.push(bytes));
    pipe.send(first);
    await turn();
    if (pipe.misuse && random.below(8) === 0) {
      pipe.misuse(random);
      await pipe.closed;
      tally.misuses++;
    } else pipe.send(second);
    assert.equal(await bystander.echo("alive"), "alive");
    pipe.end();
    await pipe.closed;
    checkDeliberate(Buffer.concat(output).toString());
  };
}

const fetchBystander = web.connect(LabProtocol, "http://fuzz.invalid", {
  fetch: (url, init) => server.fetchHandler(new Request(url, init)),
});

async function fuzzFetchHandler(random: Random) {
  const request = new Request("http://fuzz.invalid", {
    method: "POST",
    headers: { "content-type": "avro/binary" },
    body: ReadableStream.from(cutInTwo(random, requestBody(random))),
    duplex: "half",
  });
  const response = await server.fetchHandler(request);
  assert([200, 400, 413].includes(response.status), `status ${response.status}`);
  checkDeliberate(await response.text());
  assert.equal(await fetchBystander.echo("alive"), "alive");
}

/** Returns whether the call had a result. */
function checkOutcome(outcome: PromiseSettledResult<unknown>) {
  if (outcome.status === "fulfilled" || outcome.reason instanceof Rejected) return true;
  assert(outcome.reason instanceof RpcError, outcome.reason);
  checkDeliberate(outcome.reason.message);
  return false;
}

const httpImpostorUrl = `http://127.0.0.1:${(httpImpostor.address() as AddressInfo).port}`;
const streamReaders = [
  rpc.connect(LabProtocol, httpImpostorUrl),
  web.connect(LabProtocol, httpImpostorUrl, { retryForMs: 0 }),
];

async function fuzzStreamReader(random: Random) {
  const [first, second] = cutInTwo(random, streamedResponse(random));
  const isCut = random.below(8) === 0;
  httpImpostor.removeAllListeners("request").on("request", (request, response) => {
    request.resume();
    response.writeHead(200, { "content-type": "application/x-rpcgen-stream" });
    response.write(first, () => (isCut ? response.destroy() : response.end(second)));
  });
  const [outcome] = await Promise.allSettled([count(random.pick(streamReaders).download(1))]);
  tally[checkOutcome(outcome) ? "wholeStreams" : "brokenStreams"]++;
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
  for (const outcome of await calls) tally[checkOutcome(outcome) ? "results" : "failures"]++;
  await client.close({ graceMs: 0 });
  await turn().then(turn);
  impostor.off("connection", dismiss);
}

const fuzzers = [
  ...Object.values(doors).map(pipeFuzzer),
  fuzzFetchHandler,
  fuzzClient,
  fuzzClient,
  fuzzStreamReader,
];
const hang = setTimeout(() => assert.fail("a round hangs"), HANG_MS);
for (; seed < firstSeed + rounds; seed++) {
  hang.refresh();
  await fuzzers[seed % fuzzers.length](new Random(seed));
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
httpImpostor.close().closeAllConnections();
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
