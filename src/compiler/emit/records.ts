/** The functions that write and read records, a line for each field. */
import type { Field, RecordType, Type } from "../model/types.js";
import { allocateRecord } from "./allocation.js";
import { array, call, object, type Code } from "./code.js";
import type { Bodies, Coders } from "./coders.js";
import { withDefault } from "./defaults.js";
import { newError, userClassOf } from "./errors.js";
import type { Scope } from "./scope.js";
import { access, isInherited, literal, member, quote } from "./syntax.js";

/** Statements, and then the value that they lead to. */
interface Reading {
  steps: Code[];
  value: Code;
}

export function recordBodies(type: RecordType, coders: Coders): Bodies {
  const { steps, value } = readRecord(type, coders);
  steps.unshift(...allocateRecord(type));
  return {
    write: writeRecord(type, coders),
    read: coders.scope.plan.recursive.has(type)
      ? ["reader.enter();", ...steps, ["return reader.leave(", value, ");"]]
      : [...steps, ["return ", value, ";"]],
  };
}

export function propertyOf(target: string, key: string, scope: Scope): string {
  if (!isInherited(key)) return access(target, key);
  return `${scope.runtime("ownProperty")}(${target}, ${quote(key)})`;
}

function writeRecord(type: RecordType, coders: Coders): Code[] {
  const { view, fields } = type;
  if (view.as === "constant") return [`writer.oneOf(value, key, [${literal(view.value)}]);`];
  if (view.as !== "wrapper") {
    const steps = view.as === "tuple" ? writeTuple(type, coders) : writeObject(type, coders);
    return [...steps, "writer.leave();"];
  }
  const write = (key: string): Code => [coders.write(fields[0]!.type, "value", key), ";"];
  // Reading a recursive wrapper counts towards the depth limit, so writing one must too.
  const isLevel = coders.scope.plan.recursive.has(type);
  return isLevel ? ["writer.enter(key);", write('""'), "writer.leave();"] : [write("key")];
}

function writeObject(type: RecordType, coders: Coders): Code[] {
  const { scope } = coders;
  const hasFieldsApart = type.view.as === "error" && !userClassOf(type);
  const source = hasFieldsApart ? `${scope.runtime("errorFields")}(value)` : "value";
  const lines = type.fields.map((field) => {
    if (field.presence === "rest") {
      const others = call(scope.runtime("otherProperties"), "record", declaredKeys(type));
      return [coders.write(field.type, others, '""'), ";"];
    }
    const value = withDefault(propertyOf("record", field.key, scope), field, scope);
    return [coders.write(field.type, value, quote(field.key)), ";"];
  });
  const enter = type.fields.every(mayBeMissing) ? "enterLooseRecord" : "enterRecord";
  return [`${lines.length > 0 ? "const record = " : ""}writer.${enter}(${source}, key);`, ...lines];
}

function mayBeMissing({ presence, type }: Field): boolean {
  const types = type.kind === "union" ? type.branches.map((branch) => branch.type) : [type];
  const takesUndefined = (one: Type): boolean =>
    one.kind === "null" || (one.kind === "string" && one.view?.as === "json");
  return presence !== "required" || types.some(takesUndefined);
}

function writeTuple({ fields }: RecordType, coders: Coders): Code[] {
  const bounds = fields.at(-1)?.presence === "rest" ? Infinity : fields.length;
  const lines = fields.map(({ type, presence, key }, at) =>
    presence === "rest"
      ? [coders.write(type, `tuple.slice(${at})`, quote(key)), ";"]
      : [coders.write(type, `tuple[${at}]`, String(at)), ";"],
  );
  return [
    `${lines.length > 0 ? "const tuple = " : ""}writer.enterTuple(value, key, ${bounds});`,
    ...lines,
  ];
}

function readRecord(type: RecordType, coders: Coders): Reading {
  const { view, fields } = type;
  switch (view.as) {
    case "constant":
      return { steps: [], value: `reader.constant(${literal(view.value)})` };
    case "wrapper":
      return { steps: [], value: coders.read(fields[0]!.type, "key") };
    case "tuple":
      return { steps: [], value: readTuple(type, coders) };
    case "object":
      return readObject(type, coders);
    case "error": {
      const { steps, value } = readObject(type, coders);
      return { steps, value: newError(type, value, coders.scope) };
    }
  }
}

/** Fields before the first optional or rest one go in one literal, to share a hidden class. */
function readObject(type: RecordType, coders: Coders): Reading {
  const { fields } = type;
  if (fields.length === 0) return { steps: [], value: "reader.constant({})" };
  const split = fields.findIndex(({ presence }) => presence === "optional" || presence === "rest");
  const leading = split < 0 ? fields : fields.slice(0, split);
  const start = object(
    leading.map((field) => member(field.key, coders.read(field.type, quote(field.key)))),
  );
  if (split < 0) return { steps: [], value: start };
  const steps = [
    [`const record: ${coders.scope.runtimeType("Unchecked")} = `, start, ";"],
    ...(fields.some(({ presence }) => presence === "optional") ? ["let field: unknown;"] : []),
    ...fields.slice(split).map((field) => [readProperty(type, field, coders), ";"]),
  ];
  return { steps, value: "record" };
}

function readProperty(owner: RecordType, { key, type, presence }: Field, coders: Coders): Code {
  const { scope } = coders;
  const value = coders.read(type, quote(presence === "rest" ? "" : key));
  if (presence === "rest") {
    return call(scope.runtime("addProperties"), "reader", "record", value, declaredKeys(owner));
  }
  const assign = (code: Code): Code =>
    key === "__proto__"
      ? call(scope.runtime("setEntry"), "record", quote(key), code)
      : [`${access("record", key)} = `, code];
  if (presence !== "optional") return assign(value);
  return ["if ((field = ", value, ") !== undefined) ", assign("reader.property(field)")];
}

function readTuple({ fields }: RecordType, coders: Coders): Code {
  if (fields.length === 0) return "reader.constant([])";
  const items = array(
    fields.map(({ type, presence, key }, at) =>
      presence === "rest" ? ["...", coders.read(type, quote(key))] : coders.read(type, String(at)),
    ),
  );
  const required = fields.findIndex(({ presence }) => presence === "optional");
  if (required < 0) return items;
  const hasRest = fields.at(-1)!.presence === "rest";
  const declared = String(fields.length - Number(hasRest));
  return call(coders.scope.runtime("trimTuple"), items, String(required), declared);
}

function declaredKeys({ fields }: RecordType): Code {
  return array(fields.filter(({ presence }) => presence !== "rest").map(({ key }) => quote(key)));
}
