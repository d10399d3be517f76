/** The functions that write and read arrays, sets and maps. */
import { EMPTY_MAP, EMPTY_SET } from "../../codec/heap-sizes.js";
import type { ArrayType, MapType, Type } from "../model/types.js";
import { allocate, boxSize, leastSize } from "./allocation.js";
import { block, call, type Code } from "./code.js";
import type { Bodies, Coders } from "./coders.js";
import { fromWire, toWire } from "./conversions.js";
import { entryTypes, generic } from "./type-syntax.js";

const EACH_ITEM = "for (let left = reader.firstItem(); left > 0; left = reader.nextItem(left)) ";
const LEAVE = "writer.leaveItems();";

/** A stream is an array here: the runtime collects or splits it. */
export function arrayBodies(type: ArrayType, coders: Coders): Bodies {
  if (type.view === "set") return setBodies(type, coders);
  if (type.view === "entries") return entriesBodies(type, coders);
  const shape = coders.scope.isTyped ? coders.result(type) : "unknown[]";
  return {
    shape,
    write: [
      "const items = writer.enterArray(value, key);",
      loop(
        "for (let index = 0; index < items.length; index++) ",
        coders.write(type.items, "items[index]", "index"),
      ),
      LEAVE,
    ],
    read: [
      `let left = reader.firstItem(${leastSize(type.items) || ""});`,
      ["const items: ", shape, ` = new ${coders.scope.global("Array")}(left);`],
      loop("for (let index = 0; left > 0; left = reader.nextItem(left)) ", [
        coders.isFallible(type.items) ? "items[index] = " : "items[index++] = ",
        coders.read(type.items, "index++"),
      ]),
      "return items;",
    ],
  };
}

export function mapBodies(type: MapType, coders: Coders): Bodies {
  const { scope } = coders;
  const values = coders.result(type.values);
  const value = coders.read(type.values, "name");
  // A path needs the key before the value is read.
  const eachEntry = (readKey: string, add: (name: string) => Code): Code =>
    coders.isFallible(type)
      ? readEach(add("name"), [type.values], [`const name = ${readKey};`])
      : readEach(add(readKey), [type.values]);
  if (type.view === "map") {
    const { keys } = type;
    const toName = keys ? [["const name = ", toWire(keys, "field", '""', scope)]] : [];
    const each = `for (const [${keys ? "field" : "name"}, item] of writer.enterMap(value, key)) `;
    const steps = ["writer.mapKey(name)", coders.write(type.values, "item", "name as string")];
    const add = (name: string): Code =>
      call(
        scope.runtime("addToMap"),
        "reader",
        "entries",
        fromWire(keys, name, name, scope),
        value,
      );
    const map = generic("Map", scope, keys ? "unknown" : "string", values);
    return {
      write: [loop(each, ...toName, ...steps), LEAVE],
      read: readEntries(map, eachEntry("reader.mapKey()", add)),
    };
  }
  const shape = generic("Record", scope, "string", values);
  const item = `(value as ${scope.runtimeType("Unchecked")})[name]`;
  const each = "for (const name of writer.enterEntries(value, key)) ";
  return {
    shape,
    write: [loop(each, "writer.mapKey(name)", coders.write(type.values, item, "name")), LEAVE],
    read: [
      ["const entries: ", shape, " = {};"],
      `const keys = new ${scope.runtime("ObjectKeys")}(reader);`,
      eachEntry("keys.read()", (name) => call(scope.runtime("setEntry"), "entries", name, value)),
      "return entries;",
    ],
  };
}

function setBodies({ items }: ArrayType, coders: Coders): Bodies {
  const add = addItem("addToSet", "items", items, coders);
  return {
    write: writeCounted("enterSet", items, coders),
    read: [
      ...allocate(EMPTY_SET),
      ["const items = new ", generic("Set", coders.scope, coders.result(items)), "();"],
      ...counter(items, coders),
      readEach(add, [items]),
      "return items;",
    ],
  };
}

function entriesBodies({ items }: ArrayType, coders: Coders): Bodies {
  const parts = entryTypes(items);
  const type = generic("Map", coders.scope, ...parts.map((part) => coders.result(part)));
  const add = addItem("addPair", "entries", items, coders);
  // The tuple has counted its numbers, unless it holds nothing else.
  const uncounted = parts.every((part) => boxSize(part) > 0) ? parts : [];
  return {
    write: writeCounted("enterMap", items, coders),
    read: [...counter(items, coders), ...readEntries(type, readEach(add, uncounted))],
  };
}

function writeCounted(enter: "enterSet" | "enterMap", items: Type, coders: Coders): Code[] {
  const each = `for (const item of writer.${enter}(value, key)) `;
  return ["let index = 0;", loop(each, coders.write(items, "item", "index++")), LEAVE];
}

function addItem(add: "addToSet" | "addPair", target: string, items: Type, coders: Coders): Code {
  return call(coders.scope.runtime(add), "reader", target, coders.read(items, "index++"));
}

function counter(items: Type, coders: Coders): Code[] {
  return coders.isFallible(items) ? ["let index = 0;"] : [];
}

function readEntries(type: Code, fill: Code): Code[] {
  return [...allocate(EMPTY_MAP), ["const entries = new ", type, "();"], fill, "return entries;"];
}

/** @param held The types of the values that `add` stores. */
function readEach(add: Code, held: readonly Type[], before: Code[] = []): Code {
  const boxes = held.reduce((sum, type) => sum + boxSize(type), 0);
  return [EACH_ITEM, block([...allocate(boxes), ...before, [add, ";"]])];
}

function loop(head: string, ...expressions: Code[]): Code {
  return [head, block(expressions.map((expression) => [expression, ";"]))];
}
