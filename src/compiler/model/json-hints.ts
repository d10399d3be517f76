/** Where values look unlike their schemas, which JSON must know. codec/json-form/form.ts reads it. */
import { usualLook, type Look, type Marks } from "../../codec/json-form/form.js";
import type { Hints } from "../../codec/schema-parts.js";
import { typeDefinition, typeReference } from "./avro-json.js";
import type { Protocol } from "./modules.js";
import { isNamed } from "./types.js";
import type {
  Branch,
  Documented,
  Field,
  FixedType,
  NamedType,
  PrimitiveType,
  Type,
} from "./types.js";

type Entry = readonly [string | number, unknown];

/** For OpenAPI, they also say what is deprecated. */
interface HintOptions {
  readonly marksDeprecated?: boolean;
}

export function namedHints(type: NamedType, options: HintOptions = {}): Hints {
  const marks = deprecation(type, options);
  if (type.kind === "fixed") return hints([], { ...marks, ...leafMarks(type) });
  if (type.kind === "enum") {
    const renamed = type.symbols.filter(({ name, value }) => name !== value);
    return hints(
      renamed.map(({ name, value }) => [name, value]),
      marks,
    );
  }
  const { view } = type;
  if (view.as === "constant") {
    return view.value === undefined ? "absent" : { $as: "constant", $oneOf: [view.value] };
  }
  const fields = type.fields.map((field) => fieldEntry(field, options));
  return hints(
    fields,
    view.as === "tuple" || view.as === "wrapper" ? { ...marks, $as: view.as } : marks,
  );
}

export function protocolHints({ messages }: Protocol, options: HintOptions = {}): Hints {
  const methods = messages.map((message): Entry => {
    const { name, key, parameters, response } = message;
    const entries = parameters.map((parameter) => fieldEntry(parameter, options));
    const result = response.kind === "null" ? {} : referenceHints(response);
    return [
      name,
      hints([...entries, ["$result", result]], {
        ...deprecation(message, options),
        ...(key !== name && { $key: key }),
      }),
    ];
  });
  return hints(methods);
}

/** Named types have their own. Those of an array or a map are for its items. */
export function referenceHints(type: Type, marks: Marks = {}): Hints {
  if (type.kind === "converted") {
    const { name, source } = type.conversion;
    // Its items travel as signed longs with the same 64 bits.
    const isUnsigned = name === "BigUint64Array" && !source;
    return referenceHints(type.wire, isUnsigned ? { ...marks, $as: "unsigned" } : marks);
  }
  if (isNamed(type)) return hints([], marks);
  if (type.kind === "array") return referenceHints(type.items, marks);
  if (type.kind === "map") return referenceHints(type.values, marks);
  if (type.kind !== "union") return hints([], { ...marks, ...leafMarks(type) });
  const entries = type.branches.map((branch, at): Entry => [at, branchHints(branch)]);
  const first = entries[0]?.[1];
  if (typeof first !== "string") return hints(entries, marks);
  return hints(entries.slice(1), { ...marks, $as: first as Look });
}

function branchHints({ type, tag }: Branch): Hints {
  return referenceHints(
    type,
    tag && (tag.style === "box" ? { $box: tag.name } : { $tag: tag.name }),
  );
}

function fieldEntry(field: Field, options: HintOptions): Entry {
  const { name, key, presence, type } = field;
  const marks: Marks = {
    ...(key !== name && { $key: key }),
    ...(presence === "rest" && { $rest: true }),
    ...deprecation(field, options),
  };
  return [name, referenceHints(type, marks)];
}

function leafMarks(type: PrimitiveType | FixedType): Marks {
  const look = lookOf(type);
  const isUsual = look === usualLook(isNamed(type) ? typeDefinition(type) : typeReference(type));
  const { view } = type;
  return {
    ...(!isUsual && { $as: look }),
    ...(view?.as === "literals" && { $oneOf: view.values }),
  };
}

function lookOf({ kind, view }: PrimitiveType | FixedType): Look {
  if (view?.as === "undefined" || view?.as === "void") return "absent";
  if (view && view.as !== "literals" && view.as !== "buffer") return view.as;
  const isNumber = view?.as === "literals" && typeof view.values[0] === "number";
  return kind === "long" ? (isNumber ? "number" : "bigint") : kind === "fixed" ? "bytes" : kind;
}

function deprecation({ deprecated }: Documented, { marksDeprecated }: HintOptions): Marks {
  return marksDeprecated && deprecated !== undefined ? { $deprecated: true } : {};
}

/** Leaves out what says nothing. A look alone is its word. */
function hints(entries: readonly Entry[], marks: Marks = {}): Hints {
  const isEmpty = (part: unknown): boolean =>
    typeof part === "object" && Object.keys(part!).length === 0;
  const all = [...Object.entries(marks), ...entries.filter(([, part]) => !isEmpty(part))];
  return all.length === 1 && marks.$as ? marks.$as : Object.fromEntries(all);
}
