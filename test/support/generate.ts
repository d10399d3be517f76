/** Compiles files in a scratch project under .tmp/, so that tests can run what is generated. */
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { Diagnostics } from "../../src/compiler/diagnostics.js";
import { emit, type EmitOptions } from "../../src/compiler/emit/index.js";
import { loadModules } from "../../src/compiler/load.js";
import { scratchFolder } from "./scratch.js";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));

/** Every flag that generated code promises to compile under. */
export const STRICT_FLAGS = {
  target: "es2022",
  types: [],
  strict: true,
  noUncheckedIndexedAccess: true,
  exactOptionalPropertyTypes: true,
  verbatimModuleSyntax: true,
  erasableSyntaxOnly: true,
  noUnusedLocals: true,
  noUnusedParameters: true,
  noImplicitOverride: true,
  noImplicitReturns: true,
  noFallthroughCasesInSwitch: true,
  noPropertyAccessFromIndexSignature: true,
  skipLibCheck: true,
  noEmit: true,
};

interface Options extends Partial<Pick<EmitOptions, "importExtension" | "rename">> {
  long?: "bigint" | "number";
}

/**
 * Writes `files` to idl/ and the output to generated/. Throws on an error in the input.
 * @param files By their paths below idl/.
 */
export async function generateFrom(files: Record<string, string>, options: Options = {}) {
  const root = scratchFolder(path.join(ROOT, ".tmp"), "generated-");
  const [idl, out] = [path.join(root, "idl"), path.join(root, "generated")];
  const inputs = Object.entries(files).map(([name, text]) => write(path.join(idl, name), text));

  const diagnostics = new Diagnostics();
  const modules = await load(inputs, options, diagnostics);
  const stemOf = ({ source }) => path.relative(idl, source.path).replace(/\.[^.]*$/, "");
  const settings = { out, root, stemOf, importExtension: ".js" as const, rename: {}, ...options };
  const emitted = diagnostics.hasErrors ? [] : emit(modules, settings, diagnostics);
  const messages = diagnostics.all.map(({ message }) => message);
  if (diagnostics.hasErrors) throw new Error(messages.join("\n"));
  for (const file of emitted) write(file.path, file.text);

  return {
    root,
    modules,
    warnings: messages,
    /** By their paths below generated/. */
    output: Object.fromEntries(emitted.map((file) => [path.relative(out, file.path), file.text])),
    /** A generated module, by its path without the extension. */
    load: (stem: string) => import(path.join(out, `${stem}.ts`)),
    loadInput: (name: string) => import(path.join(idl, name)),
    /** Needs dist/. `usage` is checked too, as a file beside generated/. */
    typeErrors: (usage = "export {};") =>
      typeErrors([
        ...emitted.map((file) => file.path).filter((file) => file.endsWith(".ts")),
        write(path.join(root, "usage.ts"), usage),
      ]),
  };
}

async function load(inputs: string[], options: Options, diagnostics: Diagnostics) {
  const avro = inputs.filter((file) => /\.av(dl|pr|sc)$/.test(file));
  const typescript = inputs.filter((file) => /\.[cm]?tsx?$/.test(file));
  return (await loadModules({ avro, typescript }, options, diagnostics)).modules;
}

/** Declaration files never change, and take longer to parse than the output takes to check. */
const declarations = new Map();

async function typeErrors(files: string[]): Promise<string[]> {
  const { default: ts } = await import("typescript");
  const flags = { ...STRICT_FLAGS, module: "nodenext", lib: ["es2022"] };
  const { options } = ts.convertCompilerOptionsFromJson(flags, ROOT);
  const host = ts.createCompilerHost(options);
  function getSourceFile(name, version) {
    const file = declarations.get(name) ?? host.getSourceFile(name, version);
    if (file?.isDeclarationFile) declarations.set(name, file);
    return file;
  }
  const program = ts.createProgram(files, options, { ...host, getSourceFile });
  return ts.getPreEmitDiagnostics(program).map(({ file, start = 0, messageText }) => {
    const line = file?.text.split("\n")[file.getLineAndCharacterOfPosition(start).line];
    return `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}\n${line}`;
  });
}

function write(file: string, text: string): string {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}

/** The module for the body of an IDL protocol called `P`. */
export async function generateIdl(body: string, options: Options = {}) {
  const project = await generateFrom({ "p.avdl": `protocol P { ${body} }` }, options);
  return project.load("p");
}
