/** Builds commits of this repository's history, for this suite and for the benchmark. */
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

/** The released commits, oldest first. */
export const RELEASES = ["3e82f26"];

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const CACHE = join(ROOT, ".tmp/commits");

/** Gives the standard output, and fails unless the command exits with 0. */
export async function run(cwd, command, ...args) {
  // Under `npm run`, this would send a second npm to the checkout instead of `cwd`.
  const env = { ...process.env, npm_config_local_prefix: undefined };
  try {
    return (await promisify(execFile)(command, args, { cwd, env, timeout: 500_000 })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout ?? ""}`, { cause: error });
  }
}

async function hashOf(commit) {
  try {
    const args = ["rev-parse", "--verify", "--end-of-options", `${commit}^{commit}`];
    return (await run(ROOT, "git", ...args)).trim();
  } catch (cause) {
    const help = 'In a shallow clone, run "git fetch --unshallow".';
    throw new Error(`Git's history has no commit ${commit}. ${help}`, { cause });
  }
}

/** Gives a folder with the commit's files, compiled with the tools of its own lock file. */
export async function buildCommit(commit) {
  const hash = await hashOf(commit);
  const checkout = join(CACHE, hash);
  if (existsSync(checkout)) return checkout;

  // Renamed when it is whole, so that an interrupted build is never taken for a finished one.
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(join(CACHE, "draft-"));
  try {
    await run(ROOT, "git", "archive", "--output", join(draft, "source.tar"), hash);
    await run(draft, "tar", "-xf", "source.tar");
    await run(draft, "npm", "ci", "--prefer-offline", "--no-audit", "--no-fund");
    if (!existsSync(checkout)) renameSync(draft, checkout);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return checkout;
}

/** Packs a compiled checkout, and unpacks it into a project's node_modules. */
export async function install(checkout, project) {
  const target = join(project, "node_modules/rpcgen");
  mkdirSync(target, { recursive: true });
  const packed = await run(project, "npm", "pack", "--ignore-scripts", "--json", checkout);
  const [{ filename }] = Object.values(JSON.parse(packed));
  await run(project, "tar", "-xzf", filename, "--strip-components=1", "-C", target);
}
