import { parseLogical } from "../../codec/resolution/logical.js";
import type { RecordSchema, Schema, SchemaField } from "../../codec/resolution/schema.js";
import { getOrAdd } from "../collections.js";
import type { Message, Module, Protocol, TypeAlias } from "../model/modules.js";
import { fullName, wireOf, type Field, type NamedType, type Type } from "../model/types.js";

/** One version of the inputs, both as the model and as the schemas that the resolver's rules take. */
export class Version {
  readonly protocols: Protocol[];
  readonly types: NamedType[];
  readonly aliases: TypeAlias[];
  readonly hasTypeScript: boolean;
  readonly #names: Set<string>;
  readonly #schemas = new Map<Type, Schema>();
  readonly #types = new Map<Schema, Type>();
  readonly #fields = new Map<SchemaField, Field>();
  readonly #unfilled: [RecordSchema, Field[]][] = [];

  constructor(modules: readonly Module[]) {
    this.protocols = modules.flatMap(({ protocols }) => protocols);
    this.types = modules.flatMap(({ types }) => types);
    this.aliases = modules.flatMap(({ aliases }) => aliases);
    this.hasTypeScript = modules.some(({ language }) => language === "typescript");
    this.#names = new Set(this.types.map(fullName));
  }

  defines(name: string): boolean {
    return this.#names.has(name);
  }

  schemaOf(type: Type): Schema {
    return this.#complete(this.#convert(type));
  }

  requestOf({ parameters }: Message): RecordSchema {
    return this.#complete(this.#record("", [], parameters));
  }

  typeOf(schema: Schema): Type {
    return this.#types.get(schema)!;
  }

  fieldOf(field: SchemaField): Field {
    return this.#fields.get(field)!;
  }

  /** Records get their fields here, in a loop, as a chain of them may be thousands long. */
  #complete<T extends Schema>(schema: T): T {
    for (let next = this.#unfilled.pop(); next !== undefined; next = this.#unfilled.pop()) {
      const [record, fields] = next;
      record.fields = fields.map((field) => {
        const { name, aliases, type } = field;
        const converted = { name, aliases, type: this.#convert(type), default: field.default };
        this.#fields.set(converted, field);
        return converted;
      });
    }
    return schema;
  }

  #convert(given: Type): Schema {
    const type = wireOf(given);
    const schema = getOrAdd(this.#schemas, type, () => this.#create(type));
    this.#types.set(schema, type);
    return schema;
  }

  #create(type: ReturnType<typeof wireOf>): Schema {
    const { kind } = type;
    switch (kind) {
      case "union":
        return { kind, branches: type.branches.map((branch) => this.#convert(branch.type)) };
      case "array":
        return { kind, items: this.#convert(type.items), stream: type.view === "stream" };
      case "map":
        return { kind, values: this.#convert(type.values) };
      case "record":
        return this.#record(fullName(type), type.aliases, type.fields);
      case "enum": {
        const { aliases, symbols } = type;
        const names = symbols.map(({ name }) => name);
        return { kind, name: fullName(type), aliases, symbols: names, default: type.default };
      }
      case "fixed": {
        const { aliases, size, properties } = type;
        const logical = parseLogical(kind, properties, size);
        return { kind, name: fullName(type), aliases, size, logical };
      }
      default:
        return { kind, logical: parseLogical(kind, type.properties) };
    }
  }

  #record(name: string, aliases: string[], fields: Field[]): RecordSchema {
    const record: RecordSchema = { kind: "record", name, aliases, fields: [] };
    this.#unfilled.push([record, fields]);
    return record;
  }
}
