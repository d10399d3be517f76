/** Turns shapes into the model's types. It reports nothing: what matters depends on who uses a type. */
import type { Location } from "../diagnostics.js";
import type { EnumType, Field, NamedType, PrimitiveKind } from "../model/types.js";
import type { RecordType, RecordView, Type } from "../model/types.js";
import { containsItself, lowerCollection } from "./collections.js";
import { Defaults } from "./defaults.js";
import { lowerFields } from "./fields.js";
import { documented } from "./jsdoc.js";
import { claim, escapeName, escapeTypeName, type NameTags } from "./names.js";
import { placeOf, plainField, type Place } from "./places.js";
import { primitive } from "./primitives.js";
import {
  atomsOf,
  isNever,
  type Property,
  type Compound,
  type ConvertedShape,
  type Fault,
  type LiteralShape,
  type Shape,
} from "./shapes.js";
import type { Sources } from "./sources.js";
import { lowerUnion } from "./unions.js";

/** Both limits count the inline and generic types within one declared type. */
const MAX_DEPTH = 100;
const MAX_TYPES = 20_000;

const ENDLESS: Fault = {
  problem: `expands without end, or beyond ${MAX_DEPTH} levels or ${MAX_TYPES} inline types`,
  help: "a generic type may contain itself only with the same arguments; give deep or repeated parts an interface of their own",
  fatal: true,
};

class Overflow extends Error {}

/** The expansion of one declared type. */
interface Expansion {
  /** The records that are being filled, and those that refer back to one, by their shape's id. */
  open: Map<string, RecordType>;
  depth: number;
  count: number;
  /** How often a record has been met inside itself. */
  cycles: number;
}

const newExpansion = (): Expansion => ({ open: new Map(), depth: 0, count: 0, cycles: 0 });

export class Lowering {
  readonly nameTags: NameTags;
  readonly defaults: Defaults;
  /** The types that stand in for what cannot be carried. */
  readonly faults = new Map<Type, Fault & { location: Location }>();
  /** Where values travel as JSON text. */
  readonly jsonUses = new Map<Type, Location>();
  readonly places = new Map<NamedType, Place>();
  readonly #named = new Map<string, NamedType>();
  readonly #pending: (() => void)[] = [];
  #expansion = newExpansion();

  constructor(sources: Sources, nameTags: NameTags) {
    this.nameTags = nameTags;
    this.defaults = new Defaults(sources);
  }

  /** Lowers a type that no other holds, and all that it reaches. */
  root(shape: Shape, place: Place): Type {
    return this.member(
      place,
      () => this.item(shape, place),
      (refused) => refused,
    );
  }

  /** The same for a parameter or a result. `fallback` takes the stand-in for one that is endless. */
  member<T>(place: Place, lower: () => T, fallback: (refused: Type) => T): T {
    const result = this.#bounded(lower) ?? fallback(this.refuse(ENDLESS, place));
    // Declared types wait their turn, as a chain of them may be too long for the stack.
    while (this.#pending.length > 0) this.#pending.pop()!();
    return result;
  }

  type(shape: Shape, place: Place): Type {
    if (++this.#expansion.depth > MAX_DEPTH) throw new Overflow();
    const type = lowerUnion(this, shape, place);
    this.#expansion.depth--;
    return type;
  }

  /** Only a record can contain itself in Avro, so a collection that does so goes through one. */
  item(shape: Shape, place: Place): Type {
    if (!containsItself(shape)) return this.type(shape, place);
    const own = shape.declaration ? placeOf(shape.declaration, place.expression) : place;
    const id = `${shape.id}@`;
    const open = shape.declaration ? undefined : this.#expansion.open.get(id);
    return (
      open ??
      this.wrapper({ ...own, key: `${own.key}@` }, (record) => {
        this.#expansion.open.set(id, record);
        const inner = { ...own, name: `${own.name}_value`, identifier: `${own.identifier}_value` };
        return this.type(shape, shape.declaration ? own : inner);
      })
    );
  }

  compound(shape: Compound, place: Place): Type {
    if ("item" in shape) return lowerCollection(this, shape, place);
    const { properties, rest } = shape.members();
    const isMap = shape.kind === "object" && properties.length === 0 && rest && !isNever(rest);
    if (isMap) return lowerCollection(this, shape, place);
    const open = place.whole ? undefined : this.#expansion.open.get(shape.id);
    if (open) {
      this.#expansion.cycles++;
      return open;
    }
    const userClass = shape.kind === "object" ? shape.error?.userClass : undefined;
    const view: RecordView = userClass ? { as: "error", userClass } : { as: shape.kind };
    // A type that was derived from an instance of a generic may have been taken for it.
    const at = place.owner.generic
      ? { ...place, key: `${place.key}:${fingerprint(properties)}` }
      : place;
    return this.record(at, view, (record) =>
      this.#whileOpen(shape, record, () => lowerFields(this, shape, place)),
    );
  }

  converted({ conversion, wire, owner, logical }: ConvertedShape, place: Place): Type {
    const at = owner ? placeOf(owner) : place;
    const type = logical ? this.#carrier(logical, at) : this.type(wire(), at);
    return { kind: "converted", wire: type, conversion };
  }

  #carrier({ carrier, logicalType }: NonNullable<ConvertedShape["logical"]>, place: Place): Type {
    const properties = { logicalType };
    if (!carrier.startsWith("fixed")) return { kind: carrier as PrimitiveKind, properties };
    const size = Number(carrier.slice("fixed".length));
    const fixed = { kind: "fixed", ...this.#head(place), size, properties } as const;
    return this.#named.get(place.key) ?? this.#register(place, fixed);
  }

  record(place: Place, view: RecordView, lower: (record: RecordType) => Field[]): RecordType {
    const known = this.#named.get(place.key);
    if (known) return known as RecordType;
    const record = this.#register<RecordType>(place, {
      kind: "record",
      ...this.#head(place),
      fields: [],
      view,
    });
    const fill = (): Field[] => (record.fields = lower(record));
    if (place.whole && !place.owner.generic) {
      this.#pending.push(() => {
        if (!this.#bounded(fill)) this.faults.set(record, { ...ENDLESS, location: place.location });
      });
      return record;
    }
    // Stays if the expansion is given up, as other types may refer to this one.
    this.faults.set(record, { ...ENDLESS, location: place.owner.location });
    fill();
    this.faults.delete(record);
    return record;
  }

  wrapper(place: Place, lower: (record: RecordType) => Type): RecordType {
    return this.record(place, { as: "wrapper" }, (record) => [
      plainField("value", lower(record), place),
    ]);
  }

  enumeration(place: Place, literals: LiteralShape[]): EnumType {
    const key = `${place.key}:${place.owner.generic ? literals.map(({ id }) => id).join() : "enum"}`;
    const known = this.#named.get(key);
    if (known) return known as EnumType;
    const names = new Set<string>();
    const symbols = [...new Map(literals.map((one) => [one.value, one])).values()].map(
      ({ symbol, value }) => ({
        name: claim(names, escapeName(symbol ?? String(value))),
        value: value as string | number,
      }),
    );
    const type = this.#register<EnumType>(
      { ...place, key },
      { kind: "enum", ...this.#head(place), symbols },
    );
    if (place.whole) this.defaults.setForEnum(type, place.owner.annotations);
    return type;
  }

  json(place: Place): Type {
    const type = primitive("json");
    this.jsonUses.set(type, place.location);
    return type;
  }

  refuse(fault: Fault, place: Place): Type {
    const type = primitive("null");
    this.faults.set(type, { ...fault, location: fault.location ?? place.location });
    return type;
  }

  #register<T extends NamedType>(place: Place, type: T): T {
    if (++this.#expansion.count > MAX_TYPES) throw new Overflow();
    this.#named.set(place.key, type);
    this.places.set(type, place);
    return type;
  }

  #head(place: Place): Omit<EnumType, "kind" | "symbols" | "default"> {
    const { annotations } = place.owner;
    const namespace = this.nameTags.namespace(annotations) ?? "";
    return {
      name: escapeTypeName(place.name),
      identifier: place.identifier,
      namespace,
      aliases: place.formerNames.map((name) =>
        namespace && !name.includes(".") ? `${namespace}.${name}` : name,
      ),
      properties: {},
      location: place.location,
      declared: place.expression ?? ["unknown"],
      ...(place.whole && documented(annotations)),
    };
  }

  /** An inline type is lowered anew at each place, unless it is part of a cycle. */
  #whileOpen(shape: Shape, record: RecordType, lower: () => Field[]): Field[] {
    const expansion = this.#expansion;
    const { cycles } = expansion;
    expansion.open.set(shape.id, record);
    const fields = lower();
    if (expansion.cycles === cycles) expansion.open.delete(shape.id);
    return fields;
  }

  /** Nothing, if the expansion goes beyond a limit. */
  #bounded<T>(lower: () => T): T | undefined {
    this.#expansion = newExpansion();
    try {
      return lower();
    } catch (error) {
      if (error instanceof Overflow) return undefined;
      throw error;
    }
  }
}

function fingerprint(properties: Property[]): string {
  const kinds = (shape: Shape): string[] =>
    atomsOf(shape).map((atom) =>
      atom.kind === "literal"
        ? atom.id
        : atom.kind === "converted"
          ? atom.conversion.name
          : atom.kind,
    );
  return JSON.stringify(properties.map(({ key, shape }) => [key, ...kinds(shape).sort()]));
}
