/** The server, the flooder and the light caller of the suite `shares`. No limit is changed. */
import { setTimeout as sleep } from "node:timers/promises";
import { RpcService } from "rpcgen";
import { importGenerated } from "../lib/generated.js";
import { HOST } from "../lib/net.js";

const { SharesProtocol } = await importGenerated("shares");

const CHUNK = new Uint8Array(64 * 1024);
/** Twice a stream's credit. */
const CHUNKS = Array(16).fill(CHUNK);
const PAUSE_MS = 5;

const totals = { turns: 0, failures: 0 };
export const readTotals = () => ({ ...totals, at: performance.now() });

/** The default would print each lost tell. */
const newService = () => new RpcService({ onError: () => void totals.failures++ });

function compute(ms) {
  for (const end = performance.now() + ms; performance.now() < end;);
}

export async function serve({ waits, ms }) {
  const turn = () => (totals.turns++, waits ? sleep(ms) : compute(ms));
  const server = newService();
  server.serve(SharesProtocol, {
    ask: turn,
    tell: turn,
    async *download(count) {
      for (let i = 0; i < count; i++) {
        await turn();
        yield CHUNK;
      }
    },
    async upload(chunks) {
      for await (const chunk of chunks) await turn(chunk);
    },
  });
  return (await server.listen()).port;
}

const callers = [];

export async function connect(port, connections) {
  while (callers.length < connections) {
    const rpc = newService();
    const stub = rpc.connect(SharesProtocol, `avro://${HOST}:${port}`);
    await rpc.ping(stub);
    callers.push({ rpc, stub });
  }
}

const STEPS = {
  ask: ({ stub }) => stub.ask(),
  tell: ({ rpc, stub }) => (stub.tell("a line"), rpc.flush(stub)),
  upload: ({ stub }) => stub.upload(CHUNKS),
  async download({ stub }) {
    for await (const chunk of stub.download(CHUNKS.length)) void chunk;
  },
};

/** Starts `inflight` loops on each connection. They end with the process, or after `maxMs`. */
export function flood({ step, inflight }, maxMs) {
  const end = performance.now() + maxMs;
  async function loop(caller) {
    while (performance.now() < end) {
      try {
        await STEPS[step](caller);
      } catch {
        totals.failures++;
        await sleep(PAUSE_MS);
      }
    }
  }
  for (const caller of callers) for (let i = 0; i < inflight; i++) loop(caller);
}

/** One ask at a time. Gives the ms that each answer took, and the code of each failure. */
export async function askLightly(ms) {
  const [latencies, failures] = [[], []];
  for (const end = performance.now() + ms; performance.now() < end; await sleep(PAUSE_MS)) {
    const start = performance.now();
    await callers[0].stub.ask().then(
      () => latencies.push(performance.now() - start),
      (error) => failures.push(error.code),
    );
  }
  return { latencies, failures };
}
