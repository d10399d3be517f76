import { compareText } from "./collections.js";

export interface SourceFile {
  /** Absolute. */
  readonly path: string;
  readonly text: string;
}

/** A range of a file's text, in UTF-16 offsets. */
export interface Location {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly message: string;
  /** Absent only where no file is at fault. */
  readonly location: Location | undefined;
  /** What to do about it. */
  readonly help: string | undefined;
}

/** By file and position. Those without a place come first. */
export function byPlace({ location: a }: Diagnostic, { location: b }: Diagnostic): number {
  return compareText(a?.file.path ?? "", b?.file.path ?? "") || (a?.start ?? 0) - (b?.start ?? 0);
}

/** Of each severity. A file of junk would otherwise fill the memory and the terminal. */
const MAX_REPORTS = 5000;

/** Collects a run's problems, so that all are printed together, each once. */
export class Diagnostics {
  readonly all: Diagnostic[] = [];
  readonly #seen = new Set<string>();
  readonly #counts = { error: 0, warning: 0 };

  get hasErrors(): boolean {
    return this.#counts.error > 0;
  }

  get errors(): Diagnostic[] {
    return this.all.filter(({ severity }) => severity === "error");
  }

  error(location: Location | undefined, message: string, help?: string): void {
    this.add({ severity: "error", location, message, help });
  }

  warning(location: Location | undefined, message: string, help?: string): void {
    this.add({ severity: "warning", location, message, help });
  }

  add(diagnostic: Diagnostic): void {
    const { severity, location, message } = diagnostic;
    if (this.#counts[severity] > MAX_REPORTS) return;
    const key = `${location?.file.path}:${location?.start}:${message}`;
    if (this.#seen.has(key)) return;
    this.#seen.add(key);
    if (++this.#counts[severity] <= MAX_REPORTS) {
      this.all.push(diagnostic);
      return;
    }
    const note = `only the first ${MAX_REPORTS} ${severity}s are shown`;
    this.all.push({ severity, location: undefined, message: note, help: undefined });
  }
}
