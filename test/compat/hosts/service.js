/** The service that every host serves. */
import { EventEmitter, once } from "node:events";
import { RpcService } from "rpcgen";
import { LabProtocol, Rejected } from "./lab.js";

const events = new EventEmitter();
const notes = new Map();

function note(key) {
  notes.set(key, "noted");
  events.emit(key);
}

export const server = new RpcService({
  json: true,
  authenticate: ({ headers, credentials }) =>
    (headers.authorization ?? credentials.token) === "Bearer secret" && "ada",
});

server.serve(LabProtocol, {
  echo(text, { peer }) {
    if (text === "") throw new Rejected("empty");
    return `${text}, ${peer.principal}`;
  },
  blob: (data) => data,
  note,
  /** Waits for a note, and takes it. */
  async read(key, { signal }) {
    signal.addEventListener("abort", () => note("cancelled"));
    note(`reading ${key}`);
    if (!notes.has(key)) await once(events, key, { signal });
    const text = notes.get(key);
    notes.delete(key);
    return text;
  },
  /** Makes an item only once the caller has the one before, so a host that buffers would hang. */
  async *download(_, { signal }) {
    try {
      for (let count = 0; ; count++) {
        const next = once(events, "next", { signal });
        next.catch(() => {});
        yield Uint8Array.of(count);
        await next;
      }
    } finally {
      note("stream ended");
    }
  },
  chat: (lines) => lines,
});
