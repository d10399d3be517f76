/** Finds and reads the user's tsconfig.json. */
import { dirname, resolve } from "node:path";
import { ts } from "ts-morph";
import { getOrAdd } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import { readSource } from "../read-source.js";

export type Config = ts.ParsedCommandLine;

/**
 * A file that is missing, is not JSON or extends itself. Any other complaint is about an option,
 * which a newer or older TypeScript than ours may well accept.
 */
function isUnreadable({ code }: ts.Diagnostic): boolean {
  return code < 2000 || [5012, 5083, 5092, 6053, 18000].includes(code);
}

export class Configs {
  /** All that were read, those that others extend included. */
  readonly paths = new Set<string>();
  /** The files that TypeScript read to resolve names, such as each package.json. */
  readonly consulted = new Set<string>();
  readonly #parsed = new Map<string, Config | undefined>();
  readonly #diagnostics: Diagnostics;

  constructor(diagnostics: Diagnostics) {
    this.#diagnostics = diagnostics;
  }

  /** `project` is a file or its folder. Without it, the nearest tsconfig.json counts. */
  forInput(file: string, project: string | undefined): Config | undefined {
    const path =
      project === undefined
        ? ts.findConfigFile(dirname(file), ts.sys.fileExists)
        : resolve(project, ts.sys.directoryExists(project) ? "tsconfig.json" : "");
    const config = path === undefined ? undefined : this.read(path);
    return config?.projectReferences ? (this.#owner(file, config, new Set()) ?? config) : config;
  }

  read(file: string): Config | undefined {
    const path = resolve(file);
    return getOrAdd(this.#parsed, path, () => this.#parse(path));
  }

  readFile(path: string): string | undefined {
    this.consulted.add(resolve(path));
    return ts.sys.readFile(path);
  }

  /** A tsconfig.json that only lists references leaves the options to the one that has the file. */
  #owner(file: string, config: Config, seen: Set<Config>): Config | undefined {
    seen.add(config);
    if (config.fileNames.some((name) => resolve(name) === file)) return config;
    for (const reference of config.projectReferences ?? []) {
      const path = ts.resolveProjectReferencePath(reference);
      const referenced = ts.sys.fileExists(path) ? this.read(path) : undefined;
      const owner = referenced && !seen.has(referenced) && this.#owner(file, referenced, seen);
      if (owner) return owner;
    }
    return undefined;
  }

  #parse(path: string): Config | undefined {
    this.paths.add(path);
    const source = readSource(path, this.#diagnostics);
    if (source === undefined) return undefined;
    const host = { ...ts.sys, readFile: (name: string) => this.readFile(name) };
    const json = ts.readJsonConfigFile(path, () => source.text);
    const config = ts.parseJsonSourceFileConfigFileContent(json, host, dirname(path), {}, path);
    for (const extended of json.extendedSourceFiles ?? []) this.paths.add(resolve(extended));
    for (const problem of ts.getConfigFileParsingDiagnostics(config).filter(isUnreadable)) {
      const { file: at, start = 0, length = 0, messageText } = problem;
      const file = at ? { path: resolve(at.fileName), text: at.text } : source;
      this.#diagnostics.error(
        { file, start, end: start + length },
        ts.flattenDiagnosticMessageText(messageText, " "),
        "correct this configuration, or name another with --project",
      );
    }
    return config;
  }
}
