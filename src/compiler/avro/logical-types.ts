/** How logical types look in JavaScript. One that is invalid is ignored, as Avro requires. */
import { stringifyJson, type JsonObject } from "../../codec/json.js";
import { parseLogical } from "../../codec/resolution/logical.js";
import type { Diagnostics, Location } from "../diagnostics.js";
import type { ValueClass } from "../model/guards.js";
import { CARRIERS, WIRE_CLASSES } from "../model/logical-types.js";
import type { Conversion, DecimalView, FixedType, LogicalConversion } from "../model/types.js";
import type { PrimitiveKind, PrimitiveView, Type } from "../model/types.js";
import { didYouMean } from "../suggest.js";

/** Java holds a precision in an int. */
const MAX_PRECISION = 2 ** 31 - 1;

export interface LogicalOptions {
  /** How a `long` looks in JavaScript. */
  long?: "bigint" | "number" | undefined;
  conversions?: readonly LogicalConversion[] | undefined;
}

interface Carrier {
  kind: PrimitiveKind | "fixed";
  size?: number;
  properties: JsonObject;
  location: Location;
}

export class LogicalTypes {
  readonly #long: LogicalOptions["long"];
  readonly #conversions: readonly LogicalConversion[];
  readonly #diagnostics: Diagnostics;

  constructor({ long, conversions = [] }: LogicalOptions, diagnostics: Diagnostics) {
    this.#long = long;
    this.#conversions = conversions;
    this.#diagnostics = diagnostics;
  }

  primitive(node: Carrier & { kind: PrimitiveKind }): Type {
    const { kind, properties, location } = node;
    const conversion = this.#conversionOf(node);
    const view = decimalOf(node) ?? (conversion ? undefined : this.#viewOf(node));
    if (view?.as === "number" && /^(local-)?timestamp-nanos$/.test(`${properties.logicalType}`)) {
      this.#diagnostics.warning(
        location,
        `a number cannot hold a ${properties.logicalType} after April 1970, so such values will fail`,
        `use --long bigint, or export a conversion with logicalType: "${properties.logicalType}"`,
      );
    }
    const wire = { kind, properties, ...(view && { view }) };
    return conversion ? { kind: "converted", wire, conversion } : wire;
  }

  fixed(node: Carrier): Pick<FixedType, "view" | "conversion"> {
    const [view, conversion] = [decimalOf(node), this.#conversionOf(node)];
    return { ...(view && { view }), ...(conversion && { conversion }) };
  }

  /** What its values may be mistaken for in a union. */
  classOf(conversion: Conversion): ValueClass | undefined {
    return this.#conversions.find((one) => one.conversion === conversion)!.value;
  }

  #viewOf({ kind, properties: { logicalType } }: Carrier): PrimitiveView | undefined {
    if (kind === "int" && logicalType === "date") return { as: "date" };
    if (kind === "long" && logicalType === "timestamp-millis") return { as: "timestamp" };
    return kind === "long" && this.#long === "number" ? { as: "number" } : undefined;
  }

  /** Warns of a logical type that is ignored. */
  #conversionOf(node: Carrier): Conversion | undefined {
    const { kind, size, properties, location } = node;
    const { logicalType: name } = properties;
    if (name === undefined) return undefined;
    const isDecimal = decimalOf(node) !== undefined;
    const isValid = name === "decimal" ? isDecimal : parseLogical(kind, properties, size);
    const named = this.#conversions.filter(({ logicalType }) => logicalType === name);
    const wire = isDecimal ? "string" : WIRE_CLASSES[kind];
    const found = named.find((one) => one.wire === wire);
    if (isValid || (found && !CARRIERS.has(found.logicalType))) return found?.conversion;
    const message = `the logical type ${stringifyJson(name)} is ignored, so this is a plain ${kind}`;
    this.#diagnostics.warning(location, message, remedy(node));
    return undefined;
  }
}

function decimalOf({ kind, properties, size }: Carrier): DecimalView | undefined {
  return kind === "bytes" || kind === "fixed" ? decimalView(properties, size) : undefined;
}

/** `size` is that of a fixed, which must have room for every number of the precision. */
export function decimalView(properties: JsonObject, size?: number): DecimalView | undefined {
  const logical = parseLogical(size === undefined ? "bytes" : "fixed", properties, size);
  if (logical?.name !== "decimal" || logical.precision > MAX_PRECISION) return undefined;
  return { as: "decimal", precision: logical.precision, scale: logical.scale };
}

function remedy({ kind, properties: { logicalType } }: Carrier): string {
  const name = typeof logicalType === "string" ? logicalType : "";
  if (name === "decimal" && (kind === "bytes" || kind === "fixed")) {
    const room = kind === "fixed" ? " that the size can hold" : "";
    return `write a "precision" from 1 up${room}, and a "scale" from 0 up to that, as numbers without quotes`;
  }
  const carriers = CARRIERS.get(name)?.map((one) => one.replace(/(\d+)/, " of size $1"));
  if (carriers) return `put it on the type ${carriers.join(" or ")}`;
  return (
    didYouMean(name, CARRIERS.keys()) ??
    `Avro does not define it: remove it, or export a conversion with this logicalType that takes a plain ${kind}`
  );
}
