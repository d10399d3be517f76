/** Where in a declared type a shape stands, which gives an inline type its name. */
import type { Location } from "../diagnostics.js";
import type { Field, Type } from "../model/types.js";
import type { TypeExpression } from "../model/user-types.js";
import { escapeName } from "./names.js";
import type { Declaration } from "./shapes.js";

export interface Place {
  /** Equal for the same place. Never part of the output. */
  key: string;
  /** In TypeScript. */
  identifier: string;
  /** In Avro; not yet escaped. */
  name: string;
  /** What it was called before its owner or a member on the way was renamed; escaped. */
  formerNames: string[];
  /** The declared type or the gateway that the place is in. */
  owner: Declaration;
  /** Whether this is the owner itself. */
  whole: boolean;
  /** The user's type at this place. */
  expression: TypeExpression | undefined;
  location: Location;
}

export function placeOf(owner: Declaration, fallback?: TypeExpression): Place {
  const { key, identifier, name, formerNames, location, expression = fallback } = owner;
  return { key, identifier, name, formerNames, owner, whole: true, expression, location };
}

/** `Order` and `address` give `Order_address`. */
export function within(
  place: Place,
  step: string,
  expression: TypeExpression | undefined,
  formerSteps: string[] = [],
): Place {
  const owners = [escapeName(place.name), ...place.formerNames];
  const names = owners.flatMap((owner) =>
    [step, ...formerSteps].map((one) => owner + escapeName(`_${one}`)),
  );
  return {
    ...place,
    formerNames: names.slice(1),
    key: `${place.key}/${JSON.stringify(step)}`,
    identifier: `${place.identifier}_${step}`,
    name: `${place.name}_${step}`,
    whole: false,
    expression,
  };
}

/** The items of `Order.lines` are `Order_lines`, and those of `type Lines` are `Lines_item`. */
export function itemPlace(place: Place, expression: TypeExpression | undefined): Place {
  if (place.whole) return within(place, "item", expression);
  return { ...place, key: `${place.key}[]`, expression };
}

export function plainField(name: string, type: Type, { location }: Place): Field {
  return { name, key: name, type, presence: "required", aliases: [], properties: {}, location };
}
