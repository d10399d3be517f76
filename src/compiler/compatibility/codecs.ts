/** Changes to types as their codecs see them: stored data, and messages outside of calls. */
import { unqualified } from "../../codec/resolution/schema.js";
import type { Location } from "../diagnostics.js";
import { messageTypes, reachedFrom } from "../model/graph.js";
import { fullName, isNamed, type NamedType, type Type } from "../model/types.js";
import { structureOf } from "./advice.js";
import { indexBy } from "./counterparts.js";
import { Flow, type Comparison, type Site } from "./flow.js";
import { compareSites } from "./types.js";
import type { Version } from "./version.js";

/** Something that has a codec: a named type, or an alias of any other. */
interface Root {
  readonly name: string;
  readonly type: Type;
  readonly location: Location;
}

/** @param calls The flows of the methods. Types that they have compared are skipped. */
export function compareCodecs(comparison: Comparison, calls: readonly Flow[]): void {
  const { before, after, findings } = comparison;
  const findNew = counterpartsIn(comparison);
  const sites: Site[] = [];
  const { independent, parts } = rootsOf(before);
  for (const old of independent) {
    const current = findNew.byName(old) ?? findNew.byStructure(old);
    if (current) sites.push(site(old, current));
    else {
      const message = `type "${old.name}" was removed`;
      const help = "keep it for as long as data of it is stored or sent";
      findings.add({ severity: "error", location: old.location, message, help }, "old-data");
    }
  }
  // A part that is gone, or was renamed, is judged where it was used.
  for (const old of parts) {
    const current = findNew.byName(old);
    if (current?.name === old.name) sites.push(site(old, current));
  }
  for (const writes of ["old", "new"] as const) {
    const covered = calls.filter((flow) => flow.writerIsNew === (writes === "new"));
    compareSites(new Flow(comparison, { writes, party: `${writes}-data`, covered }), sites);
  }

  function site(old: Root, { name, type, location }: Root): Site {
    const schemas = { before: before.schemaOf(old.type), after: after.schemaOf(type) };
    return { label: `type "${name}"`, location, ...schemas };
  }
}

type Lookup = (old: Root) => Root | undefined;

function counterpartsIn({ before, after }: Comparison): { byName: Lookup; byStructure: Lookup } {
  const roots = [...after.types.map(namedRoot), ...after.aliases];
  const oldNames = new Set([...before.types.map(namedRoot), ...before.aliases].map((r) => r.name));
  const added = roots.filter(({ name }) => !oldNames.has(name));
  const byName = indexBy(roots, ({ name }) => [name]);
  const byAlias = indexBy(roots, ({ type }) => (isNamed(type) ? type.aliases : []));
  const byShortName = indexBy(added, ({ name }) => [unqualified(name)]);
  const byStructure = indexBy(added, ({ type }) => [structureOf(after.schemaOf(type))]);
  return {
    byName: ({ name, location }) =>
      byName(name, location) ?? byAlias(name, location) ?? byShortName(unqualified(name), location),
    byStructure: ({ type, location }) => byStructure(structureOf(before.schemaOf(type)), location),
  };
}

/** Independent types are those that no method and no other type uses, so they exist for a codec. */
function rootsOf({ protocols, types, aliases }: Version): { independent: Root[]; parts: Root[] } {
  const mentioned = [...protocols.flatMap(messageTypes), ...aliases.map(({ type }) => type)];
  const used = new Set(reachedFrom(mentioned));
  // Reversed, each type comes before those it uses, and one type of a cycle stands for the others.
  const independent = new Set<NamedType>();
  for (const type of reachedFrom(types).reverse()) {
    if (!used.has(type)) independent.add(type);
    reachedFrom([type], used);
  }
  return {
    independent: [...aliases, ...[...independent].map(namedRoot)],
    parts: types.filter((type) => !independent.has(type)).map(namedRoot),
  };
}

function namedRoot(type: NamedType): Root {
  return { name: fullName(type), type, location: type.location };
}
