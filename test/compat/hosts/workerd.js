/* global WebSocketPair */
import { RpcService } from "rpcgen/web";
import { LabProtocol } from "./lab.js";

const sleep = (ms) => new Promise((resume) => setTimeout(resume, ms));
let lastNote = "";

const handlers = {
  echo: (ms) => sleep(Number(ms)).then(() => ms),
  note: (text) => sleep(50).then(() => void (lastNote = text)),
  read: () => lastNote,
  /** A negative count makes a slow stream without end. */
  async *download(count) {
    try {
      for (let at = 0; at !== count; at++) {
        yield new Uint8Array(1000);
        if (count < 0) await sleep(20);
      }
    } finally {
      lastNote = "stream ended";
    }
  },
};

function newServer() {
  const server = new RpcService({ maxConcurrentCalls: 1, json: true });
  server.serve(LabProtocol, handlers);
  return server;
}

const server = newServer();

export default {
  fetch(request, env, context) {
    if (request.headers.get("upgrade") !== "websocket") {
      return server.fetchHandler(request, env, context);
    }
    const { 0: theirs, 1: ours } = new WebSocketPair();
    ours.accept();
    newServer().accept(ours, { request });
    return new Response(null, { status: 101, webSocket: theirs });
  },
};
