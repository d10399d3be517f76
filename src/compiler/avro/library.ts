import { groupBy } from "../collections.js";
import { Diagnostics } from "../diagnostics.js";
import { fullName } from "../model/types.js";
import { searchFolder } from "../paths.js";
import { formatOf, parseFile } from "./files.js";
import { type Definition, definitionsOf, type Document } from "./syntax.js";

/** The definitions in the import folders, which are read only once a name is missing. */
export class Library {
  /** Files that could not be parsed, and so may hide a missing name. */
  readonly unreadable: Document[] = [];
  /** The files that have been read. */
  readonly paths: string[] = [];
  readonly #folders: string[];
  #byFolder: Map<string, Definition[]>[] | undefined;

  constructor(folders: string[]) {
    this.#folders = folders;
  }

  /** Those of the first folder that has any. */
  find(name: string): Definition[] {
    this.#byFolder ??= this.#folders.map((folder) => this.#index(folder));
    return this.#byFolder.find((index) => index.has(name))?.get(name) ?? [];
  }

  #index(folder: string): Map<string, Definition[]> {
    const paths = searchFolder(folder, "**/*.{avsc,avpr,avdl}", { caseSensitiveMatch: false });
    const definitions = paths.sort().flatMap((path) => {
      this.paths.push(path);
      // A file's errors matter only if it is used, and then it is read again.
      const document = parseFile(path, formatOf(path)!, new Diagnostics());
      if (document.unreadable) this.unreadable.push(document);
      return definitionsOf(document);
    });
    return groupBy(definitions, fullName);
  }
}
