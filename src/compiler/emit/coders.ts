/** The functions that write and read a module's types, and the calls to them. */
import { getOrAdd } from "../collections.js";
import { isNamed, isPrimitive, type Type } from "../model/types.js";
import { block, call, format, oneLine, parenthesized, slot, type Code } from "./code.js";
import { arrayBodies, mapBodies } from "./collections.js";
import { fromWire, isFallible, isFloats, toWire } from "./conversions.js";
import { functionLabel } from "./labels.js";
import { readPrimitive, writePrimitive } from "./primitives.js";
import type { Scope } from "./scope.js";
import { upperFirst } from "./syntax.js";
import { typeSyntax } from "./type-syntax.js";
import { unionBodies } from "./unions.js";

/** The statements of `write(writer, value, key)` and of `read(reader, key)`. */
export interface Bodies {
  write: Code[];
  read: Code[];
  /** What `read` returns in a module of users' own types, where that is more than `unknown`. */
  shape?: Code;
}

interface FunctionNames {
  write: string;
  read: string;
}

interface FunctionView {
  name: string;
  signature: string;
  body: string[];
}

export class Coders {
  readonly scope: Scope;
  /** The functions of unnamed types. Each type has its own, so that each stays monomorphic. */
  readonly helpers: FunctionView[] = [];
  readonly #byType = new Map<Type, FunctionNames>();
  readonly #byText = new Map<string, FunctionNames>();

  constructor(scope: Scope) {
    this.scope = scope;
    // Before any helper, which could take one of their names.
    for (const type of scope.module.types) this.#byType.set(type, this.#claim(scope.base(type)));
  }

  /** An expression that checks and writes `value`. */
  write(type: Type, value: Code, key: string): Code {
    if (isPrimitive(type)) return writePrimitive(type, { value, key }, this.scope);
    if (type.kind !== "converted") return call(this.#callee(type, "write"), "writer", value, key);
    const { wire, conversion } = type;
    if (!isFloats(type)) return this.write(wire, toWire(conversion, value, key, this.scope), key);
    const floats = this.scope.global(conversion.name);
    return call(this.scope.runtime("writeFloats"), "writer", value, key, floats);
  }

  /** An expression that reads a value. `key` is used only if the type is fallible. */
  read(type: Type, key = '""'): Code {
    const { scope } = this;
    if (isPrimitive(type)) return readPrimitive(type, scope, key);
    if (type.kind !== "converted") {
      return `${this.#callee(type, "read")}(reader${this.isFallible(type) ? `, ${key}` : ""})`;
    }
    const { wire, conversion } = type;
    if (!isFloats(type)) return fromWire(conversion, this.read(wire, key), key, scope);
    return call(scope.runtime("readFloats"), "reader", scope.global(conversion.name));
  }

  isFallible(type: Type): boolean {
    return isFallible(type, this.scope.plan.fallible);
  }

  /** Always local functions: an imported codec may not exist yet while this module loads. */
  functions(type: Type): FunctionNames {
    return getOrAdd(this.#byType, type, () => this.#helper(type));
  }

  /** What a reader of the type returns. */
  result(type: Type): Code {
    return this.scope.isTyped ? typeSyntax(type, this.scope) : "unknown";
  }

  views(type: Type, bodies: Bodies, names = this.functions(type)): FunctionView[] {
    const { scope } = this;
    const parameters = [
      `writer: ${scope.runtimeType("Writer")}`,
      "value: unknown",
      `key: ${scope.runtimeType("Key")}`,
    ];
    const result = scope.isTyped ? this.result(type) : (bodies.shape ?? "unknown");
    const isFallible = this.isFallible(type);
    const key = isFallible ? `, key?: ${scope.runtimeType("Key")}` : "";
    const reader = `(reader: ${scope.runtimeType("Reader")}${key}): `;
    const read = isFallible && this.#isStep(type) ? [this.#addingKey(bodies.read)] : bodies.read;
    return [
      view(names.write, [parenthesized(parameters), ": void"], bodies.write),
      view(names.read, [reader, result], read),
    ];
  }

  #addingKey(statements: Code[]): Code {
    const rethrow = `throw ${this.scope.runtime("failedAt")}(error, key);`;
    return ["try ", block(statements), " catch (error) ", block([rethrow])];
  }

  #helper(type: Type): FunctionNames {
    const bodies = this.#bodies(type);
    const text = oneLine([bodies.write, bodies.read, this.result(type)]);
    return getOrAdd(this.#byText, text, () => {
      const names = this.#claim(functionLabel(type, this.scope));
      this.helpers.push(...this.views(type, bodies, names));
      return names;
    });
  }

  #bodies(type: Type): Bodies {
    if (type.kind === "array") return arrayBodies(type, this);
    if (type.kind === "map") return mapBodies(type, this);
    if (type.kind === "union") return unionBodies(type, this);
    return {
      write: [[this.write(type, "value", "key"), ";"]],
      read: [["return ", this.read(type, "key"), ";"]],
    };
  }

  #claim(label: string): FunctionNames {
    const name = upperFirst(label);
    return { write: this.scope.claim(`write${name}`), read: this.scope.claim(`read${name}`) };
  }

  #callee(type: Type, method: keyof FunctionNames): string {
    const isForeign = isNamed(type) && !this.scope.owns(type);
    return isForeign ? `${this.scope.name(type, "Codec")}.${method}` : this.functions(type)[method];
  }

  /** Whether its reader gives its parts keys of their own. Other readers pass their key on. */
  #isStep(type: Type): boolean {
    if (type.kind === "record") return type.view.as !== "wrapper" && this.scope.owns(type);
    return type.kind === "array" || type.kind === "map";
  }
}

function view(name: string, code: Code, statements: Code[]): FunctionView {
  const body = statements.map((statement) => format(statement, 1));
  return { name, signature: slot(`function ${name}`, code, " {"), body };
}
