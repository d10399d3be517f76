import { setEnvironmentData } from "node:worker_threads";
import { serveOnThreads } from "rpcgen/threads";
import { expect, onTestFinished, vi } from "vitest";
import { LabProtocol } from "../../../generated/testing/lab.js";
import { service } from "../../support/services.js";
import { CELLS } from "./cells.js";
import { bundled } from "../../support/modules.js";

export const module = bundled(new URL("thread.ts", import.meta.url));

export const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 });

/** Memory for the threads that start from now on. */
export function sharedCells() {
  const cells = new Int32Array(new SharedArrayBuffer(64));
  setEnvironmentData("cells", cells);
  const get = (name) => Atomics.load(cells, CELLS[name]);
  const set = (name, value = 1) => {
    Atomics.store(cells, CELLS[name], value);
    Atomics.notify(cells, CELLS[name]);
  };
  return { get, set, reach: (name, value) => until(() => expect(get(name)).toBe(value)) };
}

/** A server with one thread, unless `options` say otherwise, and stubs from other services. */
export async function threadedLab({ module: url = module, ...options } = {}, settings = {}) {
  const cells = sharedCells();
  const server = service({ maxQueueWaitMs: 20_000, ...settings });
  onTestFinished(() => cells.set("release"));
  const endpoint = await serveOnThreads(server, LabProtocol, url, { threads: 1, ...options });
  const { address } = await server.listen();
  const client = service({ retryForMs: 0 });
  const another = (protocol = LabProtocol) => service({ retryForMs: 0 }).connect(protocol, address);
  const stub = client.connect(LabProtocol, address);
  return { cells, server, endpoint, address, client, stub, another };
}
