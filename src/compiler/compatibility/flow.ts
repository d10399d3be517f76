import type { Schema } from "../../codec/resolution/schema.js";
import { getOrAdd } from "../collections.js";
import type { Location } from "../diagnostics.js";
import type { Change, Findings, Party } from "./findings.js";
import type { Version } from "./version.js";

/** What holds a type: a field, a parameter, a result. */
export interface Site {
  /** `field "Order.total"`. */
  readonly label: string;
  /** In the new version. */
  readonly location: Location;
  readonly before: Schema;
  readonly after: Schema;
}

export interface Comparison {
  readonly before: Version;
  readonly after: Version;
  readonly findings: Findings;
}

/** Values that one version writes and the other reads, and who suffers if that goes wrong. */
export class Flow {
  readonly before: Version;
  readonly after: Version;
  readonly writer: Version;
  readonly reader: Version;
  readonly writerIsNew: boolean;
  /** The new names of the types that were found to be renamed, by their old ones. */
  readonly renames = new Map<string, string>();
  readonly #party: Party;
  readonly #findings: Findings;
  readonly #seen: Map<Schema, Set<Schema>>;

  /** @param covered Pairs of types that these flows have been through are not visited again. */
  constructor(
    { before, after, findings }: Comparison,
    { writes, party, covered = [] }: { writes: "old" | "new"; party: Party; covered?: Flow[] },
  ) {
    this.before = before;
    this.after = after;
    this.writerIsNew = writes === "new";
    [this.writer, this.reader] = this.orient(before, after);
    this.#party = party;
    this.#findings = findings;
    this.#seen = new Map(covered.flatMap((flow) => [...flow.#seen]));
  }

  /** Turns [old, new] into [writer, reader], and back. */
  orient<T>(first: T, second: T): [T, T] {
    return this.writerIsNew ? [second, first] : [first, second];
  }

  isFirstVisit(writer: Schema, reader: Schema): boolean {
    const readers = getOrAdd(this.#seen, writer, () => new Set());
    if (readers.has(reader)) return false;
    readers.add(reader);
    return true;
  }

  report(severity: Change["severity"], location: Location, message: string, help: string): void {
    const direction = this.writerIsNew ? "forward" : "backward";
    this.#findings.addIn(direction, { severity, location, message, help }, this.#party);
  }
}
