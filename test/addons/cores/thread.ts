/** Handlers for the tests of threads. A call's text names what it is to do. */
import { getEnvironmentData, threadId } from "node:worker_threads";
import { RpcError, RpcService } from "rpcgen";
import { handleOnThread } from "rpcgen/threads";
import { LabProtocol } from "../../../generated/testing/lab.js";
import { Rejected } from "../../../idl/testing/lab.js";
import { CELLS } from "./cells.js";

const cells = getEnvironmentData("cells") as Int32Array;
const count = (cell) => Atomics.add(cells, cell, 1);

if (Atomics.load(cells, CELLS.failsToLoad)) throw new Error("no such model");
if (Atomics.load(cells, CELLS.hangsInLoad)) await new Promise(() => setInterval(() => {}, 1000));

const acts = {
  /** Blocks the thread until the test lets it go. */
  hold() {
    count(CELLS.held);
    Atomics.wait(cells, CELLS.release, 0, 30_000);
    count(CELLS.released);
    return String(threadId);
  },
  async holdLater() {
    await new Promise((resolve) => setTimeout(resolve));
    return acts.hold();
  },
  /** Heeds no abort, and leaves the event loop free. */
  async linger() {
    count(CELLS.held);
    while (!Atomics.load(cells, CELLS.release)) await new Promise((done) => setTimeout(done, 5));
    count(CELLS.released);
    return String(threadId);
  },
  holdThenCrash() {
    count(CELLS.held);
    Atomics.wait(cells, CELLS.crash, 0, 30_000);
    process.exit(3);
  },
  spin({ signal }) {
    count(CELLS.held);
    for (const end = Date.now() + 30_000; Date.now() < end && !signal.aborted;);
    count(CELLS.aborted);
    signal.throwIfAborted();
  },
  async listen({ signal }) {
    count(CELLS.held);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    if (signal.reason.code === "CANCELLED") count(CELLS.aborted);
  },
  thread: () => String(threadId),
  order: () => String(count(CELLS.order)),
  context: ({ deadline, metadata, peer }) => JSON.stringify({ deadline, metadata, peer }),
  number: () => 7,
  long: () => "x".repeat(5000),
  declared: () => Promise.reject(new Rejected("no")),
  deliberate: () => Promise.reject(new RpcError("NOT_FOUND", "no such thing")),
  undeclared() {
    const error = new TypeError("secret", { cause: new Error("deeper") });
    throw Object.assign(error, { code: "E_SECRET", uncloneable() {} });
  },
  async onward() {
    const rpc = new RpcService();
    await rpc.close();
    return rpc.connect(LabProtocol, "avro://127.0.0.1:1").echo("");
  },
  uncaught: () =>
    new Promise(() =>
      setTimeout(() => {
        throw new Error("out of the blue");
      }),
    ),
};

const act = (text, context) => (Object.hasOwn(acts, text) ? acts[text](context) : text);

handleOnThread(LabProtocol, {
  echo: act,
  note: act,
  write: act,
  blob: (data) => data.reverse(),
  *download(length) {
    try {
      for (let index = 0; index < Math.abs(length); index++) {
        count(CELLS.produced);
        yield new Uint8Array(1024).fill(index);
      }
      if (length < 0) throw new Rejected("dry");
    } finally {
      count(CELLS.returned);
    }
  },
  async upload(chunks) {
    let total = 0;
    try {
      for await (const chunk of chunks) {
        if (chunk.length === 0) break;
        total += chunk.length;
        count(CELLS.consumed);
      }
    } catch (error) {
      count(CELLS.aborted);
      throw error;
    }
    return total;
  },
  async *chat(lines, context) {
    for await (const line of lines) yield await act(line, context);
  },
});
