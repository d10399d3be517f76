/** Loads the inputs as a commit has them, and reports what only today's files could stand in for. */
import { readFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { Diagnostics, type Diagnostic, type Location } from "../../diagnostics.js";
import { displayPath } from "../../format-diagnostics.js";
import { loadModules, type Loaded } from "../../load.js";
import {
  ancestorsOf,
  entriesOf,
  identityOf,
  isAtOrInside,
  isInside,
  portableRelative,
  statOf,
} from "../../paths.js";
import type { GenerateOptions } from "../../settings.js";
import { filesOf, findInCheckout, type OldVersion, type Sources } from "../old-inputs.js";
import { packageOf, PIN_FILES } from "../packages.js";
import { checkSharedFile } from "../shared-files.js";
import { Checkout, type AbsentSubmodule } from "./checkout.js";
import { GitError, Repository } from "./repository.js";

interface CommitRequest {
  ref: string;
  options: GenerateOptions;
  current: Sources;
}

/** Throws a `GitError` if `ref` names no commit. The temporary files are gone when it returns. */
export async function loadCommit(request: CommitRequest): Promise<OldVersion> {
  const { ref, current } = request;
  const repository = Repository.around(identityOf(current.settings.cwd));
  const commit = repository.findCommit(ref);
  if (!commit) {
    throw new GitError("git knows no such commit; a shallow clone may have to fetch it first");
  }
  try {
    for (;;) {
      const checkout = new Checkout(repository, commit);
      try {
        const version = await new CommitReader(checkout, request).read();
        if (version) return version;
      } finally {
        checkout.mirror.remove();
      }
    }
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const diagnostics = new Diagnostics();
    const help = "a partial clone must be able to reach its remote";
    diagnostics.error(undefined, `cannot read "${ref}", as ${error.message}`, help);
    return { modules: [], problems: diagnostics.all };
  }
}

class CommitReader {
  readonly #checkout: Checkout;
  readonly #request: CommitRequest;
  readonly #cwd: string;
  /** The declaration files that now lead to the commit's sources, by those sources. */
  readonly #built = new Map<string, string>();

  constructor(checkout: Checkout, request: CommitRequest) {
    this.#checkout = checkout;
    this.#request = request;
    this.#cwd = checkout.mirror.pathOf(identityOf(request.current.settings.cwd));
  }

  /** Nothing, if it has fetched a submodule's commit, which takes a new checkout. */
  async read(): Promise<OldVersion | undefined> {
    const { mirror, root } = this.#checkout;
    const { ref, options, current } = this.#request;
    this.#checkout.provide([join(this.#cwd, "package.json")]);
    const sources = findInCheckout(this.#cwd, options, current.settings);
    const { loaded, typeSources, diagnostics } = await this.#load(sources);
    const used = [...loaded.consulted, ...typeSources.map(({ file }) => file.path)];
    const needed = this.#checkout.absentSubmodules.filter(
      (it) => this.#holdsAny(it, sources, used) || (diagnostics.hasErrors && it.repository),
    );
    const failures = new Diagnostics();
    if (needed.filter((it) => fetchSubmodule(it, ref, failures)).length > 0) return undefined;
    const problems = [...failures.all, ...diagnostics.errors];
    const isFound = filesOf(sources).some(
      (file) => !mirror.originOf(file) || packageOf(identityOf(file)),
    );
    if (!isFound && !failures.hasErrors) return { modules: undefined, problems: [] };
    problems.push(...this.#checkInputs(), ...typeSources.flatMap((it) => this.#checkSource(it)));
    return { modules: loaded.modules, problems, relabel: (item) => inCommit(item, root, ref) };
  }

  /** Each round shows which files the next one needs. */
  async #load({ inputs, settings }: Sources): Promise<Round> {
    this.#checkout.provide([...inputs.avro, ...inputs.typescript]);
    for (;;) {
      const diagnostics = new Diagnostics();
      const loaded = await loadModules(inputs, settings, diagnostics);
      if (this.#checkout.provide(loaded.consulted)) continue;
      const typeSources = loaded.typeSources();
      // Today's build may lack what the old inputs import from it.
      const suspects = diagnostics.hasErrors
        ? loaded.consulted
        : typeSources.map(({ file }) => file.path);
      if (!(await this.#redirect(suspects))) return { loaded, typeSources, diagnostics };
    }
  }

  async #redirect(paths: readonly string[]): Promise<boolean> {
    const { mirror, root } = this.#checkout;
    const origins = paths
      .filter((path) => /\.d\.[cm]?ts$/.test(path))
      .flatMap((path) => mirror.originOf(path) ?? []);
    const known = this.#built.size;
    for (const origin of origins.filter((path) => !packageOf(path))) {
      const built = mirror.pathOf(origin);
      if (!isInside(built, root) || !mirror.originOf(built)) continue;
      const { redirectToSource } = await import("./build-output.js");
      for (const pair of redirectToSource(this.#checkout, built)) this.#built.set(...pair);
    }
    return this.#built.size > known;
  }

  #holdsAny({ path, repository }: AbsentSubmodule, { inputs }: Sources, used: string[]): boolean {
    const { mirror } = this.#checkout;
    const todayOf = (it: string): string => mirror.todayOf(identityOf(it));
    const { folders, named } = this.#request.current.inputs;
    const searched = [...inputs.folders, ...folders].map(todayOf);
    // One that is listed but was never checked out gives today's version no inputs either.
    const isUnused = !repository && statOf(path) !== undefined && entriesOf(path).length === 0;
    if (!isUnused && searched.some((folder) => isInside(path, folder))) return true;
    const files = [...inputs.named, ...named, ...used].map(todayOf);
    return [...searched, ...files].some((it) => isAtOrInside(it, path));
  }

  /** An input outside the repository would pass for a new one. */
  #checkInputs(): Diagnostic[] {
    const { ref, current } = this.#request;
    const top = this.#checkout.mirror.todayOf(this.#checkout.root);
    const cwd = identityOf(current.settings.cwd);
    return filesOf(current)
      .filter((path) => !isInside(resolve(cwd, relative(current.settings.cwd, path)), top))
      .map((path) => ({
        severity: "error",
        location: undefined,
        message: `cannot compare "${displayPath(path, cwd)}" with "${ref}": it is outside the repository`,
        help: "leave it out of the inputs, and check it in its own repository",
      }));
  }

  #checkSource(location: Location): Diagnostic[] {
    const { mirror, root } = this.#checkout;
    const { ref, options, current } = this.#request;
    const path = mirror.originOf(location.file.path);
    if (!path) return this.#checkBuilt(location);
    const folders = ancestorsOf(this.#cwd).filter((folder) => !isInside(root, folder));
    if (packageOf(path)) {
      this.#checkout.provide(folders.flatMap((it) => PIN_FILES.map((name) => join(it, name))));
    }
    const shared = { ...location, file: { ...location.file, path } };
    return checkSharedFile(shared, { against: ref, oldFolders: folders, options, current });
  }

  /** The new version is read from today's build, which hides a change that has not been built. */
  #checkBuilt(location: Location): Diagnostic[] {
    const { mirror } = this.#checkout;
    const output = this.#built.get(location.file.path);
    if (!output) return [];
    const source = mirror.todayOf(location.file.path);
    const [sourceTime, builtTime] = [source, mirror.todayOf(output)].map(
      (it) => statOf(it)?.mtimeMs,
    );
    const isNewer = sourceTime! > builtTime!;
    if (!isNewer || readFileSync(source).equals(readFileSync(location.file.path))) return [];
    const message = `"${displayPath(source, process.cwd())}" has changed since its declarations were built, and only those were compared`;
    return [{ severity: "warning", location, message, help: "build its package, and check again" }];
  }
}

interface Round {
  loaded: Loaded;
  typeSources: Location[];
  diagnostics: Diagnostics;
}

function fetchSubmodule(
  { path, commit, repository }: AbsentSubmodule,
  ref: string,
  failures: Diagnostics,
): boolean {
  let reason = "it is not checked out";
  try {
    repository?.fetchCommit(commit);
    if (repository?.findCommit(commit)) return true;
  } catch (error) {
    reason = (error as GitError).message;
  }
  const name = displayPath(path, process.cwd());
  const help = repository
    ? `fetch the commit ${commit} into it`
    : "check it out there, or give --against a checkout of the old version with its submodules";
  failures.error(
    undefined,
    `cannot read the submodule "${name}" as "${ref}" has it: ${reason}`,
    help,
  );
  return false;
}

/** Names a temporary file as `git show` would take it: `main:idl/bank.ts`. */
function inCommit<T extends Diagnostic>(item: T, root: string, ref: string): T {
  const message = item.message
    .replaceAll(relative(".", root) + sep, () => `${ref}:`)
    .replaceAll(root + sep, () => `${ref}:`);
  if (!item.location || !isInside(item.location.file.path, root)) return { ...item, message };
  const { path, text } = item.location.file;
  const file = { path: `${ref}:${portableRelative(root, path)}`, text };
  return { ...item, message, location: { ...item.location, file } satisfies Location };
}
