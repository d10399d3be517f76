/** The names of declared types, and of instances of generic ones. */
import { ts } from "ts-morph";
import type { TypeExpression } from "../model/user-types.js";
import { code, joined, writtenExpression } from "./expressions.js";
import { annotationsOf, tagsNamed, type Annotations } from "./jsdoc.js";
import { isNullish, type Declaration, type Shape } from "./shapes.js";
import { isTypeDeclaration, type Context, type TypeDeclaration } from "./symbols.js";
import type { Written } from "./written.js";

/** A type argument, as part of its instance's name. */
interface Label {
  key: string;
  identifier: string;
  name: string;
  formerNames: string[];
}

/** An instance with a longer name is named as an inline type is. */
const MAX_NAME_LENGTH = 200;

const SCALAR_LABELS: Partial<Record<Shape["kind"], string>> = {
  double: "number",
  int: "Int",
  long: "Long",
  float: "Float",
  bytes: "Uint8Array",
  buffer: "Buffer",
  date: "Date",
  json: "unknown",
};

export function declare(context: Context, node: TypeDeclaration): Declaration {
  const { checker, sources, exports, nameTags } = context;
  const symbol = node.name
    ? checker.getSymbolAtLocation(node.name)
    : checker.getTypeAtLocation(node).symbol;
  const first = symbol?.declarations?.find(isTypeDeclaration) ?? node;
  const namespaces = enclosingNamespaces(first);
  const annotations = annotationsOf(first, sources);
  const inherited = namespaces.toReversed().map((outer) => annotationsOf(outer, sources));
  const identifier = first.name?.text ?? "Default";
  return {
    key: `${first.getSourceFile().fileName}:${first.pos}`,
    identifier,
    name: nameTags.name(annotations) ?? identifier,
    formerNames: nameTags.formerNames(annotations),
    scope: namespaces.map(({ name }) => name.text),
    annotations: withNamespaceTags(annotations, inherited),
    expression: symbol && exports.expression(symbol),
    location: sources.locate(first),
    generic: false,
    provisional: false,
  };
}

function enclosingNamespaces(node: ts.Node): ts.ModuleDeclaration[] {
  const outer = ts.findAncestor(node.parent, ts.isModuleDeclaration);
  const isNamespace = outer && ts.isIdentifier(outer.name) && outer.name.text !== "global";
  return isNamespace ? [...enclosingNamespaces(outer), outer] : [];
}

function withNamespaceTags({ doc, tags }: Annotations, outer: Annotations[]): Annotations {
  return { doc, tags: [...tags, ...outer.flatMap((one) => tagsNamed(one, "namespace"))] };
}

interface TypeArgument {
  shape: Shape | undefined;
  written: Written | undefined;
}

/** `Page_Order`; nothing if an argument has no name that would outlast a change to its members. */
export function instantiate(
  context: Context,
  generic: Declaration,
  typeArguments: TypeArgument[],
): Declaration | undefined {
  if (typeArguments.length === 0) return generic;
  const label = combine([generic, ...typeArguments.map(({ shape }) => shape && labelOf(shape))]);
  if (label === undefined) return undefined;
  const expressions = typeArguments.map(
    ({ shape, written }): TypeExpression | undefined =>
      writtenExpression(context, written) ?? shape?.declaration?.expression,
  );
  const expression = code`${generic.expression}<${joined(expressions, ", ")}>`;
  return { ...generic, ...label, expression, generic: true };
}

export function labelOf(shape: Shape, depth = 0): Label | undefined {
  const inner = (child: Shape): Label | undefined => labelOf(child, depth + 1);
  if (shape.declaration) return shape.declaration;
  if (depth > 8) return undefined;
  switch (shape.kind) {
    case "array":
    case "set":
      return combine([inner(shape.item()), word(shape.kind)]);
    case "map":
      return combine([inner(shape.key()), inner(shape.item()), word("map")]);
    case "union": {
      if (shape.members.length === 0) return word("never");
      const present = shape.members.filter((member) => !isNullish(member));
      const absent = shape.members.filter(isNullish).map(({ kind }) => `or_${kind}`);
      return present.length === 1
        ? combine([inner(present[0]!), ...absent.sort().map(word)])
        : undefined;
    }
    case "converted":
      return shape.plain
        ? inner(shape.plain)
        : { ...word(shape.conversion.name), key: shape.owner?.key ?? shape.id };
    case "literal":
    case "object":
    case "tuple":
    case "invalid":
      return undefined;
    default:
      return word(SCALAR_LABELS[shape.kind] ?? shape.kind);
  }
}

const word = (text: string): Label => ({
  key: text,
  identifier: text,
  name: text,
  formerNames: [],
});

function combine(parts: (Label | undefined)[]): Label | undefined {
  if (!parts.every((part) => part !== undefined)) return undefined;
  const name = parts.map((part) => part.name).join("_");
  if (name.length > MAX_NAME_LENGTH) return undefined;
  const key = `(${parts.map((part) => part.key).join(",")})`;
  const names = parts.map((part) => part.name);
  const formerNames = parts.flatMap((part, index) =>
    part.formerNames.map((former) =>
      names.with(index, index === 0 ? former : former.split(".").at(-1)!).join("_"),
    ),
  );
  return { key, name, formerNames, identifier: parts.map((part) => part.identifier).join("_") };
}
