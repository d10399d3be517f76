import { readFileSync, writeFileSync } from "node:fs";
import { format, resolveConfig } from "prettier";
import { benchPath } from "./paths.js";

const PAGE = benchPath("../docs/performance.md");
const CHARTED_NODE = 20;

/** Puts `part` in the place of the one with the same first line, or else last. */
function withPart(parts, part) {
  const at = parts.findIndex((other) => other.split("\n", 1)[0] === part.split("\n", 1)[0]);
  return at < 0 ? [...parts, part] : parts.with(at, part);
}

/** Replaces these sections of docs/performance.md, among the figures for this version of Node. */
export async function saveToDocs(sections, chart) {
  const major = parseInt(process.versions.node);
  const heading = `## Figures on Node ${major}\n`;
  const chapters = readFileSync(PAGE, "utf8").split(/^(?=## )/m);
  const before = chapters.find((chapter) => chapter.startsWith(heading)) ?? heading;
  const after = sections.reduce(withPart, before.split(/^(?=### )/m)).join("\n\n");
  const options = { ...(await resolveConfig(PAGE)), filepath: PAGE };
  writeFileSync(PAGE, await format(withPart(chapters, after).join("\n\n"), options));
  if (chart && major === CHARTED_NODE) writeFileSync(benchPath("../docs/performance.svg"), chart);
}
