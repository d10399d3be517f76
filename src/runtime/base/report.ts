import type { Peer } from "../../codec/method.js";

/** A name that a peer chose, as it may stand in a message. */
export function quote(name: string): string {
  return `"${escapeControls(name.slice(0, 200))}"`;
}

export function escapeControls(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]/gu, (character) =>
    character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Where an error that no caller can be given came from. */
export interface ErrorSource {
  /** `Protocol.method`. */
  readonly method?: string;
  readonly peer?: Peer;
  /** Of a call that has started. */
  readonly metadata?: Readonly<Record<string, string>>;
}

/** Passes such an error to the user. It never throws. */
export type Report = (thrown: unknown, source: ErrorSource) => void;
