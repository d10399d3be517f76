/** JSON with comments, as a tree with positions. */
import { createScanner, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Node, ParseError } from "jsonc-parser";
import type { Json } from "../../../codec/json.js";
import type { Diagnostics, Location, SourceFile } from "../../diagnostics.js";
import { exactInteger, MAX_NESTING } from "../syntax.js";

type Problem = [message: string, help?: string];

const PROBLEMS: Partial<Record<ReturnType<typeof printParseErrorCode>, Problem>> = {
  InvalidSymbol: ["this is not JSON", 'write keys and text in straight double quotes: "text"'],
  InvalidNumberFormat: ["this is not a number"],
  UnexpectedEndOfNumber: ["this number is incomplete"],
  PropertyNameExpected: ["expected a key in double quotes"],
  ValueExpected: ["expected a JSON value"],
  ColonExpected: ['expected ":"', 'add ":" after the key'],
  CommaExpected: ['expected ","', "add a comma before this, or close the bracket before it"],
  CloseBraceExpected: ['expected "}"', "close the object"],
  CloseBracketExpected: ['expected "]"', "close the array"],
  EndOfFileExpected: ["expected the end of the file", "put several schemas in one array: […]"],
  UnexpectedEndOfComment: ["this comment is never closed", 'end it with "*/"'],
  UnexpectedEndOfString: ["this string is never closed", "write a line break in it as \\n"],
  InvalidUnicode: ["this string has a \\u without four hex digits"],
  InvalidEscapeCharacter: ["this string has an unknown escape", "write a backslash as \\\\"],
  InvalidCharacter: ["this string has a control character", "escape it, as in \\t"],
};

export function parseJsonTree(file: SourceFile, diagnostics: Diagnostics): Node | undefined {
  if (file.text.trim() === "") {
    diagnostics.error({ file, start: 0, end: 0 }, "the file is empty", "fill it, or delete it");
    return undefined;
  }
  const tooDeep = offsetBeyondNesting(file.text);
  if (tooDeep !== undefined) {
    const location = { file, start: tooDeep, end: tooDeep + 1 };
    diagnostics.error(location, `nested deeper than ${MAX_NESTING} levels`);
    return undefined;
  }
  const errors: ParseError[] = [];
  const tree = parseTree(file.text, errors);
  let previous = -1;
  for (const { error, offset, length } of errors) {
    if (offset === previous) continue;
    previous = offset;
    const code = printParseErrorCode(error);
    const location = { file, start: offset, end: offset + length };
    const isAfterComma = /^(Value|PropertyName)Expected$/.test(code) && endsList(file.text, offset);
    const problem: Problem = isAfterComma
      ? ["JSON allows no comma before a closing bracket", "remove the last comma"]
      : (PROBLEMS[code] ?? ["this is not JSON"]);
    diagnostics.error(location, ...problem);
    // After any other error the parser has lost its place, and further reports would mislead.
    if (!isAfterComma && code !== "CommaExpected") break;
  }
  return errors.length === 0 ? tree : undefined;
}

export function locate({ offset, length }: Node | ParseError, file: SourceFile): Location {
  return { file, start: offset, end: offset + length };
}

function endsList(text: string, offset: number): boolean {
  return /,\s*[}\]]$/.test(text.slice(Math.max(0, offset - 200), offset + 1));
}

/** The parser recurses, so the depth is measured first. */
function offsetBeyondNesting(text: string): number | undefined {
  const scanner = createScanner(text, true);
  const closers: string[] = [];
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const first = text[scanner.getTokenOffset()];
    if (first === "{" || first === "[") closers.push(first === "{" ? "}" : "]");
    else if (first === closers.at(-1)) closers.pop();
    if (closers.length > MAX_NESTING) return scanner.getTokenOffset();
  }
  return undefined;
}

/** An object's members. Of two with one key, the last counts. */
export function membersOf(node: Node): Map<string, Node> {
  return new Map(node.children!.map(({ children }) => [children![0]!.value, children![1]!]));
}

/** Integers are read from the text, as a double would round those beyond 2^53. */
export function valueOf(node: Node, text: string): Json {
  if (node.type === "array") return node.children!.map((item) => valueOf(item, text));
  if (node.type === "object") {
    return Object.fromEntries(
      [...membersOf(node)].map(([key, item]) => [key, valueOf(item, text)]),
    );
  }
  const written = text.slice(node.offset, node.offset + node.length);
  return /^-?\d{1,400}$/.test(written) ? exactInteger(BigInt(written)) : node.value;
}
