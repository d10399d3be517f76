/** Warnings about types that share a name, or that match only because namespaces are ignored. */
import { unqualified } from "../../codec/resolution/schema.js";
import type { NamedSchema, RecordSchema, Schema } from "../../codec/resolution/schema.js";
import { groupBy } from "../collections.js";
import type { Location } from "../diagnostics.js";
import { displayPath } from "../format-diagnostics.js";
import type { Protocol } from "../model/modules.js";
import { fullName, type Named, type NamedType } from "../model/types.js";
import { describeType, fixMove, isTypeScript, structureOf } from "./advice.js";
import { indexBy } from "./counterparts.js";
import type { Party } from "./findings.js";
import type { Comparison, Flow, Site } from "./flow.js";
import type { Version } from "./version.js";

/** A type, and the union that it is a branch of, or else the type again. */
export interface Choice {
  readonly type: NamedSchema;
  readonly whole: Schema;
}

/** Warns if the reader takes the writer's type by neither its full name nor an alias of that. */
export function checkLooseMatch(flow: Flow, site: Site, writer: Choice, reader: Choice): void {
  const [written, read] = [writer.type.name, reader.type.name];
  if (written === read || reader.type.aliases.includes(written)) return;
  const [before, after] = flow.orient(writer.type, reader.type);
  const { location } = flow.after.typeOf(after) as NamedType;
  if (hasLentNamespace(flow.before.typeOf(before) as NamedType, location, after)) return;
  if (hasNamesake(writer) || hasNamesake(reader) || isReplacement(flow, before, after)) {
    const message = `${site.label} can hold ${describeType(writer.type)}, which is read as ${read}`;
    const help = `a reader that lacks a full name takes the first "${unqualified(written)}" of any namespace: use names that differ after the last dot`;
    return flow.report("warning", site.location, message, help);
  }
  const refusers = javaRefuses(writer, reader) ? "avsc and Java refuse" : "avsc refuses";
  const message = `type "${before.name}" moved to "${after.name}", which rpcgen reads but ${refusers}`;
  const isAliased = after.aliases.includes(before.name);
  const help = fixMove(location, { from: before.name, to: after.name, isAliased });
  flow.report("warning", location, message, help);
}

/** TypeScript's types take their gateway's namespace only in the `.avpr`, so there it is no change. */
function hasLentNamespace(old: NamedType, location: Location, after: NamedSchema): boolean {
  if (isTypeScript(old.location) === isTypeScript(location)) return false;
  return isTypeScript(location) ? !after.name.includes(".") : old.namespace === "";
}

function hasNamesake({ type, whole }: Choice): boolean {
  const isNamesake = (other: Schema): boolean =>
    other !== type &&
    other.kind === type.kind &&
    unqualified(other.name) === unqualified(type.name);
  return whole.kind === "union" && whole.branches.some(isNamesake);
}

/** If the old name lives on, one type took the place of another, and none moved. */
function isReplacement(flow: Flow, before: NamedSchema, after: NamedSchema): boolean {
  return flow.after.defines(before.name) || flow.before.defines(after.name);
}

/**
 * Java takes any record for any other. It finds an enum or a fixed in a union by its full name,
 * unless both unions have the same kinds in the same order.
 */
function javaRefuses(writer: Choice, reader: Choice): boolean {
  if (writer.type.kind === "record") return false;
  if (unqualified(writer.type.name) !== unqualified(reader.type.name)) return true;
  const kindsOf = (whole: Schema): string =>
    whole.kind === "union" ? `[${whole.branches.map(({ kind }) => kind).join()}]` : whole.kind;
  return reader.whole.kind === "union" && kindsOf(writer.whole) !== kindsOf(reader.whole);
}

/** Warns of a new file that gives a full name a second meaning. The comparison follows only the first. */
export function checkRedefinitions({ before, after, findings }: Comparison): void {
  const warn = (noun: string, [added, first]: [Named, Named], parties: Party[]): void => {
    const { location } = added;
    const other = displayPath(first.location.file.path, process.cwd());
    const message = `${noun} "${fullName(added)}" is defined differently in ${other}, so one may be taken for the other`;
    const help = "give the new one another name or namespace";
    findings.add({ severity: "warning", location, message, help }, ...parties);
  };
  const types = redefinitions(before.types, after.types, (it) => definitionOf(after, it));
  const protocols = redefinitions(before.protocols, after.protocols, (it) => methodsOf(after, it));
  for (const pair of types) warn("type", pair, ["old-data", "new-data"]);
  for (const pair of protocols) warn("protocol", pair, ["old-client", "new-client"]);
}

/** Each declaration that is no old one's counterpart, with the counterpart that it differs from. */
function redefinitions<T extends Named>(
  before: readonly T[],
  after: readonly T[],
  describe: (item: T) => string,
): [added: T, first: T][] {
  const findNew = indexBy(after, (item) => [fullName(item)]);
  const kept = new Set(before.flatMap((old) => findNew(fullName(old), old.location) ?? []));
  const keptByName = groupBy(kept, fullName);
  return after.flatMap((item): [T, T][] => {
    const others = kept.has(item) ? [] : (keptByName.get(fullName(item)) ?? []);
    const isNovel = others.length > 0 && others.every((it) => describe(it) !== describe(item));
    return isNovel ? [[item, others[0]!]] : [];
  });
}

/** The types that it refers to count by name, as each is checked itself. */
function definitionOf(version: Version, type: NamedType): string {
  const schema = version.schemaOf(type);
  if (schema.kind === "record") return fieldsOf(schema);
  return schema.kind === "enum" ? structureOf(schema) : describeType(schema);
}

function methodsOf(version: Version, { messages }: Protocol): string {
  const methods = messages.map((message) => {
    const result = describeType(version.schemaOf(message.response), Infinity);
    return `${message.name}(${fieldsOf(version.requestOf(message))}) ${result}`;
  });
  return methods.sort().join();
}

function fieldsOf({ fields }: RecordSchema): string {
  return fields.map(({ name, type }) => `${name} ${describeType(type, Infinity)}`).join();
}
