import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const folders: string[] = [];

/** A new folder, which is removed after the last test of the file. */
export function scratchFolder(parent: string, prefix: string): string {
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, prefix));
  folders.push(folder);
  return folder;
}

/** Not under the checkout, whose path may be too long for a socket. */
export function socketPath(name = "rpc.sock"): string {
  return join(scratchFolder(tmpdir(), "rpcgen-"), name);
}

export function removeScratchFolders(): void {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}
