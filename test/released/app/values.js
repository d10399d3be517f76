/** Random values of the types in idl/, in the form in which a decoder returns them. */
import fc from "fast-check";

const { constant, constantFrom, oneof, tuple } = fc;
const record = (fields, optional = []) => {
  const requiredKeys = Object.keys(fields).filter((key) => !optional.includes(key));
  return fc.record(fields, { requiredKeys, noNullPrototype: true });
};
const list = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 4 });
const nullable = (value) => oneof(constant(null), value);

const text = oneof(fc.string(), fc.string({ unit: "binary" }), fc.string({ size: "large" }));
const dictionary = (value) => fc.dictionary(text, value, { maxKeys: 3, noNullPrototype: true });
const map = (key, value) => list(tuple(key, value)).map((entries) => new Map(entries));
const flag = fc.boolean();
const int = fc.integer();
const double = oneof(fc.double(), constantFrom(NaN, -0, Infinity));
const big = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
const date = fc.date({ noInvalidDate: true });
const bytes = fc.uint8Array({ maxLength: 200 });
const decimal = (limit, scale) =>
  fc.integer({ min: -limit, max: limit }).map((units) => (units / 10 ** scale).toFixed(scale));

const shape = oneof(
  record({ kind: constant("circle"), radius: double }),
  record({ kind: constant("polygon"), sides: list(int) }),
);
const tree = (depth) =>
  record({ label: text, children: depth > 0 ? list(tree(depth - 1)) : constant([]) });
const json = (depth) =>
  depth > 0
    ? oneof(json(0), list(json(depth - 1)), dictionary(json(depth - 1)))
    : nullable(oneof(flag, int, text));

export const everything = record({
  atoms: record({
    ...{ text, flag, double, int, long: fc.maxSafeInteger(), float: fc.float(), big, at: date },
    bytes,
    buffer: bytes.map((each) => Buffer.from(each)),
    branded: text,
    pattern: text.map((name) => `user-${name}`),
  }),
  choices: record({
    status: constantFrom("open", "in-transit", "done"),
    level: constantFrom(0, 5),
    colour: constantFrom("red", "dark green"),
    code: constantFrom(200, 404),
    yes: constant(true),
  }),
  collections: record({
    list: list(text),
    grid: list(list(double)),
    set: list(int).map((items) => new Set(items)),
    record: dictionary(big),
    byName: map(text, flag),
    byNumber: map(int, text),
    pair: tuple(text, int),
    short: oneof(tuple(text), tuple(text, flag)),
    rest: tuple(int, list(text)).map(([first, rest]) => [first, ...rest]),
    open: tuple(dictionary(text), text).map(([others, known]) => ({ ...others, known })),
  }),
  unions: record({
    shape,
    pet: oneof(record({ lives: int }), record({ tricks: list(text) })),
    mixed: nullable(oneof(text, double, flag, date, bytes)),
    lists: oneof(list(text), list(double)),
  }),
  tree: tree(2),
  json: json(2),
  derived: record(
    {
      ...{ optional: text, nullable: nullable(int), both: nullable(date), retries: int },
      page: record({ items: list(shape), next: text }, ["next"]),
      picked: record({ text, at: date }, ["text", "at"]),
      joined: record({ left: int, right: text }),
      field: text,
      "odd-key": flag,
      anything: json(2),
    },
    ["optional", "both"],
  ),
});

const animalWith = (long, depth = 2) =>
  record({
    ...{ nothing: constant(null), tame: flag, legs: int, cells: long },
    ...{ height: fc.float(), weight: double, photo: bytes, name: text },
    diet: constantFrom("PLANTS", "MEAT", "OTHER"),
    chip: fc.uint8Array({ minLength: 4, maxLength: 4 }),
    id: fc.uuid(),
    born: date.map((day) => day.toISOString().split("T")[0]),
    seen: date,
    feeding: fc.nat(86_399_999),
    price: record({ amount: decimal(2 ** 31 - 1, 2), rate: decimal(999_999, 3) }),
    tags: list(text),
    visits: dictionary(list(long)),
    note: nullable(text),
    plain: nullable(oneof(int, text)),
    boxed: oneof(
      record({ $type: constant("int"), value: int }),
      record({ $type: constant("double"), value: double }),
      text,
    ),
    trip: oneof(
      record({ $type: constant("zoo.Walk"), km: double }),
      record({ $type: constant("zoo.Ride"), km: double, fare: int }),
    ),
    mother: depth > 0 ? nullable(animalWith(long, depth - 1)) : constant(null),
  });

export const animal = animalWith(big);
/** Under `--long number`. */
export const animalWithNumbers = animalWith(fc.maxSafeInteger());
export const tick = record({ micros: big });

export const samples = (values, count) => fc.sample(values, { seed: 1, numRuns: count });
