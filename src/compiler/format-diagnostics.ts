import { isAbsolute, relative } from "node:path";
import { byPlace, type Diagnostic, type Location } from "./diagnostics.js";
import { positionOf } from "./positions.js";

interface FormatOptions {
  /** Paths are printed relative to it. */
  cwd: string;
  color?: boolean;
}

/** A longer line, as in minified JSON, is cut to the part around the fault. */
const EXCERPT_WIDTH = 120;
const COLORS = { error: "1;31", warning: "1;33", path: "1", margin: "2", help: "36" };

type Paint = (role: keyof typeof COLORS, text: string) => string;

/** In order of file and position, with a line break after each line. */
export function formatDiagnostics(all: readonly Diagnostic[], options: FormatOptions): string {
  const paint: Paint = (role, text) =>
    options.color ? `\x1b[${COLORS[role]}m${text}\x1b[0m` : text;
  return all
    .toSorted(byPlace)
    .flatMap((diagnostic) => linesOf(diagnostic, options.cwd, paint))
    .map((line) => `${line}\n`)
    .join("");
}

export function displayPath(path: string, cwd: string): string {
  return printable(isAbsolute(path) ? relative(cwd, path) || "." : path);
}

function linesOf(diagnostic: Diagnostic, cwd: string, paint: Paint): string[] {
  const { severity, message, location, help } = diagnostic;
  let place = "rpcgen";
  if (location) {
    const { line, column } = positionOf(location);
    place = `${displayPath(location.file.path, cwd)}:${line}:${column}`;
  }
  return [
    `${paint("path", `${place}:`)} ${paint(severity, `${severity}:`)} ${printable(message)}`,
    ...(location?.file.text ? excerpt(location, severity, paint) : []),
    ...(help ? [`  ${paint("help", "help:")} ${printable(help)}`] : []),
  ];
}

function excerpt(location: Location, severity: Diagnostic["severity"], paint: Paint): string[] {
  const { line, column, text } = positionOf(location);
  const start = column - 1;
  const from = text.length > EXCERPT_WIDTH ? Math.max(0, start - EXCERPT_WIDTH / 2) : 0;
  const to = from + EXCERPT_WIDTH;
  const end = Math.min(start + location.end - location.start, to);
  const before = (from > 0 ? "…" : "") + printable(text.slice(from, start));
  const marked = printable(text.slice(start, end));
  const after = printable(text.slice(end, to)) + (text.length > to ? "…" : "");
  const carets = "^".repeat(Math.max(1, widthOf(marked)));
  const number = String(line);
  const margin = (label: string): string => paint("margin", `  ${label.padStart(number.length)} |`);
  return [
    `${margin(number)} ${before}${marked}${after}`.trimEnd(),
    `${margin("")} ${" ".repeat(widthOf(before))}${paint(severity, carets)}`,
  ];
}

/** Users' text must not move the terminal's cursor or start a line of its own. */
function printable(text: string): string {
  return text.replaceAll("\t", "  ").replace(/\p{Cc}/gu, "\ufffd");
}

const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;

function widthOf(text: string): number {
  return [...text.replace(/\p{Mn}/gu, "").replace(WIDE, "  ")].length;
}
