/** Follows a flow through two versions of a type, as the resolver would, and reports what fails. */
import { findBranch, findSymbol, matches } from "../../codec/resolution/rules.js";
import type { EnumSchema, NamedSchema, Schema } from "../../codec/resolution/schema.js";
import type { Location } from "../diagnostics.js";
import type { EnumType, NamedType } from "../model/types.js";
import { describeType, fixRename, fixSymbol, isTypeScript, structureOf } from "./advice.js";
import { compareFields } from "./fields.js";
import type { Flow, Site } from "./flow.js";
import { checkLooseMatch } from "./namesakes.js";
import { schemaRisk, viewRisk } from "./scalars.js";

const KEEP_TYPE = "keep the old type, and add the new one beside it under another name";

/** Compares the types at these sites, and all that they hold. */
export function compareSites(flow: Flow, roots: readonly Site[]): void {
  const sites = [...roots];
  for (const site of sites) {
    new SiteComparison(flow, site, sites).compare(...flow.orient(site.before, site.after));
  }
}

class SiteComparison {
  readonly #flow: Flow;
  readonly #site: Site;
  /** Takes the fields of records, so that a long chain of them needs no deep stack. */
  readonly #pending: Site[];

  constructor(flow: Flow, site: Site, pending: Site[]) {
    this.#flow = flow;
    this.#site = site;
    this.#pending = pending;
  }

  compare(writer: Schema, reader: Schema): void {
    const targets = reader.kind === "union" ? reader.branches : [reader];
    for (const branch of writer.kind === "union" ? writer.branches : [writer]) {
      const target = reader.kind === "union" ? targets[findBranch(branch, reader)] : reader;
      if (target && matches(branch, target)) {
        if ("name" in branch && "name" in target) {
          const written = { type: branch, whole: writer };
          checkLooseMatch(this.#flow, this.#site, written, { type: target, whole: reader });
        }
        this.#compareInsides(branch, target);
        continue;
      }
      const renamed = targets.find((other) => this.#isRenamed(branch, other, targets.length));
      if (renamed) this.#reportRename(branch as NamedSchema, renamed as NamedSchema);
      else if (writer.kind === "union" && reader.kind === "union") this.#reportBranch(branch);
      else this.#flow.report("error", this.#site.location, this.#describeChange(), KEEP_TYPE);
    }
  }

  #compareInsides(writer: Schema, reader: Schema): void {
    const flow = this.#flow;
    if (writer.kind === "array") this.compare(writer.items, (reader as typeof writer).items);
    else if (writer.kind === "map") this.compare(writer.values, (reader as typeof writer).values);
    else if (writer.kind === "enum") compareSymbols(flow, writer, reader as typeof writer);
    else if (writer.kind !== "record") this.#compareScalars(writer, reader);
    else if (flow.isFirstVisit(writer, reader)) {
      const [before, after] = flow.orient(writer, reader as typeof writer);
      const location = locateNew(flow, after);
      const owner = { noun: "field", name: after.name, location, before, after } as const;
      for (const site of compareFields(flow, owner)) this.#pending.push(site);
    }
  }

  #compareScalars(writer: Schema, reader: Schema): void {
    const flow = this.#flow;
    // An .avpr does not say how the TypeScript that it came from saw its values.
    const viewsCompare = flow.writer.hasTypeScript === flow.reader.hasTypeScript;
    const risks = [
      schemaRisk(writer, reader),
      viewsCompare ? viewRisk(flow.writer.typeOf(writer), flow.reader.typeOf(reader)) : undefined,
    ];
    const risk = risks.find((each) => each?.severity === "error") ?? risks[0];
    if (!risk) return;
    const message = `${this.#describeChange()}: ${risk.reason}`;
    flow.report(risk.severity, this.#site.location, message, KEEP_TYPE);
  }

  /** Whether the two are one type under two names. Among many candidates, they must look alike. */
  #isRenamed(writer: Schema, reader: Schema, candidates: number): boolean {
    if (!("name" in writer && "name" in reader)) return false;
    if (!matches({ ...writer, name: reader.name }, reader)) return false;
    if (matches(reader, writer)) return true;
    if (this.#flow.reader.defines(writer.name) || this.#flow.writer.defines(reader.name)) {
      return false;
    }
    return candidates === 1 || structureOf(writer) === structureOf(reader);
  }

  #reportRename(writer: NamedSchema, reader: NamedSchema): void {
    const [before, after] = this.#flow.orient(writer, reader);
    const location = locateNew(this.#flow, after);
    const rename = { from: before.name, to: after.name, isAliased: matches(before, after) };
    const message = `type "${before.name}" was renamed to "${after.name}"`;
    if (!this.#followsOwner(before.name, after.name)) {
      this.#flow.report("error", location, message, fixRename(location, rename));
    }
    this.#flow.renames.set(before.name, after.name);
    this.#compareInsides(writer, reader);
  }

  /** An inline type is named `Owner_field`, so the fix for its owner is the fix for it too. */
  #followsOwner(from: string, to: string): boolean {
    return [...from.matchAll(/_/g)].some(({ index }) => {
      const owner = this.#flow.renames.get(from.slice(0, index));
      return (
        owner !== undefined && isTypeScript(this.#site.location) && to === owner + from.slice(index)
      );
    });
  }

  #reportBranch(branch: Schema): void {
    const { label, location } = this.#site;
    const [change, help] = this.#flow.writerIsNew
      ? ["can now hold", "put it in a new field with a default, or upgrade every reader first"]
      : ["can no longer hold", "keep the branch for as long as old writers or their data exist"];
    this.#flow.report(
      "error",
      location,
      `${label} ${change} ${this.#describeBranch(branch)}`,
      help,
    );
  }

  /** Without the record that TypeScript input may have put around it. */
  #describeBranch(branch: Schema): string {
    const type = this.#flow.writer.typeOf(branch);
    if (type.kind !== "record" || branch.kind !== "record") return describeType(branch);
    if (type.view.as === "constant") return String(type.view.value);
    return describeType(type.view.as === "wrapper" ? branch.fields[0]!.type : branch);
  }

  #describeChange(): string {
    const before = describeType(this.#site.before);
    const after = describeType(this.#site.after);
    return `${this.#site.label} changed${before === after ? "" : ` from ${before} to ${after}`}`;
  }
}

function compareSymbols(flow: Flow, writer: EnumSchema, reader: EnumSchema): void {
  if (!flow.isFirstVisit(writer, reader)) return;
  const [, after] = flow.orient(writer, reader);
  const location = locateNew(flow, after);
  const help = fixSymbol(location, flow.writerIsNew);
  const change = flow.writerIsNew ? "has the new symbol" : "has lost the symbol";
  for (const { name, value } of (flow.writer.typeOf(writer) as EnumType).symbols) {
    const read = reader.symbols[findSymbol(name, reader)];
    if (read === name) continue;
    const literal =
      typeof value === "string" && value !== name ? ` (${JSON.stringify(value)})` : "";
    const message = `enum "${after.name}" ${change} ${name}${literal}`;
    if (read === undefined) flow.report("error", location, message, help);
    else {
      const advice = `make sure that ${read} is a safe stand-in for it`;
      flow.report("warning", location, `${message}, which is read as ${read}`, advice);
    }
  }
}

function locateNew(flow: Flow, schema: NamedSchema): Location {
  return (flow.after.typeOf(schema) as NamedType).location;
}
