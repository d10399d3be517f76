/** Unpacks the sources of a commit, and of its submodules, into a temporary folder. */
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { MANIFEST } from "../../manifest.js";
import { ancestorsOf, identityOf, isAtOrInside, statOf } from "../../paths.js";
import { borrowUntracked, isSourceName } from "./borrow.js";
import { Mirror } from "./mirror.js";
import { Repository, type TreeEntry } from "./repository.js";

/** A submodule whose old commit is not on this machine. */
export interface AbsentSubmodule {
  /** In today's work tree. */
  readonly path: string;
  readonly commit: string;
  /** Absent if it is not checked out. */
  readonly repository: Repository | undefined;
}

interface Tree {
  readonly repository: Repository;
  readonly index: string;
  readonly missing: Set<string>;
  /** What has not been written yet, by its path in the mirror. */
  readonly pending: Map<string, TreeEntry>;
}

/**
 * A source that a partial clone lacks is an empty file, and a file of any other kind is left out,
 * until `provide` is asked for it. End with `mirror.remove`.
 */
export class Checkout {
  readonly mirror: Mirror;
  /** The top of the commit's files. */
  readonly root: string;
  readonly absentSubmodules: AbsentSubmodule[] = [];
  readonly #trees: Tree[] = [];
  readonly #folders = new Set<string>();
  readonly #links: string[] = [];

  constructor(repository: Repository, commit: string) {
    this.mirror = new Mirror(repository.top);
    this.root = this.mirror.pathOf(repository.top);
    try {
      this.#unpack(repository, commit);
      const repositories = this.#trees.map((tree) => tree.repository);
      borrowUntracked(this.mirror, repositories, this.#folders);
      this.#makeLinks();
    } catch (error) {
      this.mirror.remove();
      throw error;
    }
  }

  /** Writes those of the files that the commit has and that are not written yet. False if none. */
  provide(paths: readonly string[]): boolean {
    const wanted = new Set(
      paths.map((path) => identityOf(join(identityOf(dirname(path)), basename(path)))),
    );
    return this.#trees.filter((tree) => this.#write(tree, [...wanted])).length > 0;
  }

  #write({ repository, index, missing, pending }: Tree, paths: readonly string[]): boolean {
    const entries = paths.flatMap((path) => pending.get(path) ?? []);
    if (entries.length === 0) return false;
    for (const path of paths) pending.delete(path);
    repository.download(entries.map(({ id }) => id).filter((id) => missing.delete(id)));
    repository.checkOut(index, entries, this.mirror.pathOf(repository.top));
    return true;
  }

  #unpack(repository: Repository, commit: string): void {
    const entries = repository.entriesOf(commit);
    const files = entries.filter(({ kind }) => kind !== "submodule");
    const todayOf = ({ name }: TreeEntry): string => join(repository.top, name);
    const pending = new Map(files.map((entry) => [this.mirror.pathOf(todayOf(entry)), entry]));
    const index = join(this.mirror.scratch, `index-${this.#trees.length}`);
    const tree = { repository, index, pending, missing: repository.missingFrom(commit) };
    this.#trees.push(tree);
    repository.writeIndex(index, files);
    this.#makeFolder(repository.top);
    for (const entry of files) this.#makeFolder(dirname(todayOf(entry)));
    const atOnce: string[] = [];
    for (const [path, { kind, id }] of pending) {
      if (kind === "link") this.#links.push(path);
      else if (!isSourceName(path)) continue;
      if (kind === "link" || !tree.missing.has(id) || basename(path) === MANIFEST)
        atOnce.push(path);
      else writeFileSync(path, "");
    }
    this.#write(tree, atOnce);
    for (const entry of entries.filter(({ kind }) => kind === "submodule")) {
      const path = todayOf(entry);
      const submodule = Repository.at(path);
      if (submodule?.findCommit(entry.id)) this.#unpack(submodule, entry.id);
      else this.absentSubmodules.push({ path, commit: entry.id, repository: submodule });
    }
  }

  #makeFolder(today: string): void {
    if (this.#folders.has(today)) return;
    mkdirSync(this.mirror.pathOf(today), { recursive: true });
    const { top } = this.#trees[0]!.repository;
    for (const folder of ancestorsOf(today)) {
      if (isAtOrInside(folder, top)) this.#folders.add(folder);
    }
  }

  /** A link may lead through others, so this goes round until none is left that leads anywhere. */
  #makeLinks(): void {
    const targets = new Map(this.#links.map((link) => [link, this.#targetOf(link)]));
    for (const link of this.#links) rmSync(link);
    for (let left = Infinity; targets.size < left;) {
      left = targets.size;
      this.provide([...targets].flatMap(([link, target]) => (isSourceName(link) ? target : [])));
      for (const [link, target] of targets) {
        if (!statOf(target)) continue;
        targets.delete(link);
        if (this.mirror.isFree(link)) this.#makeLink(link, target);
      }
    }
  }

  /** A link that leaves the repository leads where it does today. */
  #targetOf(link: string): string {
    const written = readFileSync(link, "utf8");
    const target = resolve(dirname(link), written);
    if (isAtOrInside(target, this.root)) return target;
    return resolve(dirname(this.mirror.todayOf(link)), written);
  }

  #makeLink(link: string, target: string): void {
    if (statOf(target)!.isDirectory()) return symlinkSync(target, link, "junction");
    try {
      symlinkSync(target, link, "file");
    } catch {
      // Windows allows a link to a file only with a privilege.
      this.provide([target]);
      this.mirror.copy(target, link);
    }
  }
}
