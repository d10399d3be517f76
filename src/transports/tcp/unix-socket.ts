import { lstat, mkdir, rm, rmdir, stat } from "node:fs/promises";
import { connect } from "node:net";
import { resolve } from "node:path";
import { startTimer } from "../../runtime/base/platform.js";

/** `sun_path`, less its closing zero. Some versions of Node cut a longer path in silence. */
const MAX_PATH_BYTES = process.platform === "linux" ? 107 : 103;
/** Taking a path over needs milliseconds, so a lock of this age was left by a process that died. */
const STALE_LOCK_MS = 5000;
const LOCK_POLL_MS = 10;

/** An absolute path. Windows' named pipes and Linux's abstract sockets are no files. */
export function checkSocketPath(path: unknown): string {
  if (typeof path !== "string" || path === "") throw new TypeError("path must be a socket's path");
  if (process.platform === "win32" || path.startsWith("\0")) return path;
  const absolute = resolve(path);
  if (Buffer.byteLength(absolute) <= MAX_PATH_BYTES) return absolute;
  throw new TypeError(`a socket's path may have ${MAX_PATH_BYTES} bytes, and ${absolute} has more`);
}

/** Listens, if need be in the place of a socket file that a killed server has left. */
export async function listenOnPath(path: string, listen: () => Promise<void>): Promise<void> {
  try {
    return await listen();
  } catch (error) {
    if (codeOf(error) !== "EADDRINUSE" || !(await isStale(path))) throw error;
  }
  // Two servers may both have found it stale, and the second must not remove the first's.
  const lock = await takeLock(`${path}.lock`);
  try {
    if (await isStale(path)) await rm(path, { force: true });
    await listen();
  } finally {
    await rmdir(lock).catch(ignoreMissing);
  }
}

/** Only a refusal shows that nobody listens. A server that is busy or frozen gives none. */
async function isStale(path: string): Promise<boolean> {
  const file = await lstat(path).catch(() => undefined);
  if (!file?.isSocket()) return false;
  return new Promise((answer) => {
    const probe = connect(path, () => (probe.destroy(), answer(false)));
    probe.on("error", (error) => answer(codeOf(error) === "ECONNREFUSED"));
  });
}

async function takeLock(lock: string): Promise<string> {
  for (;;) {
    try {
      await mkdir(lock);
      return lock;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
    const held = await stat(lock).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_LOCK_MS)
      await rmdir(lock).catch(ignoreMissing);
    else await new Promise<void>((resume) => startTimer(resume, LOCK_POLL_MS));
  }
}

function ignoreMissing(error: unknown): void {
  if (codeOf(error) !== "ENOENT") throw error;
}

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}
