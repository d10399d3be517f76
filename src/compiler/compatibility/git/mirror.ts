/** A temporary folder that stands for the whole disk, and remembers which of its files are today's. */
import { copyFileSync, lstatSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { rmSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, parse, relative } from "node:path";
import { ancestorsOf, identityOf, isInside, statOf } from "../../paths.js";

export class Mirror {
  readonly scratch = realpathSync.native(mkdtempSync(join(tmpdir(), "rpcgen-")));
  readonly #tree = join(this.scratch, "tree");
  /** The originals of copied files. */
  readonly #copies = new Map<string, string>();
  readonly #borrowed = new Set<string>();
  readonly #diskRoot: string;

  constructor(workTree: string) {
    this.#diskRoot = parse(workTree).root;
  }

  /** The whole path is mirrored, so that what is looked for in parent folders can be put there. */
  pathOf(path: string): string {
    return join(this.#tree, relative(this.#diskRoot, path));
  }

  /** The inverse of `pathOf`. A path outside the mirror stays as it is. */
  todayOf(path: string): string {
    return isInside(path, this.#tree) ? join(this.#diskRoot, relative(this.#tree, path)) : path;
  }

  /** Today's file that a path leads to. Nothing, if it leads to a file of the commit. */
  originOf(path: string): string | undefined {
    const real = identityOf(path);
    return this.#copies.get(real) ?? (isInside(real, this.#tree) ? undefined : real);
  }

  /** Lets `target` stand where today's `path` would be, unless the commit has something there. */
  borrow(path: string, target = path): void {
    const link = this.pathOf(path);
    const stats = statOf(target);
    if (!stats || !this.isFree(link)) return;
    // Windows allows a link to a file only with a privilege, and a junction to anybody.
    if (stats.isDirectory()) symlinkSync(target, link, "junction");
    else if (stats.isFile()) this.copy(target, link);
    this.#borrowed.add(link);
  }

  copy(from: string, to: string): void {
    copyFileSync(from, to);
    const origin = this.originOf(from);
    if (origin) this.#copies.set(to, origin);
  }

  /** Writes a file in place of a borrowed one. A borrowed folder that holds it is given back whole. */
  replace(path: string, text: string): void {
    const ancestors = ancestorsOf(path).filter((it) => isInside(it, this.#tree));
    for (const link of ancestors.filter((it) => this.#borrowed.delete(it))) unlinkSync(link);
    this.#copies.delete(path);
    for (const folder of ancestors.slice(1).reverse()) if (this.isFree(folder)) mkdirSync(folder);
    if (this.isFree(path)) writeFileSync(path, text);
  }

  /** A commit may hold links, and nothing must be written through one. */
  isFree(path: string): boolean {
    const parent = dirname(path);
    if (!statOf(parent)?.isDirectory() || identityOf(parent) !== parent) return false;
    return !lstatSync(path, { throwIfNoEntry: false });
  }

  remove(): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }
}
