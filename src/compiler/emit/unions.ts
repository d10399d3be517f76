/** The functions that write and read unions. */
import type { Guard } from "../model/guards.js";
import { isError, type Branch, type UnionType } from "../model/types.js";
import { allocate, branchSize } from "./allocation.js";
import { block, call, object, type Code } from "./code.js";
import type { Bodies, Coders } from "./coders.js";
import { guardCondition, passesAll } from "./guards.js";
import { expectation } from "./labels.js";
import type { Scope } from "./scope.js";
import { quote, quoteSentence } from "./syntax.js";

export function unionBodies(type: UnionType, coders: Coders): Bodies {
  return { write: writeUnion(type, coders), read: readUnion(type, coders) };
}

/** A branch's value as the union holds it. */
export function tagged({ type, tag }: Branch, value: Code, scope: Scope): Code {
  if (!tag) return value;
  const marker = `$type: ${quote(tag.name)}`;
  if (tag.style === "box") return object([marker, ["value: ", value]]);
  if (isError(type)) {
    return call(`${scope.global("Object")}.assign`, value, `{ ${marker} as const }`);
  }
  return object([marker, ["...", value]]);
}

/** A flat list of `if`s: a chain of hundreds of `else if`s would overflow a compiler's stack. */
function writeUnion(type: UnionType, coders: Coders): Code[] {
  const statements: Code[] = [];
  for (const { guard, branch } of type.selection) {
    const index = `writer.index(${branch});`;
    const chosen = type.branches[branch]!;
    if (passesAll(guard)) return [...statements, index, [writeBranch(chosen, coders), ";"]];
    const action =
      chosen.type.kind === "null" && !chosen.tag && passesOnlyNullish(guard)
        ? `return ${index}`
        : block([index, ["return ", writeBranch(chosen, coders), ";"]]);
    statements.push(["if ", guardCondition(guard, coders.scope), " ", action]);
  }
  const expected = quoteSentence(expectation(type, coders.scope));
  return [...statements, [call("writer.fail", "value", "key", expected), ";"]];
}

function writeBranch({ type, tag }: Branch, coders: Coders): Code {
  const isBoxed = tag?.style === "box";
  const value = isBoxed ? `(value as ${coders.scope.runtimeType("Unchecked")}).value` : "value";
  return coders.write(type, value, "key");
}

function readUnion({ branches }: UnionType, coders: Coders): Code[] {
  const index = `reader.index(${branches.length})`;
  const bodies = branches.map((branch): Code[] => {
    const { type } = branch;
    const value =
      type.kind !== "null" ? coders.read(type, "key") : type.view ? "undefined" : "null";
    return [...allocate(branchSize(branch)), ["return ", tagged(branch, value, coders.scope), ";"]];
  });
  const last = bodies.pop();
  if (last === undefined) return ['return reader.fail("an empty union has no value");'];
  if (bodies.length === 0) return [`${index};`, ...last];
  if (bodies.length === 1) return [[`if (${index} === 0) `, asStatement(bodies[0]!)], ...last];
  const cases = bodies.map((body, at) => [`case ${at}: `, asStatement(body)]);
  return [[`switch (${index}) `, block([...cases, ["default: ", asStatement(last)]])]];
}

function asStatement(statements: Code[]): Code {
  return statements.length === 1 ? statements[0]! : block(statements);
}

function passesOnlyNullish(guard: Guard): boolean {
  if (guard.test === "class") return guard.is === "null" || guard.is === "undefined";
  if (guard.test === "oneOf") return guard.values.every((value) => value == null);
  return guard.test === "any" && guard.guards.every(passesOnlyNullish);
}
