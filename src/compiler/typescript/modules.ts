/** Decides which module holds each type, and which codecs a module exports. */
import { getOrAdd } from "../collections.js";
import type { SourceFile } from "../diagnostics.js";
import { messageTypes, reachedFrom } from "../model/graph.js";
import type { Module, Protocol, TypeAlias } from "../model/modules.js";
import { isNamed, type NamedType, type Type } from "../model/types.js";
import { Clashes } from "./clashes.js";
import type { Place } from "./places.js";
import type { Roots } from "./roots.js";
import type { Sources } from "./sources.js";

export function arrangeModules(
  all: Roots[],
  places: Map<NamedType, Place>,
  sources: Sources,
): Module[] {
  const clashes = new Clashes(all.flatMap(typesOfRoots), places, sources.diagnostics);
  const modules = new Map<SourceFile, Module>();
  const moduleOf = (source: SourceFile): Module =>
    getOrAdd(modules, source, () => emptyModule(source));
  const settled = all.map((roots) => settleRoots(roots, clashes, places));
  const homes = new Map<NamedType, Module>();
  const seen = new Set<NamedType>();
  for (const roots of settled) {
    moduleOf(roots.source).protocols = roots.protocols;
    for (const type of reachedFrom(typesOfRoots(roots), seen)) {
      const { owner } = places.get(clashes.originals.get(type) ?? type)!;
      // A package gets no module, and the file of a generic does not know its instances.
      const isHomeless = owner.generic || sources.isLibrary(owner.location.file);
      homes.set(type, moduleOf(isHomeless ? roots.source : owner.location.file));
    }
  }
  const owners = new Set<NamedType>();
  for (const { source, exports } of settled) {
    const module = moduleOf(source);
    for (const alias of exports) {
      const { type, name } = alias;
      if (isNamed(type) && homes.get(type) === module && type.identifier === name) owners.add(type);
      else module.aliases.push(alias);
    }
  }
  // Of two types with one name, the first in a module has the plain name for its codec.
  for (const type of new Set([...owners, ...homes.keys()])) homes.get(type)!.types.push(type);
  return [...modules.values()].filter(
    (one) => one.types.length + one.aliases.length + one.protocols.length > 0,
  );
}

function emptyModule(source: SourceFile): Module {
  return { source, language: "typescript", types: [], aliases: [], protocols: [] };
}

function typesOfRoots({ protocols, exports }: Roots): Type[] {
  return [...exports.map(({ type }) => type), ...protocols.flatMap(messageTypes)];
}

function settleRoots(roots: Roots, clashes: Clashes, places: Map<NamedType, Place>): Roots {
  const exports = [...roots.exports, ...reachedTypes(roots, places)];
  return {
    source: roots.source,
    protocols: roots.protocols.map((protocol) => settleProtocol(protocol, clashes)),
    exports: exports.map((alias) => ({ ...alias, type: clashes.settle([alias.type])(alias.type) })),
  };
}

/** A gateway's module has a codec for each declared type that its methods reach, wherever that is from. */
function reachedTypes({ protocols, exports }: Roots, places: Map<NamedType, Place>): TypeAlias[] {
  const names = new Set(exports.map(({ name }) => name));
  return reachedFrom(protocols.flatMap(messageTypes)).flatMap((type) => {
    const { whole, identifier: name, location, owner } = places.get(type)!;
    if (!whole || name !== owner.identifier || names.has(name)) return [];
    names.add(name);
    return [{ name, type, declared: type.declared!, location }];
  });
}

function settleProtocol(protocol: Protocol, clashes: Clashes): Protocol {
  const settled = clashes.settle(messageTypes(protocol));
  const messages = protocol.messages.map((message) => ({
    ...message,
    parameters: message.parameters.map((field) => ({ ...field, type: settled(field.type) })),
    response: settled(message.response),
    errors: message.errors.map(settled),
  }));
  return { ...protocol, messages, types: reachedFrom(messageTypes({ messages })) };
}
