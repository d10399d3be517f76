/** Handlers that leave their caller's name in an AsyncLocalStorage, and note what they find there. */
import { AsyncLocalStorage } from "node:async_hooks";
import { getEnvironmentData } from "node:worker_threads";
import { handleOnThread } from "rpcgen/threads";
import { LabProtocol } from "../../../generated/testing/lab.js";
import { CELLS } from "./cells.js";

const cells = getEnvironmentData("cells") as Int32Array;
const storage = new AsyncLocalStorage();
const seen = [];

const look = (place, { metadata }) => seen.push([place, metadata.user, storage.getStore() ?? null]);

function enter(place, context) {
  look(place, context);
  storage.enterWith(context.metadata.user);
  context.signal.addEventListener("abort", () => {
    look("listener", context);
    storage.enterWith(context.metadata.user);
    Atomics.add(cells, CELLS.aborted, 1);
  });
}

handleOnThread(LabProtocol, {
  read: () => JSON.stringify(seen),
  note: (_text, context) => enter("tell", context),
  echo(act, context) {
    enter("ask", context);
    if (act === "") return "";
    Atomics.add(cells, CELLS.held, 1);
    if (act === "wait") return new Promise((end) => context.signal.addEventListener("abort", end));
    // Asking its own signal delivers the cancels of other calls.
    while (!context.signal.aborted && !Atomics.load(cells, CELLS.release));
    look("after polling", context);
    return "";
  },
  chat(lines, context) {
    enter("stream", context);
    return (async function* () {
      try {
        for await (const line of lines) {
          look("step", context);
          yield line.repeat(100_000); // more than its credit
        }
      } finally {
        look("finally", context);
        Atomics.add(cells, CELLS.returned, 1);
      }
    })();
  },
  download(_count, context) {
    enter("stream", context);
    return (function* () {
      try {
        for (;;) {
          look("step", context);
          yield new Uint8Array(100_000);
        }
      } finally {
        look("finally", context);
        Atomics.add(cells, CELLS.returned, 1);
      }
    })();
  },
});
