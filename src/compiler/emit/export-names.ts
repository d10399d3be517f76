/** What a module exports. Users' own names come first, then those that are made from them. */
import { compareText } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import type { Module, Protocol, TypeAlias } from "../model/modules.js";
import { fullName, isError, type NamedType } from "../model/types.js";
import { settle, type Claim } from "./claims.js";
import { identifier, isIdentifier, isReserved, LOCAL_NAMES } from "./syntax.js";

export type Definition = NamedType | TypeAlias | Protocol;
export type Role = "type" | "Codec" | "Input" | "Protocol" | "Client" | "Handlers" | "Symbols";

export interface Exports {
  module: Module;
  /** What the names of its functions and other exports are made from. */
  base: string;
  names: Partial<Record<Role, string>>;
}

export function avroName(definition: Definition): string {
  return "namespace" in definition ? fullName(definition) : definition.name;
}

export function exportNames(
  module: Module,
  rename: ReadonlyMap<string, string>,
  diagnostics: Diagnostics,
): Map<Definition, Exports> {
  const types = byPrecedence([...module.aliases, ...module.types], module);
  const protocols = byPrecedence(module.protocols, module);
  const exports = new Map<Definition, Exports>();
  for (const definitions of [types, protocols]) {
    const bases = baseNames(definitions, rename, diagnostics);
    for (const owner of definitions) {
      exports.set(owner, { module, base: bases.get(owner)!, names: {} });
    }
  }

  const taken = new Set<string>();
  function assign(claims: Claim<[Definition, Role]>[]): void {
    for (const [[owner, role], name] of settle(claims, taken)) {
      exports.get(owner)!.names[role] = name;
    }
  }
  const own = types.filter(({ declared }) => !declared);
  const baseOf = (owner: Definition): string => exports.get(owner)!.base;
  const needsEscape = (owner: Definition): boolean =>
    isReserved(baseOf(owner)) ||
    ("kind" in owner && isError(owner) && LOCAL_NAMES.has(baseOf(owner)));
  assign(own.filter((type) => !needsEscape(type)).map((type) => claim(type, "type", baseOf(type))));
  assign(own.filter(needsEscape).map((type) => claim(type, "type", `${baseOf(type)}_`)));
  assign(
    [...protocols, ...types].flatMap((owner) =>
      rolesOf(owner, module).map((role) => claim(owner, role, baseOf(owner) + role)),
    ),
  );
  // Last, so that a list never takes a name from what older releases generated.
  const enums = own.filter((type) => "symbols" in type);
  assign(enums.map((type) => claim(type, "Symbols", `${baseOf(type)}Symbols`)));
  return exports;
}

function claim(owner: Definition, role: Role, wanted: string): Claim<[Definition, Role]> {
  return { owner: [owner, role], wanted };
}

function rolesOf(definition: Definition, module: Module): Role[] {
  if ("messages" in definition) return ["Protocol", "Client", "Handlers"];
  const hasFields = !("kind" in definition) || definition.kind === "record";
  return module.language === "avro" && hasFields ? ["Codec", "Input"] : ["Codec"];
}

function baseNames(
  definitions: readonly Definition[],
  rename: ReadonlyMap<string, string>,
  diagnostics: Diagnostics,
): Map<Definition, string> {
  const renamed = new Map<string, Definition>();
  const claims: Claim<Definition>[] = [];
  for (const owner of definitions) {
    const name = rename.get(avroName(owner));
    const problem = name === undefined ? undefined : renameProblem(name, renamed.get(name));
    if (problem) {
      const message = `cannot rename "${avroName(owner)}" to ${JSON.stringify(name)}`;
      diagnostics.error(owner.location, message, problem);
    }
    if (name !== undefined && !problem) renamed.set(name, owner);
    else {
      const fallback = stem(owner, avroName(owner).replaceAll(".", "_"));
      claims.push({ owner, wanted: stem(owner, ownName(owner)), fallback });
    }
  }
  const first = [...renamed].map(([name, owner]) => ({ owner, wanted: stem(owner, name) }));
  return settle([...first, ...claims], new Set());
}

function renameProblem(name: string, other: Definition | undefined): string | undefined {
  if (other) return `"${avroName(other)}" is renamed to that too`;
  return isIdentifier(name) && !isReserved(name) ? undefined : "give a legal TypeScript name";
}

function ownName(definition: Definition): string {
  return ("identifier" in definition && definition.identifier) || definition.name;
}

function stem(owner: Definition, name: string): string {
  return "messages" in owner ? identifier(name).replace(/Protocol$/, "") : identifier(name);
}

/** In Avro files, the protocol's own namespace first, then what is written first. */
function byPrecedence<T extends Definition>(definitions: readonly T[], module: Module): T[] {
  if (module.language === "typescript") return [...definitions];
  const home = module.protocols[0]?.namespace;
  const isGuest = (definition: T): number =>
    Number(home !== undefined && "namespace" in definition && definition.namespace !== home);
  return definitions.toSorted(
    (a, b) =>
      // Aliases go last: the name of an unnamed top-level schema is generated, not chosen.
      Number("type" in a) - Number("type" in b) ||
      isGuest(a) - isGuest(b) ||
      a.location.start - b.location.start ||
      compareText(avroName(a), avroName(b)),
  );
}
