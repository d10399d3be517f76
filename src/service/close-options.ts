import { performance } from "../runtime/base/platform.js";
import { checkAmount, checkNames } from "./options.js";

export interface CloseOptions {
  /** How long calls have to finish before they are aborted. */
  readonly graceMs?: number | undefined;
}

export const DEFAULT_GRACE_MS = 5000;

export function endOfGrace(options: CloseOptions): number {
  checkNames(options, ["graceMs"], "closing");
  const { graceMs = DEFAULT_GRACE_MS } = options;
  checkAmount(graceMs, "graceMs");
  return performance.now() + graceMs;
}
