/** Classes that extend `Error`, and which of their members are sent. */
import { ts } from "ts-morph";
import { scalar, type Property } from "./shapes.js";
import { basesOf, builtInName, isBuiltIn, type Context } from "./symbols.js";

/** How many classes lie between a type and `Error`, if it extends that. */
export function errorDepth(context: Context, type: ts.Type): number | undefined {
  const line = lineage(context, type);
  return line && line.length - 1;
}

/** The type and its bases, up to one of JavaScript's own errors. */
function lineage(context: Context, type: ts.Type): ts.Type[] | undefined {
  if (builtInName(context, type)?.endsWith("Error")) return [type];
  const bases = type.isIntersection() ? type.types : basesOf(context.checker, type);
  const rest = bases.map((base) => lineage(context, base)).find(Boolean);
  return rest && [type, ...rest];
}

/** Methods stay with the class, which both sides have. */
export function isErrorField(context: Context, property: ts.Symbol): boolean {
  const isCode = property.flags & (ts.SymbolFlags.Method | ts.SymbolFlags.Accessor);
  return !isCode && property.name !== "message" && !isBuiltIn(context, property);
}

/** What to write in place of a `#private` field. */
export function exposeField(owner: ts.Type, { name }: ts.Symbol): string {
  if (name === "#private") {
    return "declare a class of your own with ordinary properties, or export a conversion for this one";
  }
  const readsIt = (node: ts.Node): boolean => ts.isPrivateIdentifier(node) && node.text === name;
  const getter = gettersOf(owner).find((node) => contains(node, readsIt));
  if (getter === undefined) return "make it an ordinary property";
  const key = getter.name.getText();
  return `replace "${name}" and its getter with the property "readonly ${key}", or rename it to "private _${key}"`;
}

/** An error is rebuilt from its fields, so a getter that looks elsewhere, as in a WeakMap, finds nothing. */
export function warnOfHiddenState(context: Context, type: ts.Type): void {
  const looksElsewhere = ({ kind, parent }: ts.Node): boolean => {
    if (kind !== ts.SyntaxKind.ThisKeyword) return false;
    if (ts.isCallExpression(parent)) return true;
    const key = ts.isPropertyAccessExpression(parent) ? parent.name.text : "";
    return key === "cause" && isBuiltIn(context, type.getProperty(key));
  };
  for (const getter of gettersOf(type).filter((node) => contains(node, looksElsewhere))) {
    const key = getter.name.getText();
    context.sources.advise(
      context.sources.locate(getter),
      `"${type.symbol.name}.${key}" is not sent, and its getter may read what is not sent either`,
      `replace the getter with the property "readonly ${key}"`,
    );
  }
}

function gettersOf(type: ts.Type): ts.GetAccessorDeclaration[] {
  return type
    .getProperties()
    .flatMap(({ declarations }) => declarations?.filter(ts.isGetAccessor) ?? []);
}

/** The members of `Error` itself that are sent. `stack` and `cause` never are. */
export function inheritedFields(context: Context, type: ts.Type): Property[] {
  const text = (key: string): Property => ({ key, shape: scalar("string"), optional: false });
  const classes = lineage(context, type)!;
  const builtIn = classes.pop()!;
  if (!isBuiltIn(context, type.getProperty("name")) || !classes.some(maySetName)) {
    return [text("message")];
  }
  // With the default, a constructor may start to set the name and break no peer.
  return [text("message"), { ...text("name"), default: builtIn.symbol.name }];
}

/** Whether the constructor may set `name`. Assumed if it has no body, as in a `.d.ts` file. */
function maySetName(type: ts.Type): boolean {
  const members = type.getSymbol()?.declarations?.find(ts.isClassLike)?.members ?? [];
  const constructor = [...members].findLast(ts.isConstructorDeclaration);
  return constructor !== undefined && (!constructor.body || contains(constructor.body, setsName));
}

/** `this.name = …`, or a call such as `Object.assign(this, { name })`. */
function setsName(node: ts.Node): boolean {
  if (ts.isCallExpression(node)) {
    const [target, ...others] = node.arguments;
    return target?.kind === ts.SyntaxKind.ThisKeyword && others.some(givesName);
  }
  return (
    ts.isBinaryExpression(node) &&
    node.operatorToken.kind === ts.SyntaxKind.EqualsToken &&
    /\bthis\b.*(\.name|\[["']name["']\])$/.test(node.left.getText())
  );
}

function givesName(argument: ts.Expression): boolean {
  const keys = ts.isObjectLiteralExpression(argument)
    ? argument.properties.flatMap(({ name }) => name ?? [])
    : [argument];
  return keys.some((key) => /^["']?name["']?$/.test(key.getText()));
}

function contains(node: ts.Node, matches: (node: ts.Node) => boolean): boolean {
  return matches(node) || Boolean(ts.forEachChild(node, (child) => contains(child, matches)));
}

/** An interface is plain data, so one that extends `Error` has the field `stack`. */
export function warnOfStack(context: Context, type: ts.Type, node: ts.Node): void {
  const stack = type.getProperty("stack");
  if (stack === undefined || !isBuiltIn(context, stack) || isBuiltIn(context, type.symbol)) return;
  context.sources.advise(
    context.sources.locate(node),
    `"${type.symbol.name}" extends Error, so its stack trace is sent`,
    "write a class that extends Error, or an interface without stack",
  );
}
