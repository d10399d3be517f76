/** Code whose line breaks are not yet chosen. A group stays on one line if it fits, as in prettier. */

export type Code = string | readonly Code[] | Group;

interface Group {
  readonly items: readonly Code[];
  readonly style: Style;
  /** On one line. */
  readonly width: number;
  /** On one line, once it is known. */
  text?: string;
}

interface Style {
  readonly open: string;
  readonly close: string;
  /** After each item but the last. */
  readonly separator: string;
  /** On one line: inside the brackets. */
  readonly padding?: string;
  /** On several lines: after the last item. */
  readonly last?: string;
  /** On several lines: before each item, in place of the separator. */
  readonly lead?: string;
}

const LINE_WIDTH = 100;
const INDENT = "  ";

function group(items: readonly Code[], style: Style): Code {
  const { open, close, separator, padding = "" } = style;
  if (items.length === 0) return open + close;
  const gaps = (items.length - 1) * (separator.length + 1) + 2 * padding.length;
  return { items, style, width: open.length + widthOf(items) + gaps + close.length };
}

export function call(callee: Code, ...args: Code[]): Code {
  return [callee, parenthesized(args)];
}

/** @param last "" after a rest parameter, where a comma is an error. */
export function parenthesized(items: readonly Code[], last = ","): Code {
  return group(items, { open: "(", close: ")", separator: ",", last });
}

export function array(items: readonly Code[]): Code {
  return group(items, { open: "[", close: "]", separator: ",", last: "," });
}

export function object(members: readonly Code[]): Code {
  return group(members, { open: "{", close: "}", separator: ",", last: ",", padding: " " });
}

export function objectType(members: readonly Code[]): Code {
  return group(members, { open: "{", close: "}", separator: ";", last: ";", padding: " " });
}

export function unionType(members: readonly Code[]): Code {
  if (members.length < 2) return members[0] ?? "never";
  return group(members, { open: "", close: "", separator: " |", lead: "| " });
}

export function conditional(test: string, whenTrue: Code, whenFalse: Code): Code {
  const outcomes = [
    ["? ", whenTrue],
    [": ", whenFalse],
  ];
  return group(outcomes, { open: `${test} `, close: "", separator: "" });
}

export function typeArguments(items: readonly Code[]): Code {
  return group(items, { open: "<", close: ">", separator: "," });
}

/** In parentheses. */
export function operands(operator: "&&" | "||", items: readonly Code[]): Code {
  return group(items, { open: "(", close: ")", separator: ` ${operator}` });
}

export function block(statements: readonly Code[]): Code {
  if (statements.length === 0) return "{}";
  return { items: statements, style: { open: "{", close: "}", separator: "" }, width: Infinity };
}

/** The text of code that stands `depth` levels in. The template indents it. */
export function format(code: Code, depth = 0): string {
  const lines: string[] = [];
  const limit = LINE_WIDTH - depth * INDENT.length;
  let line = "";

  function newLine(indent: string): void {
    lines.push(line.trimEnd());
    line = indent;
  }

  /** @param after The width of what must follow on the same line. */
  function print(node: Code, indent: string, after: number): void {
    if (typeof node === "string") line += node;
    else if (!isGroup(node)) {
      node.forEach((part, at) => print(part, indent, unbrokenWidth(node.slice(at + 1), after)));
    } else if (line.length + node.width + after <= limit) line += oneLine(node);
    else printLines(node, indent);
  }

  function printLines({ items, style }: Group, indent: string): void {
    line += style.open;
    items.forEach((item, at) => {
      const end = style.lead ? "" : at < items.length - 1 ? style.separator : (style.last ?? "");
      newLine(indent + INDENT + (style.lead ?? ""));
      print(item, indent + INDENT, end.length);
      line += end;
    });
    if (style.close) newLine(indent + style.close);
  }

  print(code, "", 0);
  return [...lines, line].join("\n");
}

/** The text for a slot in a template's line. `before` and `after` only count towards its width. */
export function slot(before: string, code: Code, after: string, depth = 0): string {
  const text = format([before, code, after], depth);
  const indent = INDENT.repeat(depth);
  return text.slice(before.length, text.length - after.length).replaceAll("\n", `\n${indent}`);
}

export function oneLine(code: Code): string {
  if (typeof code === "string") return code;
  if (!isGroup(code)) return code.map(oneLine).join("");
  const { open, close, separator, padding = "" } = code.style;
  return (code.text ??=
    open + padding + code.items.map(oneLine).join(`${separator} `) + padding + close);
}

function widthOf(code: Code): number {
  if (typeof code === "string") return code.length;
  return isGroup(code) ? code.width : code.reduce((sum: number, part) => sum + widthOf(part), 0);
}

/** The width up to the first place where a line can end. */
function unbrokenWidth(parts: readonly Code[], after: number): number {
  let width = 0;
  function reachesBreak(code: Code): boolean {
    if (typeof code !== "string" && !isGroup(code)) return code.some(reachesBreak);
    width += typeof code === "string" ? code.length : code.style.open.length;
    return typeof code !== "string";
  }
  return reachesBreak(parts) ? width : width + after;
}

function isGroup(code: Group | readonly Code[]): code is Group {
  return !Array.isArray(code);
}
