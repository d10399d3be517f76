/** Serves its parent: over its port as a worker, and over its stdio as a process. */
import { Duplex } from "node:stream";
import { parentPort } from "node:worker_threads";
import { RpcService } from "rpcgen";
import * as web from "rpcgen/web";
import { LabProtocol } from "../../generated/testing/lab.js";

const server = parentPort ? new web.RpcService() : new RpcService();
server.serve(LabProtocol, {
  echo: (text) => text,
  chat: (lines) => lines,
  read: () => process.exit(),
});
server.accept(parentPort ?? Duplex.from({ readable: process.stdin, writable: process.stdout }));
