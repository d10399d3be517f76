/** Makes a module of each file. */
import { parse } from "node:path";
import type { Diagnostics } from "../diagnostics.js";
import type { Message, Module, Protocol, TypeAlias } from "../model/modules.js";
import { fullName, isNamed, type NamedType, type Type } from "../model/types.js";
import { describePlace } from "../positions.js";
import type { Files } from "./files.js";
import { lowerMessages, withKeys } from "./lower-messages.js";
import { documentation, type LoweringContext, TypeLowering } from "./lower-types.js";
import type { Resolver } from "./resolver.js";
import type { Document, Heading, MessageNode } from "./syntax.js";

/** What a file stands for: a protocol, a schema, or else the types that it defines and imports. */
export type Contents = { protocol: Protocol } | { schema: Type | NamedType[] };

export class ModuleBuilder {
  readonly #files: Files;
  readonly #resolver: Resolver;
  readonly #diagnostics: Diagnostics;
  readonly #types: TypeLowering;
  readonly #messages = new Map<MessageNode, Message>();
  readonly #contents = new Map<Document, Contents>();

  constructor(files: Files, context: LoweringContext) {
    this.#files = files;
    this.#resolver = context.resolver;
    this.#diagnostics = context.diagnostics;
    this.#types = new TypeLowering(context);
  }

  build(): Module[] {
    const { documents } = this.#files;
    for (const document of documents) {
      const context = { document, types: this.#types, diagnostics: this.#diagnostics };
      for (const [node, message] of lowerMessages(context)) this.#messages.set(node, message);
    }
    const modules = documents.map((document) => this.#module(document));
    this.#types.checkDefaults();
    return modules;
  }

  contentsOf(document: Document): Contents {
    return this.#contents.get(document) ?? { schema: this.#gather(document).types };
  }

  #module(document: Document): Module {
    const { source, protocol: heading, main } = document;
    const definitions = this.#resolver.definedIn(document);
    const types = definitions.map((definition) => this.#types.complete(definition, document));
    const protocols = heading ? [this.#protocol(heading, document)] : [];
    const schema = main && this.#types.type(main, { document, place: "the schema" });
    const aliases: TypeAlias[] = [];
    if (schema && !isNamed(schema)) {
      aliases.push({ name: nameAfterFile(source.path), type: schema, location: main.location });
    }
    if (schema) this.#contents.set(document, { schema });
    return { source, language: "avro", types, aliases, protocols };
  }

  #protocol(heading: Heading, document: Document): Protocol {
    const { name, namespace, location, properties } = heading;
    if (!name) this.#diagnostics.error(location, "the protocol's name is empty", "give it a name");
    const members = this.#gather(document);
    const protocol = {
      name,
      namespace,
      location,
      properties,
      ...documentation(heading),
      ...members,
    };
    this.#contents.set(document, { protocol });
    return protocol;
  }

  /** A file's types and messages, with each import in its place the first time that it is met. */
  #gather(root: Document): Pick<Protocol, "types" | "messages"> {
    const types = new Map<string, NamedType>();
    const messages = new Map<string, Message>();
    const visited = new Set([root]);
    const stack = [{ document: root, items: root.items.values(), takesMessages: true }];
    for (let top; (top = stack.at(-1));) {
      const item = top.items.next().value;
      if (!item) {
        stack.pop();
      } else if (item.kind === "import") {
        const target = this.#files.target(item);
        if (!target || visited.has(target)) continue;
        visited.add(target);
        // Messages travel from protocol to protocol only.
        const takesMessages = top.takesMessages && target.protocol !== undefined;
        stack.push({
          document: target,
          items: (target.innerFirst ?? target.items).values(),
          takesMessages,
        });
      } else if (item.kind === "message") {
        if (top.takesMessages) this.#addMessage(this.#messages.get(item)!, messages);
      } else if (!types.has(fullName(item))) {
        types.set(fullName(item), this.#types.named(this.#resolver.original(item, top.document)));
      }
    }
    return { types: [...types.values()], messages: withKeys(messages) };
  }

  #addMessage(message: Message, messages: Map<string, Message>): void {
    const { name, location } = message;
    const earlier = messages.get(name);
    if (earlier && earlier.location.file !== location.file) {
      const text = `"${name}" replaces the message at ${describePlace(earlier, message)}`;
      this.#diagnostics.warning(location, text, "rename one to keep both");
    }
    messages.set(name, message);
  }
}

/** `order-event.avsc` gives `OrderEvent`. */
function nameAfterFile(path: string): string {
  const words = parse(path.normalize()).name.match(/[\p{L}\p{Nd}]+/gu) ?? ["Schema"];
  const name = words.map((word) => word.replace(/^./u, (first) => first.toUpperCase())).join("");
  return /^\p{L}/u.test(name) ? name : `_${name}`;
}
