/** Avro's JSON: schemas (`.avsc`) and protocols (`.avpr`). */
import type { Node } from "jsonc-parser";
import type { Json } from "../../../codec/json.js";
import type { Diagnostics, Location, SourceFile } from "../../diagnostics.js";
import { fullName } from "../../model/types.js";
import type {
  Definition,
  Document,
  FieldNode,
  Located,
  MessageNode,
  Reference,
  TypeNode,
} from "../syntax.js";
import { isPrimitive, RESERVED, splitName } from "../syntax.js";
import { Attributes, type JsonContext } from "./attributes.js";
import { locate, membersOf, parseJsonTree, valueOf } from "./tree.js";

const FLOAT_TEXT = /^[+-]?(?:NaN|Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?[fFdD]?)$/;

/** Always gives a document: after errors, it holds what could be read. */
export function parseJson(
  source: SourceFile,
  format: "schema" | "protocol",
  diagnostics: Diagnostics,
): Document {
  const document: Document = { source, format, items: [] };
  const tree = parseJsonTree(source, diagnostics);
  if (!tree) return { ...document, unreadable: true };
  const parser = new Parser(document, diagnostics);
  if (format === "protocol") parser.protocol(tree);
  else parser.schema(tree);
  return document;
}

class Parser {
  readonly #document: Document;
  readonly #innerFirst: Document["items"] = [];
  readonly #context: JsonContext;

  constructor(document: Document, diagnostics: Diagnostics) {
    this.#document = document;
    document.innerFirst = this.#innerFirst;
    this.#context = { file: document.source, diagnostics };
  }

  schema(node: Node): void {
    const members = node.type === "object" ? membersOf(node) : undefined;
    if (members?.has("protocol") && !members.has("type")) {
      const message = "this is a protocol, not a schema";
      this.#context.diagnostics.error(this.#at(node), message, 'end the file\'s name in ".avpr"');
      return;
    }
    const main = this.#type(node, "");
    if (main) this.#document.main = main;
  }

  protocol(node: Node): void {
    const json = Attributes.of(node, "protocol", this.#context);
    const written = json?.text(json.required("protocol", "string"));
    if (!json || !written) return;
    const { name, namespace } = splitName(written.value, json.lenientText("namespace") ?? "");
    const doc = json.lenientText("doc");
    const properties = json.properties(RESERVED.protocol);
    this.#document.protocol = { name, namespace, location: written.location, doc, properties };
    for (const type of json.optional("types", "array")?.children ?? []) this.#type(type, namespace);
    // Java lets an empty array stand for no messages.
    if (json.optional("messages")?.children?.length === 0) return;
    for (const member of json.optional("messages", "object")?.children ?? []) {
      const [key, message] = member.children!;
      this.#message(json.text(key)!, message!, namespace);
    }
  }

  #message({ value: name, location }: Located<string>, node: Node, namespace: string): void {
    const json = Attributes.of(node, "message", this.#context);
    if (!json) return;
    const parameters = this.#fields(json.required("request", "array"), namespace);
    const oneWay = json.optional("one-way", "boolean")?.value === true;
    const response = oneWay ? json.optional("response") : json.required("response");
    const message: MessageNode = {
      kind: "message",
      name,
      location,
      doc: json.lenientText("doc"),
      properties: json.properties(RESERVED.message),
      parameters,
      response: this.#type(response, namespace) ?? { kind: "null", properties: {}, location },
      errors: json.texts(json.optional("errors", "array")).map((it) => reference(it, namespace)),
      oneWay,
    };
    this.#document.items.push(message);
    this.#innerFirst.push(message);
  }

  #type(node: Node | undefined, namespace: string): TypeNode | undefined {
    if (!node) return undefined;
    const location = this.#at(node);
    if (node.type === "object") return this.#typeObject(node, namespace);
    if (node.type === "array") {
      const branches = node.children!.flatMap((branch) => this.#type(branch, namespace) ?? []);
      return { kind: "union", branches, location };
    }
    if (node.type === "string") {
      const value: string = node.value;
      if (isPrimitive(value)) return { kind: value, properties: {}, location };
      return reference({ value, location }, namespace);
    }
    const help = node.type === "null" ? 'write "null" in quotes' : 'write a name, such as "int"';
    this.#context.diagnostics.error(location, `expected a type, found ${node.value}`, help);
    return undefined;
  }

  #typeObject(node: Node, namespace: string): TypeNode | undefined {
    const json = Attributes.of(node, "type", this.#context)!;
    const written = json.text(json.required("type", "string"));
    if (!written) return undefined;
    const { value: kind } = written;
    if (["record", "error", "enum", "fixed"].includes(kind)) {
      return this.#definition(Attributes.of(node, kind, this.#context)!, kind, namespace);
    }
    const common = { properties: json.properties(RESERVED.type), location: json.location };
    if (isPrimitive(kind)) return { kind, ...common };
    if (kind !== "array" && kind !== "map") return reference(written, namespace);
    const element = this.#type(json.required(kind === "array" ? "items" : "values"), namespace);
    return element && { kind, element, ...common };
  }

  #definition(json: Attributes, kind: string, enclosing: string): Reference | undefined {
    const written = json.text(json.required("name", "string"));
    if (!written) return undefined;
    const base = {
      ...splitName(written.value, json.lenientText("namespace") ?? enclosing),
      location: written.location,
      doc: json.lenientText("doc"),
      aliases: json.aliases(),
      properties: json.properties(kind === "enum" ? RESERVED.enum : RESERVED.type),
    };
    const { items } = this.#document;
    const index = items.length;
    if (kind === "enum") {
      const symbols = json.texts(json.required("symbols", "array"));
      const fallback = json.optional("default");
      const symbol = json.text(fallback?.type === "string" ? fallback : undefined);
      items.push({ ...base, kind, symbols, default: symbol });
    } else if (kind === "fixed") {
      items.push({ ...base, kind, size: this.#size(json) });
    } else {
      const record: Definition = { ...base, kind: "record", isError: kind === "error", fields: [] };
      items.push(record);
      record.fields = this.#fields(json.required("fields", "array"), base.namespace);
    }
    this.#innerFirst.push(items[index]!);
    return reference({ value: fullName(base), location: base.location }, "");
  }

  #size(json: Attributes): number {
    const node = json.required("size", "number");
    if (!node) return 0;
    if (Number.isInteger(node.value) && node.value >= 0 && node.value < 2 ** 31) return node.value;
    const message = '"size" must be a whole number from 0 to 2147483647';
    this.#context.diagnostics.error(this.#at(node), message);
    return 0;
  }

  #fields(array: Node | undefined, namespace: string): FieldNode[] {
    return (array?.children ?? []).flatMap((node) => this.#field(node, namespace) ?? []);
  }

  #field(node: Node, namespace: string): FieldNode | undefined {
    const json = Attributes.of(node, "field", this.#context);
    if (!json) return undefined;
    const name = json.text(json.required("name", "string"));
    const type = this.#type(json.required("type"), namespace);
    if (!name || !type) return undefined;
    const misplaced = json.optional("logicalType");
    if (misplaced && "properties" in type && !("logicalType" in type.properties)) {
      const help = `put it in the type: "type": { "type": "${type.kind}", "logicalType": … }`;
      const message = 'a "logicalType" on a field has no effect';
      this.#context.diagnostics.warning(this.#at(misplaced), message, help);
    }
    return {
      name: name.value,
      location: name.location,
      doc: json.lenientText("doc"),
      type,
      default: this.#default(json.optional("default"), type),
      aliases: json.aliases(),
      order: json.text(json.optional("order", "string")),
      properties: json.properties(RESERVED.field),
    };
  }

  /** JSON has no NaN, so Java reads the default of a float or a double from a string too. */
  #default(node: Node | undefined, { kind }: TypeNode): Located<Json> | undefined {
    if (!node) return undefined;
    const value = valueOf(node, this.#context.file.text);
    const isFloatText =
      (kind === "float" || kind === "double") &&
      typeof value === "string" &&
      FLOAT_TEXT.test(value);
    return { value: isFloatText ? parseFloat(value) : value, location: this.#at(node) };
  }

  #at(node: Node): Location {
    return locate(node, this.#context.file);
  }
}

function reference({ value: name, location }: Located<string>, namespace: string): Reference {
  return { kind: "reference", name, namespace, location };
}
