/** Runs git. The work tree and the index are only read. */
import { execFileSync } from "node:child_process";
import { join, sep } from "node:path";
import { identityOf, isInside } from "../../paths.js";

export class GitError extends Error {}

/** A hook is given these for its own repository and folder. They mislead git anywhere else. */
const LOCAL_VARIABLES =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE)$/;

export interface TreeEntry {
  readonly kind: "file" | "link" | "submodule";
  readonly mode: string;
  readonly id: string;
  /** Below the top, with forward slashes. */
  readonly name: string;
}

interface RunOptions {
  env?: NodeJS.ProcessEnv;
  input?: string;
}

export class Repository {
  /** The top of the work tree. */
  readonly top: string;
  readonly #env: NodeJS.ProcessEnv;

  private constructor(cwd: string, env: NodeJS.ProcessEnv) {
    const ask = (flag: string): string =>
      git(cwd, ["rev-parse", flag], { env }).replace(/\r?\n$/, "");
    this.top = identityOf(ask("--show-toplevel"));
    this.#env = env.GIT_DIR ? { GIT_DIR: ask("--absolute-git-dir"), GIT_WORK_TREE: this.top } : {};
  }

  /** `GIT_DIR` alone makes git take any folder for the top, so it is the last resort. */
  static around(cwd: string): Repository {
    const { GIT_DIR, GIT_WORK_TREE } = process.env;
    const given = { GIT_DIR, GIT_WORK_TREE };
    const namesBoth = GIT_DIR && GIT_WORK_TREE && GIT_WORK_TREE !== ".";
    try {
      return new Repository(cwd, namesBoth ? given : {});
    } catch (error) {
      if (!GIT_DIR) throw error;
      return new Repository(cwd, namesBoth ? {} : given);
    }
  }

  /** Nothing, if no submodule is checked out there. */
  static at(folder: string): Repository | undefined {
    const found = attempt(() => new Repository(folder, {}));
    return found?.top === folder ? found : undefined;
  }

  findCommit(ref: string): string | undefined {
    // No name of a commit starts with a dash, and git would take it for an option.
    if (ref.startsWith("-")) return undefined;
    return attempt(() => this.#git(["rev-parse", "--verify", `${ref}^{commit}`]).trim());
  }

  /** Throws a `GitError` if the remote does not give it. */
  fetchCommit(id: string): void {
    const isShallow = this.#git(["rev-parse", "--is-shallow-repository"]).trim() === "true";
    const remotes = this.#git(["remote"]).split(/\r?\n/);
    const remote = remotes.includes("origin") ? "origin" : remotes[0]!;
    const flags = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    this.#git(["fetch", ...flags, ...(isShallow ? ["--depth=1"] : []), "--", remote, id]);
  }

  entriesOf(commit: string): TreeEntry[] {
    const entries = records(this.#git(["ls-tree", "-r", "-z", commit])).map((line): TreeEntry => {
      const [, mode, id, name] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(line)!;
      const kind = mode === "160000" ? "submodule" : mode === "120000" ? "link" : "file";
      return { kind, mode: mode!, id: id!, name: name! };
    });
    return entries.filter(({ name }) => isInside(join(this.top, name), this.top));
  }

  /** The ids of the commit's files that a partial clone has not downloaded. */
  missingFrom(commit: string): Set<string> {
    const listing = ["rev-list", "--objects", "--quiet", "--missing=print", `${commit}^{tree}`];
    return new Set(this.#git(listing).match(/(?<=^\?)\w+/gm));
  }

  /** Other commands would fetch each file by itself. This one asks for all at once. */
  download(ids: readonly string[]): void {
    if (ids.length > 0) this.#git(["pack-objects", "--stdout"], { input: `${ids.join("\n")}\n` });
  }

  /** `read-tree` would make a partial clone download every file. */
  writeIndex(index: string, entries: readonly TreeEntry[]): void {
    const input = entries.map(({ mode, id, name }) => `${mode} ${id}\t${name}\0`).join("");
    this.#withIndex(index, ["update-index", "-z", "--index-info"], input);
  }

  /** Unlike `git archive`, this leaves no file out. A link becomes a file that holds its target. */
  checkOut(index: string, entries: readonly TreeEntry[], folder: string): void {
    const command = ["checkout-index", "--force", "-z", `--prefix=${folder}${sep}`, "--stdin"];
    this.#withIndex(index, command, entries.map(({ name }) => `${name}\0`).join(""));
  }

  /** Of a folder that is ignored as a whole, only the folder. */
  ignoredPaths(): string[] {
    const listing = [
      "ls-files",
      "-z",
      "--others",
      "--ignored",
      "--exclude-standard",
      "--directory",
    ];
    return records(this.#git(listing)).map((name) => join(this.top, name.replace(/\/$/, "")));
  }

  #withIndex(index: string, args: string[], input: string): void {
    const settings = ["sparseCheckout", "splitIndex", "fsmonitor", "symlinks"];
    const options = settings.flatMap((name) => ["-c", `core.${name}=false`]);
    const env = { GIT_INDEX_FILE: index, GIT_LFS_SKIP_SMUDGE: "1" };
    this.#git([...options, ...args], { env, input });
  }

  #git(args: string[], { env, input = "" }: RunOptions = {}): string {
    return git(this.top, args, { env: { ...this.#env, ...env }, input });
  }
}

function git(cwd: string, args: string[], { env, input = "" }: RunOptions): string {
  const inherited = Object.entries(process.env).filter(([name]) => !LOCAL_VARIABLES.test(name));
  try {
    return execFileSync("git", args, {
      cwd,
      env: { ...Object.fromEntries(inherited), ...env },
      input,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 2 ** 28,
    });
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new GitError(`git failed: ${stderr?.trim().split("\n")[0] || message}`);
  }
}

function attempt<T>(run: () => T): T | undefined {
  try {
    return run();
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}

function records(output: string): string[] {
  return output.split("\0").slice(0, -1);
}
