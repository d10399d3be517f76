/** Turns resolved syntax into the model's types. */
import type { Json, JsonObject } from "../../codec/json.js";
import { getOrAdd } from "../collections.js";
import type { Diagnostics, Location } from "../diagnostics.js";
import type { Documented, EnumType, Field, NamedType, Type } from "../model/types.js";
import { fullName, wireOf } from "../model/types.js";
import { didYouMean } from "../suggest.js";
import { checkDefault } from "./defaults.js";
import type { LogicalTypes } from "./logical-types.js";
import { checkNames, checkTypeName } from "./names.js";
import type { Resolver } from "./resolver.js";
import type { Definition, Document, FieldNode, TypeNode } from "./syntax.js";
import { splitName } from "./syntax.js";
import { branchName, unionOf } from "./unions.js";
import type { UnknownNames } from "./unknown-names.js";

/** Arrays, maps and unions directly inside one another. */
const MAX_TYPE_NESTING = 100;

export interface LoweringContext {
  resolver: Resolver;
  unknownNames: UnknownNames;
  logicalTypes: LogicalTypes;
  diagnostics: Diagnostics;
}

/** Where a type is written. */
export interface Site {
  document: Document;
  /** For diagnostics, as in `field "Order.total"`. */
  place: string;
}

export class TypeLowering {
  readonly #context: LoweringContext;
  readonly #named = new Map<Definition, NamedType>();
  readonly #defaults = new Map<Field, Location>();

  constructor(context: LoweringContext) {
    this.#context = context;
  }

  /** A record has no fields until `complete`, so a chain of references takes no stack. */
  named(definition: Definition): NamedType {
    return getOrAdd(this.#named, definition, () => this.#declare(definition));
  }

  complete(definition: Definition, document: Document): NamedType {
    const type = this.named(definition);
    if (type.kind === "record" && definition.kind === "record") {
      type.fields = this.fields(definition.fields, { document, owner: type.name, what: "field" });
    }
    return type;
  }

  /** Leaves out those whose type is in error. */
  fields(nodes: FieldNode[], of: { document: Document; owner: string; what: string }): Field[] {
    const { document, owner, what } = of;
    checkNames(nodes, what, this.#context.diagnostics);
    return nodes.flatMap((node) => {
      const type = this.type(node.type, { document, place: `${what} "${owner}.${node.name}"` });
      return type ? this.#field(node, type) : [];
    });
  }

  /** Gives nothing after an error. */
  type(node: TypeNode, site: Site, depth = 0): Type | undefined {
    const { resolver, unknownNames, logicalTypes, diagnostics } = this.#context;
    if (depth > MAX_TYPE_NESTING) {
      const message = `types are nested deeper than ${MAX_TYPE_NESTING} levels`;
      diagnostics.error(node.location, message, "put the inner part in a record");
      return undefined;
    }
    if (node.kind === "reference") {
      const target = resolver.targets.get(node);
      if (!target) unknownNames.report(node, site.document, site.place);
      return target && this.named(target);
    }
    if (node.kind === "union") return this.#union(node.branches, site, depth);
    const { properties } = node;
    if (!("element" in node)) return logicalTypes.primitive(node);
    const element = this.type(node.element, site, depth + 1);
    if (!element) return undefined;
    return node.kind === "array"
      ? { kind: "array", items: element, view: "array", properties }
      : { kind: "map", values: element, view: "object", properties };
  }

  /** Call it last: a default may hold a record that is defined anywhere. */
  checkDefaults(): void {
    for (const [field, location] of this.#defaults) {
      checkDefault(field, location, this.#context.diagnostics);
    }
  }

  #declare(definition: Definition): NamedType {
    checkTypeName(definition, this.#context.diagnostics);
    const { name, namespace, location, properties } = definition;
    const aliases = definition.aliases.map((alias) => fullName(splitName(alias, namespace)));
    const base = { name, namespace, location, properties, ...documentation(definition) };
    const common = { ...base, aliases: [...new Set(aliases)] };
    if (definition.kind === "enum")
      return { ...common, kind: "enum", ...this.#symbols(definition) };
    if (definition.kind === "record") {
      const view = definition.isError ? ({ as: "error" } as const) : ({ as: "object" } as const);
      return { ...common, kind: "record", fields: [], view };
    }
    const logical = this.#context.logicalTypes.fixed(definition);
    return { ...common, kind: "fixed", size: definition.size, ...logical };
  }

  #symbols(definition: Definition & { kind: "enum" }): Pick<EnumType, "symbols" | "default"> {
    const { diagnostics } = this.#context;
    const located = definition.symbols.map(({ value, location }) => ({ name: value, location }));
    checkNames(located, "symbol", diagnostics);
    const names = located.map(({ name }) => name);
    const symbols = names.map((name) => ({ name, value: name }));
    if (!definition.default) return { symbols };
    const { value, location } = definition.default;
    if (!names.includes(value)) {
      const help = didYouMean(value, names) ?? "add it, or name one of the symbols";
      diagnostics.error(location, `"${value}" is not a symbol of "${definition.name}"`, help);
    }
    return { symbols, default: value };
  }

  #field(node: FieldNode, type: Type): Field {
    const { name, location, properties } = node;
    const field: Field = {
      name,
      key: name,
      type,
      presence: node.default ? "defaulted" : "required",
      aliases: [...new Set(node.aliases)],
      location,
      properties,
      ...documentation(node),
    };
    if (node.default) {
      field.default = node.default.value;
      this.#defaults.set(field, node.default.location);
    }
    if (
      properties.logicalType !== undefined &&
      !logicalNames(type).includes(properties.logicalType)
    ) {
      const message = `the logical type of "${name}" is ignored, as it is on the field`;
      const help = 'put it on the type: "type": { "type": …, "logicalType": … }';
      this.#context.diagnostics.warning(location, message, help);
    }
    const order = node.order?.value.toLowerCase() ?? "ascending";
    if (order === "descending" || order === "ignore") field.order = order;
    else if (order !== "ascending") {
      const help = 'write "ascending", "descending" or "ignore"';
      this.#context.diagnostics.error(node.order!.location, `unknown order "${order}"`, help);
    }
    return field;
  }

  #union(nodes: TypeNode[], site: Site, depth: number): Type | undefined {
    const { diagnostics, logicalTypes } = this.#context;
    const branches = new Map<string, Type>();
    for (const node of nodes) {
      const type = this.type(node, site, depth + 1);
      if (!type) continue;
      const name = branchName(type);
      if (type.kind === "union") {
        const help = "list its branches in the outer union";
        diagnostics.error(node.location, "a union cannot hold a union directly", help);
      } else if (branches.has(name)) {
        const help = "remove one, or wrap it in a record";
        diagnostics.error(node.location, `this union has two branches of type "${name}"`, help);
      } else {
        branches.set(name, type);
      }
    }
    return branches.size === nodes.length
      ? unionOf([...branches.values()], logicalTypes)
      : undefined;
  }
}

function logicalNames(type: Type): unknown[] {
  const wire = wireOf(type);
  if (wire.kind !== "union") return [wire.properties.logicalType];
  return wire.branches.flatMap((branch) => logicalNames(branch.type));
}

export function documentation(node: {
  doc: string | undefined;
  properties: JsonObject;
}): Documented {
  const { doc, properties } = node;
  const deprecated = deprecation(properties.deprecated, doc);
  return { ...(doc !== undefined && { doc }), ...(deprecated !== undefined && { deprecated }) };
}

function deprecation(property: Json | undefined, doc = ""): string | undefined {
  if (property === true || property === "true") return "";
  if (typeof property === "string" && property !== "false") return property;
  return /(?:^|\s)@deprecated\b(.*)/.exec(doc)?.[1]!.trim();
}
