import { byPlace, type Diagnostic, type Location } from "../diagnostics.js";

/** Who meets a change. The first two are the directions of a call, the others those of a codec. */
export type Party = "old-client" | "new-client" | "old-data" | "new-data";

export const PARTY_NAMES: Record<Party, string> = {
  "old-client": "an old client with a new server",
  "new-client": "a new client with an old server",
  "old-data": "new code reading old data",
  "new-data": "old code reading new data",
};

/** `backward` is new code reading what old code wrote, and `forward` the reverse. */
type Direction = "backward" | "forward";
export type Mode = Direction | "full";

/** An error makes some value or call fail. A warning loses or alters one without failing. */
export interface Change extends Diagnostic {
  /** In the new version, unless nothing is left of the subject there. */
  readonly location: Location;
  readonly help: string;
}

export interface Finding extends Change {
  /** Empty for a warning that something was not compared. */
  readonly affects: Party[];
}

/** Collects changes. One that is met in both directions, or through many methods, is one finding. */
export class Findings {
  readonly #byKey = new Map<string, Finding>();
  readonly #mode: Mode;

  /** Changes that matter only in the other direction are left out. */
  constructor(mode: Mode) {
    this.#mode = mode;
  }

  /** For a change that meets what a party sends or has stored. */
  add(change: Change, ...parties: Party[]): void {
    for (const party of parties) {
      this.addIn(party.startsWith("old") ? "backward" : "forward", change, party);
    }
  }

  addIn(direction: Direction, change: Change, party: Party): void {
    if (this.#mode !== "full" && this.#mode !== direction) return;
    const { location, message, severity } = change;
    const key = `${location.file.path}:${location.start}:${message}`;
    const known = this.#byKey.get(key);
    if (known?.severity === "error" && severity === "warning") return;
    const affects = known?.severity === severity ? [...known.affects, party] : [party];
    this.#byKey.set(key, { ...change, affects: [...new Set(affects)] });
  }

  /** In the order of the source. */
  list(): Finding[] {
    return [...this.#byKey.values()].sort(byPlace);
  }
}
