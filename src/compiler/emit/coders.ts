/** The functions that write and read a module's types, and the calls to them. */
import { isNamed, isPrimitive, type NamedType, type Type } from "../model/types.js";
import { call, format, oneLine, parenthesized, slot, type Code } from "./code.js";
import { arrayBodies, mapBodies } from "./collections.js";
import { functionLabel } from "./labels.js";
import { readPrimitive, writePrimitive } from "./primitives.js";
import type { Scope } from "./scope.js";
import { upperFirst } from "./syntax.js";
import { typeSyntax } from "./type-syntax.js";
import { unionBodies } from "./unions.js";

/** The statements of `write(writer, value, key)` and of `read(reader)`. */
export interface Bodies {
  write: Code[];
  read: Code[];
  /** What `read` returns in a module of users' own types, where that is more than `unknown`. */
  shape?: Code;
}

export interface FunctionNames {
  write: string;
  read: string;
}

export interface FunctionView {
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
    const callee = this.#isForeign(type)
      ? this.#foreign(type, "write")
      : this.functions(type).write;
    return call(callee, "writer", value, key);
  }

  /** An expression that reads a value. */
  read(type: Type): Code {
    if (isPrimitive(type)) return readPrimitive(type, this.scope);
    return `${this.#isForeign(type) ? this.#foreign(type, "read") : this.functions(type).read}(reader)`;
  }

  /** Always local functions: an imported codec may not exist yet while this module loads. */
  functions(type: Type): FunctionNames {
    const names = this.#byType.get(type) ?? this.#helper(type);
    this.#byType.set(type, names);
    return names;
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
    const reader = `(reader: ${scope.runtimeType("Reader")}): `;
    return [
      view(names.write, [parenthesized(parameters), ": void"], bodies.write),
      view(names.read, [reader, result], bodies.read),
    ];
  }

  #helper(type: Type): FunctionNames {
    const bodies = this.#bodies(type);
    const text = oneLine([bodies.write, bodies.read, this.result(type)]);
    let names = this.#byText.get(text);
    if (!names) {
      names = this.#claim(functionLabel(type, this.scope));
      this.#byText.set(text, names);
      this.helpers.push(...this.views(type, bodies, names));
    }
    return names;
  }

  #bodies(type: Type): Bodies {
    if (type.kind === "array") return arrayBodies(type, this);
    if (type.kind === "map") return mapBodies(type, this);
    if (type.kind === "union") return unionBodies(type, this);
    return {
      write: [[this.write(type, "value", "key"), ";"]],
      read: [["return ", this.read(type), ";"]],
    };
  }

  #claim(label: string): FunctionNames {
    const name = upperFirst(label);
    return { write: this.scope.claim(`write${name}`), read: this.scope.claim(`read${name}`) };
  }

  #isForeign(type: Type): type is NamedType {
    return isNamed(type) && !this.scope.owns(type);
  }

  #foreign(type: NamedType, method: keyof FunctionNames): string {
    return `${this.scope.name(type, "Codec")}.${method}`;
  }
}

function view(name: string, code: Code, statements: Code[]): FunctionView {
  const body = statements.map((statement) => format(statement, 1));
  return { name, signature: slot(`function ${name}`, code, " {"), body };
}
