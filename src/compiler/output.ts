/** Brings the output folder up to date, and touches nothing that rpcgen did not write. */
import { lstatSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Diagnostics } from "./diagnostics.js";
import { abandonedDrafts, writeThroughDrafts } from "./drafts.js";
import { displayPath } from "./format-diagnostics.js";
import { digestOf, hasHeader, MANIFEST, manifestText, readManifest } from "./manifest.js";
import { identityOf, isInside, statOf, textOf, withLineFeeds } from "./paths.js";
import type { Settings } from "./settings.js";

/** All paths are absolute. */
export interface OutputPlan {
  write: Map<string, string>;
  remove: string[];
  unchanged: string[];
  /** The manifest's new text, if it changes. */
  manifest: string | undefined;
}

interface OutputRequest extends Pick<Settings, "out" | "cwd"> {
  /** Text by absolute path. */
  files: Map<string, string>;
  /** The files that the run read. */
  sources: string[];
}

/** Compares the wanted files with those on disk, and reports what is in the way. */
export function planOutput(request: OutputRequest, diagnostics: Diagnostics): OutputPlan {
  const { files, out, cwd } = request;
  const listed = readManifest(out);
  const sources = new Set(request.sources.map(identityOf));
  const manifest = manifestText(out, files);
  const plan: OutputPlan = { write: new Map(), remove: [], unchanged: [], manifest };
  if (textOf(join(out, MANIFEST)) === manifest) plan.manifest = undefined;
  for (const [path, text] of files) {
    const present = textOf(path);
    const refuse = (what: string, help: string): void =>
      diagnostics.error(undefined, `will not overwrite "${displayPath(path, cwd)}": ${what}`, help);
    if (sources.has(identityOf(path))) refuse("it is an input", "choose another folder with --out");
    else if (present === withLineFeeds(text)) plan.unchanged.push(path);
    else if (!statOf(path) || (present !== undefined && mayReplace(present, listed.get(path)))) {
      plan.write.set(path, text);
    } else refuse("rpcgen did not write it", "move or delete it, or choose another --out");
  }
  // Where the file system ignores case, a file's old spelling leads to the new file.
  const kept = new Set([...sources, ...[...files.keys()].map(identityOf)]);
  for (const [path, digests] of listed) {
    const present = kept.has(identityOf(path)) ? undefined : textOf(path);
    if (present === undefined) continue;
    if (hasHeader(present) || digests.includes(digestOf(present))) plan.remove.push(path);
    else {
      const message = `"${displayPath(path, cwd)}" is no longer generated, but was changed by hand`;
      diagnostics.warning(undefined, message, "rpcgen leaves it: delete it if you do not need it");
    }
  }
  return plan;
}

/** A module without its header is the user's now. */
function mayReplace(present: string, digests: string[] = []): boolean {
  return present === "" || hasHeader(present) || digests.length > 0;
}

/** Wherever this is killed, the manifest lists every file of ours, so the next run can finish. */
export function applyOutput({ write, remove, manifest }: OutputPlan, out: string): void {
  const abandoned = abandonedDrafts(out);
  for (const path of abandoned) rmSync(path, { force: true });
  const manifestPath = join(out, MANIFEST);
  const files = [...write];
  const oldAndNew = manifest && (textOf(manifestPath) ?? "").replace(/[^\n]$/, "$&\n") + manifest;
  if (oldAndNew) files.unshift([manifestPath, oldAndNew]);
  writeThroughDrafts(files);
  for (const path of remove) rmSync(path, { force: true });
  for (const folder of new Set([...remove, ...abandoned].map(dirname))) removeIfEmpty(folder, out);
  if (manifest && manifest !== oldAndNew) writeThroughDrafts([[manifestPath, manifest]]);
}

function removeIfEmpty(folder: string, out: string): void {
  const isFolder = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory();
  if (!isInside(folder, out) || !isFolder || readdirSync(folder).length > 0) return;
  rmdirSync(folder);
  removeIfEmpty(dirname(folder), out);
}
