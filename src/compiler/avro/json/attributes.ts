import type { Node, NodeType } from "jsonc-parser";
import type { JsonObject } from "../../../codec/json.js";
import type { Diagnostics, Location, SourceFile } from "../../diagnostics.js";
import { didYouMean } from "../../suggest.js";
import type { Located } from "../syntax.js";
import { locate, membersOf, valueOf } from "./tree.js";

export interface JsonContext {
  file: SourceFile;
  diagnostics: Diagnostics;
}

const NOUNS: Partial<Record<NodeType, string>> = {
  object: "an object",
  array: "an array",
  string: "a string",
  number: "a number",
  boolean: "true or false",
};

/** A JSON object of Avro's, such as a field. Reports members that are missing or of a wrong type. */
export class Attributes {
  readonly location: Location;
  readonly #members: Map<string, Node>;
  readonly #what: string;
  readonly #context: JsonContext;

  static of(node: Node, what: string, context: JsonContext): Attributes | undefined {
    if (node.type === "object") return new Attributes(node, what, context);
    context.diagnostics.error(locate(node, context.file), `a ${what} must be a JSON object`);
    return undefined;
  }

  private constructor(node: Node, what: string, context: JsonContext) {
    this.location = locate(node, context.file);
    this.#members = membersOf(node);
    this.#what = what;
    this.#context = context;
  }

  optional(key: string, type?: NodeType): Node | undefined {
    const node = this.#members.get(key);
    if (!node || !type || node.type === type) return node;
    const { file, diagnostics } = this.#context;
    diagnostics.error(locate(node, file), `"${key}" must be ${NOUNS[type]}`);
    return undefined;
  }

  required(key: string, type?: NodeType): Node | undefined {
    if (!this.#members.has(key)) {
      const misspelt = [...this.#members.keys()].find((other) => didYouMean(other, [key]));
      const help = misspelt ? `did you mean "${key}" for "${misspelt}"?` : `add "${key}"`;
      this.#context.diagnostics.error(this.location, `this ${this.#what} has no "${key}"`, help);
    }
    return this.optional(key, type);
  }

  /** As in Java, a `doc` or a `namespace` that is no string counts as absent. */
  lenientText(key: string): string | undefined {
    const node = this.#members.get(key);
    return node?.type === "string" ? node.value : undefined;
  }

  text(node: Node | undefined): Located<string> | undefined {
    return node && { value: node.value, location: locate(node, this.#context.file) };
  }

  texts(array: Node | undefined): Located<string>[] {
    const { file, diagnostics } = this.#context;
    return (array?.children ?? []).flatMap((node) => {
      if (node.type === "string") return this.text(node)!;
      diagnostics.error(locate(node, file), "expected a string");
      return [];
    });
  }

  aliases(): string[] {
    return this.texts(this.optional("aliases", "array")).map(({ value }) => value);
  }

  properties(reserved: string[]): JsonObject {
    const others = [...this.#members].filter(([key]) => !reserved.includes(key));
    const { text } = this.#context.file;
    return Object.fromEntries(others.map(([key, node]) => [key, valueOf(node, text)]));
  }
}
