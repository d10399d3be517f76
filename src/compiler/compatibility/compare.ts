import type { Module } from "../model/modules.js";
import { compareCodecs } from "./codecs.js";
import { Findings, type Finding, type Mode } from "./findings.js";
import { checkRedefinitions } from "./namesakes.js";
import { compareProtocols } from "./protocols.js";
import { Version } from "./version.js";

/** Lists the changes that keep two versions from working together, in the directions of `mode`. */
export function findBreakingChanges(
  before: readonly Module[],
  after: readonly Module[],
  mode: Mode,
): Finding[] {
  const findings = new Findings(mode);
  const comparison = { before: new Version(before), after: new Version(after), findings };
  compareCodecs(comparison, compareProtocols(comparison));
  checkRedefinitions(comparison);
  return findings.list();
}
