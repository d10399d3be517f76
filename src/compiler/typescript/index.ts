/** The TypeScript front end: source files to the model. */
import { resolve } from "node:path";
import { ts } from "ts-morph";
import { compareText, groupBy } from "../collections.js";
import { Diagnostics, type Location } from "../diagnostics.js";
import type { Loaded } from "../load.js";
import type { Module } from "../model/modules.js";
import type { LogicalConversion } from "../model/types.js";
import { readSource } from "../read-source.js";
import { applyConversions } from "./conversion-rules.js";
import { findDefinitions, type Definition } from "./conversions.js";
import { Exports } from "./exports.js";
import { Lowering } from "./lowering.js";
import { arrangeModules } from "./modules.js";
import { NameTags } from "./names.js";
import { createProgram } from "./program.js";
import { Report } from "./report.js";
import { lowerRoots, type Roots } from "./roots.js";
import { ShapeReader } from "./shape-reader.js";
import { Sources } from "./sources.js";
import { Configs, type Config } from "./tsconfig.js";
import { typeSourcesOf } from "./type-sources.js";

interface TypeScriptOptions {
  /** A tsconfig.json, or its folder. Without it, each input has the nearest. */
  project?: string | undefined;
}

/** `watchFiles` has the inputs, what they import and their configuration, even after an error. */
export function loadTypeScript(
  files: string[],
  options: TypeScriptOptions,
  diagnostics: Diagnostics,
): Loaded {
  const inputs = [...new Set(files.map((file) => resolve(file)))].sort(compareText);
  // The DOM, `@types` and our runtime take longer to read than most inputs, and few need them.
  let run = new Run(inputs, options, false);
  if (run.lacksNames) run = new Run(inputs, options, true);
  for (const diagnostic of run.diagnostics.all) diagnostics.add(diagnostic);
  return {
    modules: run.modules,
    conversions: run.conversions,
    watchFiles: [...run.watchFiles],
    consulted: [...run.watchFiles, ...run.consulted],
    typeSources: () => run.typeSources(),
  };
}

class Run {
  readonly diagnostics = new Diagnostics();
  readonly watchFiles: Set<string>;
  readonly consulted: string[];
  readonly modules: Module[];
  lacksNames = false;
  conversions: LogicalConversion[] = [];
  #definitions: Definition[] = [];
  readonly #sources = new Sources(this.diagnostics);
  readonly #nameTags = new NameTags(this.#sources);
  readonly #lowering = new Lowering(this.#sources, this.#nameTags);
  readonly #programs: ts.Program[] = [];
  readonly #inputs: Set<string>;

  constructor(inputs: string[], { project }: TypeScriptOptions, allGlobals: boolean) {
    this.#inputs = new Set(inputs);
    this.watchFiles = new Set(inputs);
    const configs = new Configs(this.diagnostics);
    const readable = inputs.filter((path) => readSource(path, this.diagnostics));
    const groups = groupBy(readable, (input) => configs.forInput(input, project));
    const open = (config: Config | undefined, inputs: string[]): ShapeReader =>
      this.#open(createProgram({ inputs, config, allGlobals }, configs, this.#sources));
    const parts = [...groups].map(([config, inputs]) => ({
      config,
      inputs,
      reader: open(config, inputs),
    }));
    // Conversions hold for the whole run, so each program needs the files that export them.
    const shared = parts.flatMap(({ inputs, reader }) =>
      inputs.filter((input) => this.#definitionsIn(reader, [input]).length > 0),
    );
    const roots = parts.flatMap(({ config, inputs, reader }) => {
      const lacking = shared.filter((input) => !inputs.includes(input));
      return this.#read(
        lacking.length > 0 ? open(config, [...inputs, ...lacking]) : reader,
        inputs,
        shared,
      );
    });
    const { missing, unreadable } = this.#sources;
    for (const path of [...configs.paths, ...missing, ...unreadable]) this.watchFiles.add(path);
    this.consulted = [...configs.consulted];
    this.#lowering.defaults.apply();
    const carried = new Report(this.#lowering, this.#sources).check(roots);
    this.modules = this.diagnostics.hasErrors
      ? []
      : arrangeModules(carried, this.#lowering.places, this.#sources);
  }

  typeSources(): Location[] {
    const roots = this.modules.flatMap((it) => [...it.protocols, ...it.aliases, ...it.types]);
    return typeSourcesOf([...roots, ...this.#definitions], this.#programs, this.#sources);
  }

  #open(program: ts.Program): ShapeReader {
    const sources = this.#sources;
    sources.add(program);
    const [checker, exports] = [program.getTypeChecker(), new Exports(program, sources)];
    return new ShapeReader({ program, checker, sources, exports, nameTags: this.#nameTags });
  }

  #definitionsIn({ context }: ShapeReader, inputs: string[]): Definition[] {
    return inputs.flatMap((path) => {
      const file = context.program.getSourceFile(this.#sources.rootName(path));
      return file ? findDefinitions(context, file) : [];
    });
  }

  /** @param shared The inputs that export conversions. */
  #read(reader: ShapeReader, inputs: string[], shared: string[]): Roots[] {
    const { program, sources } = reader.context;
    this.#programs.push(program);
    const broken = this.#checkSyntax(program);
    if (sources.unreadable.size > 0) return [];
    this.#definitions = this.#definitionsIn(reader, shared);
    applyConversions(reader, this.#definitions);
    this.conversions = reader.conversions.logical;
    const roots = inputs.flatMap((path) => {
      const file = program.getSourceFile(sources.rootName(path));
      if (file === undefined || sources.fileOf(file).path !== path) {
        const location = { file: { path, text: "" }, start: 0, end: 0 };
        this.diagnostics.error(
          location,
          "another input has this name, but for the case of its extension",
          "rename one of them",
        );
        return [];
      }
      if (broken.has(file)) return [];
      return [lowerRoots(reader, this.#lowering, file, this.#inputs)];
    });
    this.lacksNames ||= reader.unresolved.seen;
    return roots;
  }

  /** Returns the user's files that have errors, and watches all. */
  #checkSyntax(program: ts.Program): Set<ts.SourceFile> {
    const own = program
      .getSourceFiles()
      .filter(({ fileName }) => !fileName.includes("/node_modules/"));
    for (const file of own) this.watchFiles.add(this.#sources.fileOf(file).path);
    const problems = own.flatMap((file) => program.getSyntacticDiagnostics(file));
    for (const { file, start, length, messageText } of problems) {
      const location = { file: this.#sources.fileOf(file), start, end: start + length };
      const message = ts.flattenDiagnosticMessageText(messageText, " ").replace(/\.$/, "");
      this.diagnostics.error(location, message, "correct the syntax");
    }
    return new Set(problems.map(({ file }) => file));
  }
}
