/** Judges a file of today's that the old version's types come from: it was compared with itself. */
import type { Diagnostic, Location } from "../diagnostics.js";
import { displayPath } from "../format-diagnostics.js";
import { readManifest } from "../manifest.js";
import { ancestorsOf, identityOf } from "../paths.js";
import type { GenerateOptions } from "../settings.js";
import type { Sources } from "./old-inputs.js";
import { installedVersion, packageOf, pinsOf, type Package } from "./packages.js";

/** Their types, such as `Long` and `Buffer`, have fixed meanings on the wire. */
const FIXED_PACKAGES = ["rpcgen", "@types/node"];
const LOCAL_RANGE = /^(workspace|link|portal):|^file:(?!.*\.(tgz|tar\.gz)$)/;
const USE_A_BUILD =
  "check the old version out elsewhere, install and build it there, and give --against that folder or its generated one";

interface Sharing {
  readonly against: string;
  /** The old project's folder and those above it. Absent for a mere folder of old inputs. */
  readonly oldFolders: readonly string[] | undefined;
  readonly options: GenerateOptions;
  readonly current: Sources;
}

type Problem = Omit<Diagnostic, "location">;

export function checkSharedFile(location: Location, sharing: Sharing): Diagnostic[] {
  const problem = problemWith(location.file.path, sharing);
  return problem ? [{ ...problem, location }] : [];
}

function problemWith(path: string, sharing: Sharing): Problem | undefined {
  const { against, oldFolders, options, current } = sharing;
  const installed = packageOf(path);
  if (installed && FIXED_PACKAGES.includes(installed.name)) return undefined;
  // rpcgen wrote it from the project's inputs, which are compared themselves.
  if (!options.inputs && readManifest(identityOf(current.settings.out)).has(path)) return undefined;
  const subject = installed
    ? `the package "${installed.name}"`
    : `"${displayPath(path, current.settings.cwd)}"`;
  if (!oldFolders) {
    const message = `both versions take types from ${subject}, so a change in it would not be seen`;
    return { severity: "warning", message, help: "give --against a git ref, or an old checkout" };
  }
  // Tools such as Prisma generate code into hidden folders of node_modules.
  if (installed && !installed.name.startsWith("."))
    return packageProblem(installed, oldFolders, sharing);
  const message = `cannot compare the types from ${subject}: "${against}" has no version of its own`;
  return { severity: "error", message, help: `keep the file in git; or ${USE_A_BUILD}` };
}

function packageProblem(
  installed: Package,
  oldFolders: readonly string[],
  { against, current }: Sharing,
): Problem | undefined {
  const version = installedVersion(installed);
  const old = pinsOf(installed.name, oldFolders);
  const now = pinsOf(installed.name, ancestorsOf(current.settings.cwd));
  const subject = `the types from the package "${installed.name}"`;
  const refuse = (reason: string): Problem => ({
    severity: "error",
    message: `cannot compare ${subject}: ${reason}`,
    help: USE_A_BUILD,
  });
  if (LOCAL_RANGE.test(old.range ?? ""))
    return refuse("it is installed as a copy of today's files");
  const isExact = /^\d+\.\d+\.\d+(-[\w.-]+)?$/.test(old.range ?? "");
  const versions = old.versions.length === 0 && isExact ? [old.range!] : old.versions;
  // Of several locked versions, any may have been the one that the inputs saw.
  const isSame =
    versions.includes(version!) &&
    (versions.length === 1 || (old.range === now.range && versions.join() === now.versions.join()));
  if (versions.length > 0 && !isSame) {
    return refuse(
      `"${against}" has ${versions.join(" or ")}, and ${version ?? "another"} is installed`,
    );
  }
  if (isSame) {
    const isRepacked =
      old.digests.length > 0 &&
      now.digests.length > 0 &&
      now.versions.includes(version!) &&
      !old.digests.some((it) => now.digests.includes(it));
    return isRepacked ? refuse(`"${against}" locks other content for ${version}`) : undefined;
  }
  if (old.range !== now.range) {
    return refuse(
      `"${against}" asks for ${old.range ?? "none"}, and today's project for ${now.range ?? "none"}`,
    );
  }
  const message = `${subject} were not compared, as "${against}" does not lock its version`;
  return { severity: "warning", message, help: "keep a lock file in git" };
}
