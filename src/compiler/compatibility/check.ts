/** `rpcgen breaking`, from settings to findings. */
import { resolve } from "node:path";
import { Diagnostics, type Diagnostic } from "../diagnostics.js";
import { findInputs } from "../inputs.js";
import { loadModules, type Loaded } from "../load.js";
import type { Module } from "../model/modules.js";
import { ancestorsOf, identityOf, isAtOrInside, isInside, statOf } from "../paths.js";
import { resolveSettings, type GenerateOptions } from "../settings.js";
import { compareCodecs } from "./codecs.js";
import { Findings, type Change, type Finding, type Mode } from "./findings.js";
import { loadCommit } from "./git/old-version.js";
import { checkRedefinitions } from "./namesakes.js";
import { filesOf, findInFolder, keepFiles, type OldVersion, type Sources } from "./old-inputs.js";
import { packageOf } from "./packages.js";
import { compareProtocols } from "./protocols.js";
import { checkSharedFile } from "./shared-files.js";
import { Version } from "./version.js";

export interface Verdict {
  /** Why one of the versions could not be read. If there are any, nothing was compared. */
  errors: Diagnostic[];
  findings: Finding[];
}

/** Throws a `GitError` if `against` is neither a path nor a commit. */
export async function checkAgainst(
  against: string,
  options: GenerateOptions,
  mode: Mode = "full",
): Promise<Verdict> {
  const diagnostics = new Diagnostics();
  const settings = resolveSettings(options, diagnostics);
  const found = { settings, inputs: findInputs(settings, diagnostics) };
  if (diagnostics.hasErrors) return { errors: diagnostics.all, findings: [] };
  const folder = resolve(settings.cwd, against);
  const isPath = statOf(folder) !== undefined;
  // The old version may be kept inside the input folder.
  const isNested = isPath && found.inputs.folders.some((input) => isInside(folder, input));
  const current = keepFiles(found, (file) => !(isNested && isInside(file, folder)));
  const after = await loadModules(current.inputs, settings, diagnostics);
  const before = isPath
    ? await loadFolder(against, { options, current, after })
    : await loadCommit({ ref: against, options, current });
  if (!before.modules) {
    const help =
      "it should hold the inputs at the same paths, or be the old input or output folder";
    diagnostics.error(undefined, `found no old version of the inputs in "${against}"`, help);
  }
  return compare(before, after, { diagnostics: diagnostics.all, mode });
}

function compare(
  before: OldVersion,
  after: Loaded,
  { diagnostics, mode }: { diagnostics: readonly Diagnostic[]; mode: Mode },
): Verdict {
  const relabel = <T extends Diagnostic>(item: T): T => before.relabel?.(item) ?? item;
  const problems = distinct(before.problems);
  const errors = [...problems, ...diagnostics].filter(({ severity }) => severity === "error");
  if (errors.length > 0) return { errors: errors.map(relabel), findings: [] };
  const gaps = problems.map((it): Finding => ({ ...(it as Change), affects: [] }));
  const findings = [...findBreakingChanges(before.modules!, after.modules, mode), ...gaps];
  return { errors, findings: findings.map(relabel) };
}

/** Lists the changes that keep two versions from working together, in the directions of `mode`. */
function findBreakingChanges(before: Module[], after: Module[], mode: Mode): Finding[] {
  const findings = new Findings(mode);
  const comparison = { before: new Version(before), after: new Version(after), findings };
  compareCodecs(comparison, compareProtocols(comparison));
  checkRedefinitions(comparison);
  return findings.list();
}

async function loadFolder(
  against: string,
  { options, current, after }: { options: GenerateOptions; current: Sources; after: Loaded },
): Promise<OldVersion> {
  const folder = resolve(current.settings.cwd, against);
  const sources = findInFolder(folder, options, current);
  if (filesOf(sources).length === 0) return { modules: undefined, problems: [] };
  const diagnostics = new Diagnostics();
  const loaded = await loadModules(sources.inputs, sources.settings, diagnostics);
  const isCheckout = sources.settings.cwd === folder;
  const oldFolders = isCheckout ? ancestorsOf(folder) : undefined;
  const sharing = { against, oldFolders, options, current };
  const todays = new Set(after.typeSources().map(({ file }) => identityOf(file.path)));
  const shared = loaded.typeSources().flatMap((location) => {
    const path = identityOf(location.file.path);
    if (isAtOrInside(path, identityOf(folder)) || !todays.has(path)) return [];
    return checkSharedFile({ ...location, file: { ...location.file, path } }, sharing);
  });
  return { modules: loaded.modules, problems: [...diagnostics.errors, ...shared] };
}

/** A package is reported once, however many of its files hold types. */
function distinct(problems: readonly Diagnostic[]): Diagnostic[] {
  const seen = new Set<string>();
  return problems.filter(({ message, location }) => {
    const isPackage = location && packageOf(location.file.path);
    return !isPackage || seen.size < seen.add(message).size;
  });
}
