/** The names in one generated module. Whatever is asked for is imported, and nothing else. */
import { isDeepStrictEqual } from "node:util";
import type * as Runtime from "../../codec/index.js";
import { compareText, getOrAdd } from "../collections.js";
import type { Module, TypeAlias } from "../model/modules.js";
import { isNamed, type Conversion } from "../model/types.js";
import type { TypeExpression, UserExport } from "../model/user-types.js";
import { format, object } from "./code.js";
import type { Definition, Role } from "./export-names.js";
import { importSpecifier } from "./files.js";
import type { Plan } from "./plan.js";
import { identifier, isReserved, LOCAL_NAMES, propertyName, quote, upperFirst } from "./syntax.js";

type Use = "type" | "value";
type RuntimeType =
  "CallContext" | "Codec" | "Key" | "Protocol" | "Reader" | "RpcGateway" | "Unchecked" | "Writer";

interface Import {
  name: string;
  local: string;
  use: Use;
}

const RUNTIME = "rpcgen/codec";

/** Generated code and users' type expressions may name these, so no import may hide them. */
const GLOBALS = new Set(
  `Array AsyncIterable Awaited Buffer Date Error Exclude Extract Iterable JSON Map NonNullable
  Object Omit Parameters Partial Pick Promise Readonly ReadonlyArray ReadonlyMap ReadonlySet
  Record Required ReturnType Set Uint8Array Float32Array Float64Array`.split(/\s+/),
);

export class Scope {
  readonly plan: Plan;
  readonly module: Module;
  readonly #exported = new Set<string>();
  /** For each name in use, the last number that was put after it. */
  readonly #taken = new Map<string, number>();
  readonly #imports = new Map<string, Map<string, Import>>();
  readonly #convertedTypes = new Map<Conversion, { name: string; statement: string }>();

  constructor(plan: Plan, module: Module) {
    this.plan = plan;
    this.module = module;
    const aliases = module.aliases.filter((alias) => !this.isForwarded(alias));
    for (const definition of [...module.types, ...aliases, ...module.protocols]) {
      for (const name of Object.values(plan.exports.get(definition)!.names)) {
        this.#exported.add(name);
      }
    }
    for (const name of [...this.#exported, ...GLOBALS, ...LOCAL_NAMES]) this.#taken.set(name, 1);
  }

  /** Readers of users' own types return `unknown`, as brands and enums would each need a cast. */
  get isTyped(): boolean {
    return this.module.language === "avro";
  }

  /** A name for something that is not exported. */
  claim(wanted: string): string {
    let name = wanted;
    let number = this.#taken.get(wanted) ?? 1;
    while (this.#taken.has(name) || isReserved(name)) name = `${wanted}${++number}`;
    this.#taken.set(name, 1).set(wanted, number);
    return name;
  }

  global(name: string): string {
    return this.#exported.has(name) ? `globalThis.${name}` : name;
  }

  runtime(name: keyof typeof Runtime): string {
    return this.#import(RUNTIME, name, "value");
  }

  runtimeType(name: RuntimeType): string {
    return this.#import(RUNTIME, name, "type");
  }

  owns(definition: Definition): boolean {
    return this.plan.exports.get(definition)!.module === this.module;
  }

  /** Whether an alias only repeats a type of another module, whose codec can be exported again. */
  isForwarded({ type, declared }: TypeAlias): boolean {
    if (!declared || !isNamed(type) || this.owns(type)) return false;
    return isDeepStrictEqual(declared, type.declared);
  }

  base(definition: Definition): string {
    return this.plan.exports.get(definition)!.base;
  }

  /** One of the exports that are generated for a definition, in this module or another. */
  name(definition: Definition, role: Role, use: Use = role === "Codec" ? "value" : "type"): string {
    const { module, names } = this.plan.exports.get(definition)!;
    const name = names[role]!;
    return module === this.module ? name : this.#import(this.plan.paths.get(module)!, name, use);
  }

  userValue({ from, name, ownName }: UserExport): string {
    return name.replace(/^[^.]+/, (exported) => this.#import(from, exported, "value", ownName));
  }

  userType(expression: TypeExpression): string {
    return expression
      .map((part) =>
        typeof part === "string" ? part : this.#import(part.from, part.name, "type", part.ownName),
      )
      .join("");
  }

  /** The type that a user's conversion gives. It gets an alias, as a parameter could hide the conversion. */
  convertedType(conversion: Conversion): string {
    return getOrAdd(this.#convertedTypes, conversion, () => {
      const value = this.userValue(conversion.source!);
      const name = this.claim(upperFirst(identifier(conversion.name)));
      const statement = `type ${name} = ${this.global("ReturnType")}<typeof ${value}.fromWire>;`;
      return { name, statement };
    }).name;
  }

  /** Packages first. The aliases of converted types follow. */
  importStatements(): string[] {
    const { paths, options } = this.plan;
    const rank = (specifier: string): string => (specifier.startsWith(".") ? "1" : "0") + specifier;
    const statements = [...this.#imports]
      .map(([from, imports]) => ({
        specifier: importSpecifier(paths.get(this.module)!, from, options.importExtension),
        imports: [...imports.values()],
      }))
      .sort((a, b) => compareText(rank(a.specifier), rank(b.specifier)))
      .map(({ specifier, imports }) => importStatement(specifier, imports));
    const aliases = [...this.#convertedTypes.values()].map(({ statement }) => statement);
    return aliases.length === 0 ? statements : [...statements, "", ...aliases];
  }

  #import(from: string, name: string, use: Use, ownName = "Default"): string {
    const imports = getOrAdd(this.#imports, from, () => new Map());
    const wanted = identifier(name === "default" ? ownName : name);
    const entry = getOrAdd(imports, name, () => ({ name, local: this.claim(wanted), use }));
    if (use === "value") entry.use = use;
    return entry.local;
  }
}

function importStatement(specifier: string, imports: Import[]): string {
  const isAllTypes = imports.every(({ use }) => use === "type");
  const rank = ({ use, name }: Import): string => (use === "type" ? "1" : "0") + name.toLowerCase();
  const items = imports
    .sort((a, b) => compareText(rank(a), rank(b)))
    .map(({ name, local, use }) => [
      use === "type" && !isAllTypes ? "type " : "",
      name === local ? name : `${propertyName(name)} as ${local}`,
    ]);
  const keyword = isAllTypes ? "import type " : "import ";
  return format([keyword, object(items), ` from ${quote(specifier)};`]);
}
