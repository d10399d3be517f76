/** Walks over named types. None recurses from one to the next: a chain may be thousands long. */
import type { Protocol } from "./modules.js";
import { isNamed, type NamedType, type Type } from "./types.js";

type Edges = (type: NamedType) => readonly NamedType[];

/** JSON parsers limit nesting, Java's to 1,000 levels, and each definition takes three or more. */
const MAX_NESTED_DEFINITIONS = 64;

/** The types directly within one that has no name. A record's fields do not count. */
export function innerTypes(type: Type): Type[] {
  if (type.kind === "array") return [type.items];
  if (type.kind === "map") return [type.values];
  if (type.kind === "converted") return [type.wire];
  return type.kind === "union" ? type.branches.map((branch) => branch.type) : [];
}

/** The parameters, results and errors of its messages. */
export function messageTypes({ messages }: Pick<Protocol, "messages">): Type[] {
  return messages.flatMap(({ parameters, response, errors }) => [
    ...parameters.map(({ type }) => type),
    response,
    ...errors,
  ]);
}

/** The named types that these are or hold directly, each once, in written order. */
export function namedTypesIn(types: readonly Type[]): NamedType[] {
  const found = new Set<NamedType>();
  function visit(type: Type): void {
    if (isNamed(type)) found.add(type);
    else innerTypes(type).forEach(visit);
  }
  types.forEach(visit);
  return [...found];
}

/** All the named types that these reach, each after those that it uses. Skips and adds to `seen`. */
export function reachedFrom(types: readonly Type[], seen?: Set<NamedType>): NamedType[] {
  return postOrder(namedTypesIn(types), referencesOf, seen).order;
}

/** The named types that a type's definition mentions. */
export function referencesOf(type: NamedType): NamedType[] {
  return type.kind === "record" ? namedTypesIn(type.fields.map((field) => field.type)) : [];
}

/** A protocol's types in their own order or, where that would nest too deep, the used ones first. */
export function protocolTypes(protocol: Protocol): NamedType[] {
  const listed = namedTypesIn([...protocol.types, ...messageTypes(protocol)]);
  const { order, depth } = postOrder(listed, referencesOf);
  return depth > MAX_NESTED_DEFINITIONS ? order : listed;
}

/** For each type, the types whose definitions mention it. */
export function usersAmong(types: readonly NamedType[]): Edges {
  const users = new Map<NamedType, NamedType[]>(types.map((type) => [type, []]));
  for (const type of types) for (const used of referencesOf(type)) users.get(used)?.push(type);
  return (type) => users.get(type) ?? [];
}

/** The records that can contain themselves, by Kosaraju's algorithm. */
export function recursiveTypes(types: readonly NamedType[]): Set<NamedType> {
  const usersOf = usersAmong(types);
  const recursive = new Set<NamedType>();
  const seen = new Set<NamedType>();
  for (const type of reachedFrom(types).reverse()) {
    const component = postOrder([type], usersOf, seen).order;
    if (component.length > 1 || usersOf(type).includes(type)) {
      for (const member of component) recursive.add(member);
    }
  }
  return recursive;
}

/** All that the roots reach, each after what it reaches, and the depth that the walk came to. */
export function postOrder(
  roots: readonly NamedType[],
  edges: Edges,
  seen = new Set<NamedType>(),
): { order: NamedType[]; depth: number } {
  const order: NamedType[] = [];
  const path: { type?: NamedType; rest: Iterator<NamedType> }[] = [{ rest: roots.values() }];
  let depth = 0;
  for (let step = path.at(-1); step !== undefined; step = path.at(-1)) {
    const next = step.rest.next();
    if (next.done) {
      path.pop();
      if (step.type) order.push(step.type);
    } else if (!seen.has(next.value)) {
      seen.add(next.value);
      depth = Math.max(depth, path.length);
      path.push({ type: next.value, rest: edges(next.value).values() });
    }
  }
  return { order, depth };
}
