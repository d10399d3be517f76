/**
 * Playwright copies each WebSocket message to the debugger, so this drives Chromium without it.
 * `UPLOAD_MIB=1024` sets the file's size.
 */
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { closeSync, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { LabProtocol } from "../../generated/testing/lab.js";
import { scratchFolder } from "../support/scratch.js";
import { service } from "../support/services.js";
import { site } from "./chromium.js";
import { find, SCRATCH } from "./tools.js";

const MiB = 2 ** 20;
const SIZE = Number(process.env.UPLOAD_MIB ?? 256) * MiB;
const PIECE = 256 * 1024;
const FLAGS = [
  "--headless",
  "--no-sandbox",
  "--disable-dev-shm-usage",
  "--disable-background-networking",
  "--disable-component-update",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--remote-debugging-port=0",
];

/** Returns a function that sends a command of the DevTools protocol. */
async function startChromium() {
  const profile = `--user-data-dir=${scratchFolder(SCRATCH, "profile-")}`;
  const child = spawn(find("chromium"), [...FLAGS, profile], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = once(child, "close");
  onTestFinished(async () => void (child.kill(), await closed));
  let url;
  for await (const line of createInterface(child.stderr))
    if ((url = /ws:\S+/.exec(line)?.[0])) break;
  child.stderr.resume();
  const socket = new WebSocket(url);
  await once(socket, "open");
  let count = 0;
  return async (method: string, params = {}, sessionId = undefined) => {
    const id = ++count;
    socket.send(JSON.stringify({ id, method, params, sessionId }));
    for await (const [data] of on(socket, "message")) {
      const answer = JSON.parse(data);
      if (answer.id === id) return answer.result ?? expect.fail(answer.error.message);
    }
  };
}

async function openPage(url: string) {
  const send = await startChromium();
  const { targetId } = await send("Target.createTarget", { url });
  const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
  const inspect = async (expression) =>
    (await send("Runtime.evaluate", { expression, awaitPromise: true }, sessionId)).result;
  const evaluate = async (expression) => (await inspect(expression)).value;
  await expect.poll(() => evaluate(`"result" in globalThis`)).toBe(true);
  async function choose(path: string) {
    const { objectId } = await inspect(`document.querySelector("input")`);
    await send("DOM.setFileInputFiles", { objectId, files: [path] }, sessionId);
  }
  /** Of all of Chromium's processes, in bytes. */
  async function memory() {
    const { processInfo } = await send("SystemInfo.getProcessInfo");
    return processInfo.reduce((sum, { id }) => sum + memoryOf(id), 0);
  }
  return { evaluate, choose, memory };
}

function memoryOf(pid: number) {
  try {
    return 1024 * Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  } catch {
    return 0; // it has just ended
  }
}

const markAt = (offset: number) => (offset / MiB) % 251;

/** Sparse, with a mark at the start of each MiB. */
function largeFile() {
  const path = join(scratchFolder(SCRATCH, "upload-"), "large");
  const file = openSync(path, "w");
  ftruncateSync(file, SIZE);
  for (let at = 0; at < SIZE; at += MiB) writeSync(file, Uint8Array.of(markAt(at)), 0, 1, at);
  closeSync(file);
  return path;
}

test("a page uploads a large File with true progress and level memory", async () => {
  const [leads, memory, misplaced] = [[], [], []];
  async function upload(chunks) {
    let size = 0;
    for await (const chunk of chunks) {
      if (size % MiB === 0 && chunk[0] !== markAt(size)) misplaced.push(size);
      size += chunk.length;
      if (size % (16 * MiB) !== 0) continue;
      // The page has this long to run ahead, if it can.
      memory.push(await page.memory());
      leads.push((await page.evaluate("progress")) - size);
    }
    return size;
  }
  const server = service();
  server.serve(LabProtocol, { upload });
  const { url, wsUrl, publish } = await site(server);
  await publish(`
    const input = document.querySelector("input");
    await new Promise((resolve) => (input.onchange = resolve));
    async function* pieces(file) {
      for (let at = 0; at < file.size; at += ${PIECE}) {
        const piece = new Uint8Array(await file.slice(at, at + ${PIECE}).arrayBuffer());
        globalThis.progress = at + piece.length;
        yield piece;
      }
    }
    return connect(LabProtocol, "${wsUrl}").upload(pieces(input.files[0]));`);
  const page = await openPage(url);
  await page.choose(largeFile());
  expect(await page.evaluate("result")).toBe(SIZE);
  expect(misplaced).toEqual([]);
  expect(Math.min(...leads)).toBe(0);
  expect(Math.max(...leads)).toBeLessThanOrEqual(512 * 1024 + PIECE);
  expect(memory[0]).toBeGreaterThan(0);
  expect(Math.max(...memory) - memory[0]).toBeLessThan(128 * MiB);
}, 180_000);
