/** Builds a TypeScript program over some inputs, under the user's options. */
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Project, ts } from "ts-morph";
import { getOrAdd, once } from "../collections.js";
import { isInside } from "../paths.js";
import { readSource } from "../read-source.js";
import type { Sources } from "./sources.js";
import type { Config, Configs } from "./tsconfig.js";

/** Where ts-morph keeps TypeScript's own declarations, in memory. */
const LIB_FOLDER = "/node_modules/typescript/lib";

const libHost = once(() => new Project({ useInMemoryFileSystem: true }).getModuleResolutionHost());
const libFiles = new Map<string, ts.SourceFile | undefined>();

interface ProgramRequest {
  inputs: string[];
  config: Config | undefined;
  /** Whether to load rpcgen's runtime and, unless the options say otherwise, the DOM and `@types`. */
  allGlobals: boolean;
}

export function createProgram(
  request: ProgramRequest,
  configs: Configs,
  sources: Sources,
): ts.Program {
  const { inputs, config, allGlobals } = request;
  const options = compilerOptions(request);
  return ts.createProgram({
    rootNames: [
      ...inputs.map((input) => sources.rootName(input)),
      ...(config?.fileNames.filter(affectsOtherFiles) ?? []),
    ],
    options,
    projectReferences: config?.projectReferences ?? [],
    host: createHost(options, { configs, sources, allGlobals }),
  });
}

/** Other files of the project matter only if the inputs import them, or if this holds. */
function affectsOtherFiles(path: string): boolean {
  const text = ts.sys.readFile(path) ?? "";
  return /\bdeclare\s+(global|module)\b/.test(text) || !/^\s*(import|export)\b/m.test(text);
}

function compilerOptions({ config, allGlobals }: ProgramRequest): ts.CompilerOptions {
  const user: ts.CompilerOptions = config?.options ?? { module: ts.ModuleKind.Preserve };
  const lib = user.lib ?? (allGlobals ? ["lib.dom.d.ts"] : []);
  // Spread alone would lose what TypeScript keeps in hidden properties.
  const options = Object.defineProperties({}, Object.getOwnPropertyDescriptors(user));
  return Object.assign(options, {
    // Otherwise the checker drops `| null`, and the bytes would depend on an option.
    strictNullChecks: true,
    exactOptionalPropertyTypes: false,
    target: ts.ScriptTarget.ESNext,
    lib: ["lib.esnext.d.ts", ...lib],
    noLib: false,
    libReplacement: false,
    noResolve: false,
    disableSourceOfProjectReferenceRedirect: false,
    types: user.types ?? (allGlobals ? ["*"] : []),
    noEmit: true,
  } satisfies ts.CompilerOptions);
}

function createHost(
  options: ts.CompilerOptions,
  { configs, sources, allGlobals }: { configs: Configs; sources: Sources; allGlobals: boolean },
): ts.CompilerHost {
  const host = ts.createCompilerHost(options);
  const cache = ts.createModuleResolutionCache(process.cwd(), host.getCanonicalFileName, options);
  const overrides: Partial<ts.CompilerHost> = {
    fileExists: (path) => ts.sys.fileExists(sources.pathOf(path)),
    readFile: (path) => configs.readFile(path),
    getDefaultLibLocation: () => LIB_FOLDER,
    getDefaultLibFileName: () => `${LIB_FOLDER}/lib.esnext.d.ts`,
    getParsedCommandLine: (path) => (host.fileExists(path) ? configs.read(path) : undefined),
    getModuleResolutionCache: () => cache,
    getSourceFile(path, version) {
      if (path.startsWith(`${LIB_FOLDER}/`)) return libFile(path);
      if (!host.fileExists(path)) return undefined;
      const isPackage = path.includes("/node_modules/");
      const text = isPackage
        ? host.readFile(path)
        : readSource(sources.pathOf(path), sources.diagnostics)?.text;
      if (!isPackage && text === undefined) sources.unreadable.add(sources.pathOf(path));
      return text === undefined ? undefined : ts.createSourceFile(path, text, version);
    },
    resolveModuleNameLiterals: (names, from, reference, _, file) =>
      names.map((name) => {
        if (name.text === "rpcgen" && !allGlobals) return ourPackage(ownDeclarations("idl"));
        const own = reference?.commandLine.options ?? options;
        const mode = ts.getModeForUsageLocation(file, name, own);
        const found = ts.resolveModuleName(name.text, from, options, host, cache, reference, mode);
        for (const path of missingFiles(found)) sources.missing.add(resolve(path));
        if (name.text === "rpcgen/codec") return ourPackage(found.resolvedModule, "../codec/index");
        return name.text === "rpcgen" ? ourPackage(found.resolvedModule) : found;
      }),
  };
  // Referenced projects are read from their source, so they need not be built first.
  return Object.assign(host, overrides, { useSourceOfProjectReferenceRedirect: () => true });
}

type Resolution = ts.ResolvedModuleWithFailedLookupLocations;

function missingFiles(resolution: Resolution & { failedLookupLocations?: string[] }): string[] {
  const tried = resolution.resolvedModule ? [] : (resolution.failedLookupLocations ?? []);
  return tried.filter((path) => /\.[cm]?tsx?$/.test(path) && !path.includes("/node_modules/"));
}

/** Generated code imports from "rpcgen" however that was found, and even if it was not. */
function ourPackage(module: ts.ResolvedModuleFull | undefined, entry = "index"): Resolution {
  const found = module?.extension.endsWith("ts") ? module : ownDeclarations(entry);
  return { resolvedModule: { ...found, isExternalLibraryImport: true } };
}

export function isOwnDeclaration(path: string): boolean {
  const folder = dirname(ownDeclarations("index").resolvedFileName);
  // The package's `exports` lead to a copy.
  return [".", "../codec", "../cjs/service", "../cjs/codec"].some((own) =>
    isInside(path, resolve(folder, own)),
  );
}

function ownDeclarations(entry: string): ts.ResolvedModuleFull {
  const extension = import.meta.url.endsWith(".ts") ? ts.Extension.Ts : ts.Extension.Dts;
  const path = fileURLToPath(new URL(`../../service/${entry}${extension}`, import.meta.url));
  return { resolvedFileName: path.replaceAll("\\", "/"), extension };
}

/** Parsed once, however many programs a watch or a build script makes. */
function libFile(path: string): ts.SourceFile | undefined {
  return getOrAdd(libFiles, path, () => {
    const text = libHost().readFile(path);
    const parsing = {
      languageVersion: ts.ScriptTarget.ESNext,
      jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    };
    return text === undefined ? undefined : ts.createSourceFile(path, text, parsing);
  });
}
